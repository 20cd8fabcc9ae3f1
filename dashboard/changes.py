"""The changes made in What if, as `--set` keys."""

from dataclasses import dataclass, field, replace
from typing import Any

from msrlab.exchange.errors import InputError
from msrlab.scenario.overrides import value_at
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.source import Source

ADDED = "agents"  # In the settings, this key holds only the agent that was added.
GROUP_TERMS, MARKET_TERMS = "rules.groups.", "rules.markets."


@dataclass
class Changes:
    original: Source
    # None removes a key. It is replaced and never altered, so a copy of this object may share it.
    settings: dict[str, Any] = field(default_factory=dict)
    dropped: tuple[str, ...] = ()  # Those that did not fit when the original changed.
    resets: int = 0  # In the controls' keys, so that a reset makes them anew.

    @property
    def source(self) -> Source:
        """The changed scenario, which need not be valid."""
        return self._source(self.settings)

    def set(self, key: str, value: Any) -> None:
        """A whole table takes the place of earlier changes inside it."""
        kept = {k: v for k, v in self.settings.items() if not f"{k}.".startswith(f"{key}.")}
        unchanged = value == value_at(self._source(kept).data, key)
        self.settings = kept if unchanged else kept | {key: value}

    def add_agent(self, agent: dict[str, Any]) -> None:
        self.settings = {ADDED: agent} | self.settings

    def remove_agent(self) -> None:
        if added := self.settings.get(ADDED):
            gone = (f"agents.{added['name']}.", f"{GROUP_TERMS}{added['name']}.")
            kept = self.settings.items()
            self.settings = {k: v for k, v in kept if k != ADDED and not k.startswith(gone)}

    def reset(self) -> None:
        self.settings, self.dropped, self.resets = {}, (), self.resets + 1

    def fitting(self) -> tuple[dict[str, Any], Plan]:
        """As many of the settings as are valid together, and their plan."""
        if plan := self._plan(self.settings):
            return self.settings, plan
        valid: dict[str, Any] = {}
        plan = build_plan(self.original)
        for key, value in [*self.settings.items()] * 2:  # One may need a later one.
            if key not in valid and (tried := self._plan(valid | {key: value})):
                valid[key], plan = value, tried
        return valid, plan

    def applied_to(self, original: Source) -> "Changes":
        """Those of these changes that fit another scenario, or another version of this one."""
        moved = replace(self, original=original, resets=self.resets + 1)
        if self.settings and original.data != self.original.data:
            moved.settings, _ = moved.fitting()
            moved.dropped = tuple(key for key in self.settings if key not in moved.settings)
        return moved

    def take_from(self, other: "Changes") -> None:
        moved = other.applied_to(self.original)
        self.settings, self.dropped, self.resets = moved.settings, moved.dropped, self.resets + 1

    def _source(self, settings: dict[str, Any]) -> Source:
        if ADDED in settings:
            settings = settings | {ADDED: [*self.original.data.get(ADDED, []), settings[ADDED]]}
        # A dot in a group's name reads as part of it only once the group has a table.
        for prefix in (GROUP_TERMS, MARKET_TERMS):
            paths = (key.rpartition(".")[0] for key in settings if key.startswith(prefix))
            tables: dict[str, Any] = {path.removeprefix(prefix): {} for path in paths}
            if tables:
                tables |= value_at(self.original.data, prefix[:-1]) or {}
                settings = {prefix[:-1]: tables} | settings
        return self.original.changed(settings)

    def _plan(self, settings: dict[str, Any]) -> Plan | None:
        try:
            return build_plan(self._source(settings))
        except InputError:
            return None
