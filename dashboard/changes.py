"""The changes made in What if, as `--set` keys, and the controls that make them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
import tomli_w

from msrlab.dashboard.view import own
from msrlab.scenario.fields import Table
from msrlab.scenario.overrides import parse_setting, value_at
from msrlab.scenario.schema import help_texts
from msrlab.scenario.source import Source


@dataclass
class Changes:
    original: Source
    settings: dict[str, Any] = field(default_factory=dict)  # None removes a key.
    resets: int = 0  # In the controls' keys, so that a reset makes them anew.

    @property
    def data(self) -> dict[str, Any]:
        """The changed tables, which need not be valid."""
        return self.original.changed(self.settings).data

    def set(self, key: str, value: Any) -> None:
        """A whole table takes the place of earlier changes inside it."""
        kept = {k: v for k, v in self.settings.items() if not f"{k}.".startswith(f"{key}.")}
        unchanged = value == value_at(self.original.changed(kept).data, key)
        self.settings = kept if unchanged else kept | {key: value}

    def set_agents(self, agents: list[dict[str, Any]] | None, going: str | None = None) -> None:
        """Another list of agents, or the original one less the changes to the agent `going`."""
        gone = (f"agents.{going}.",) if going else ()
        kept = {k: v for k, v in self.settings.items() if k != "agents" and not k.startswith(gone)}
        self.settings = kept if agents is None else {"agents": agents} | kept

    def reset(self) -> None:
        self.settings, self.resets = {}, self.resets + 1

    def wired(self, key: str, to_value: Callable[[Any], Any], part: object = "") -> dict[str, Any]:
        """The arguments that make a control set `key`."""
        name = own(f"set {key} {part} {self.resets}")
        return {"key": name, "on_change": lambda: self.set(key, to_value(st.session_state[name]))}


@dataclass
class Form:
    """Controls for the keys of one table."""

    changes: Changes
    path: str
    model: type[Table]

    def __post_init__(self) -> None:
        self._table = value_at(self.changes.data, self.path) or {}

    def values(self, **labels: str) -> None:
        """Boxes, two to a row, that take what a scenario file would."""
        keys = [key for key in labels if key in self.model.model_fields]
        for first in range(0, len(keys), 2):
            for key, column in zip(keys[first : first + 2], st.columns(2), strict=False):
                default = self.model.model_fields[key].default
                column.text_input(
                    labels[key],
                    as_typed(self._table.get(key)),
                    placeholder="none" if default == math.inf else _hint(default),
                    **self._wired(key, _parsed),
                )

    def switch(self, key: str, label: str) -> None:
        if key in self.model.model_fields:
            wired = self._wired(key, lambda on: on or None)
            st.checkbox(label, self._table.get(key) is True, **wired)

    def choice(self, key: str, label: str, options: Sequence[str]) -> None:
        default = self.model.model_fields[key].default
        now = self._table.get(key, default)
        options = list(dict.fromkeys([*options, now]))
        wired = self._wired(key, lambda chosen: None if chosen == default else chosen)
        st.selectbox(label, options, options.index(now), **wired)

    def _wired(self, key: str, to_value: Callable[[Any], Any]) -> dict[str, Any]:
        described = help_texts(self.model).get(key)
        return self.changes.wired(f"{self.path}.{key}", to_value) | {"help": described}


def as_typed(value: Any) -> str:
    """A value on one line, as in a scenario file."""
    if value is None:
        return ""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {as_typed(item)}' for key, item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_typed, value))}]"
    return re.sub(r"^v = |\.0$", "", tomli_w.dumps({"v": value}).strip())


def _parsed(text: str) -> Any:
    return parse_setting(f"value={text}")[1] if text.strip() else None


def _hint(default: Any) -> str:
    return as_typed(default) if isinstance(default, int | float) else ""
