"""Controls that change a scenario's keys."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
import tomli_w

from msrlab.dashboard.changes import Changes
from msrlab.dashboard.controls import on_change
from msrlab.scenario.fields import Table
from msrlab.scenario.overrides import parse_setting, value_at
from msrlab.scenario.schema import help_texts

NO_LIMIT = "none"
WITH_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
LEADING_POINT = re.compile(r"(?<![\w.])\.(?=\d)")


def wired(changes: Changes, key: str, to_value: Callable[[Any], Any], part: object = "") -> Any:
    """The arguments that make a control set `key`."""
    return on_change(f"set {key} {part} {changes.resets}", lambda v: changes.set(key, to_value(v)))


@dataclass
class Form:
    """Controls for the keys of one table."""

    changes: Changes
    path: str
    model: type[Table]
    inherits: str | None = None  # The table whose values hold where this one has none.

    def __post_init__(self) -> None:
        data = self.changes.source.data
        self._table = value_at(data, self.path) or {}
        self._inherited = (self.inherits and value_at(data, self.inherits)) or {}

    def values(self, **labels: str) -> None:
        """Boxes, two to a row, that take what a scenario file would."""
        keys = [key for key in labels if key in self.model.model_fields]
        for first in range(0, len(keys), 2):
            for key, column in zip(keys[first : first + 2], st.columns(2), strict=False):
                with column:
                    self._box(key, labels[key])

    def switch(self, key: str, label: str) -> None:
        if key in self.model.model_fields:
            st.checkbox(
                label, self._table.get(key) is True, **self._wired(key, lambda v: v or None)
            )

    def choice(self, key: str, label: str, options: Sequence[str]) -> None:
        default = self.model.model_fields[key].default
        now = self._table.get(key, default)
        options = list(dict.fromkeys([*options, now]))
        arguments = self._wired(key, lambda chosen: None if chosen == default else chosen)
        st.selectbox(label, options, options.index(now), **arguments)

    def _box(self, key: str, label: str) -> None:
        default = self.model.model_fields[key].default
        empty = self._inherited.get(key, default)  # What holds while the box is empty.
        unlimited = math.inf if default == math.inf != empty else None
        st.text_input(
            label,
            as_typed(self._table.get(key)),
            placeholder=_hint(empty),
            **self._wired(key, lambda text: from_typed(text, unlimited)),
        )

    def _wired(self, key: str, to_value: Callable[[Any], Any]) -> Any:
        described = help_texts(self.model).get(key)
        return wired(self.changes, f"{self.path}.{key}", to_value) | {"help": described}


def as_typed(value: Any) -> str:
    """A value on one line, as in a scenario file."""
    if value is None:
        return ""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {as_typed(item)}' for key, item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_typed, value))}]"
    return re.sub(r"^v = |\.0$", "", tomli_w.dumps({"v": value}).strip())


def from_typed(text: str, unlimited: float | None = None) -> Any:
    """As in a scenario file, or as people write numbers. None removes the key."""
    if not (text := text.strip()):
        return None
    if text.lower() == NO_LIMIT:
        return unlimited
    if WITH_THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    mended = LEADING_POINT.sub("0.", text).removesuffix(".")
    _, value = parse_setting(f"value={mended}")
    return text if value == mended else value


def _hint(default: Any) -> str:
    if default == math.inf:
        return NO_LIMIT
    return as_typed(default) if isinstance(default, int | float) else ""
