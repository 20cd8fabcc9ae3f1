"""A cell in which one member of a group is an agent of its own, so that it can change alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from msrlab.scenario.groups import ONE_MEMBER
from msrlab.scenario.source import Source
from msrlab.studies.cells import Cell, Settings

LISTS_OF_AGENTS = ("to", "agents")


@dataclass(frozen=True, kw_only=True)
class WithDeviant(Cell):
    """It has random streams of its own, so whatever it does, the others draw as before."""

    agent: str
    others: int
    others_taking_part: int
    own: Settings
    first: bool  # Whether it acts before others who come at the same moment, or after them.

    def source_with(self, more: Mapping[str, Any]) -> Source:
        source, name = super().source_with(more), self.agent + ONE_MEMBER
        data = dict(source.data)
        for table in data.keys() & {"rules", "signals", "shocks"}:
            data[table] = _also_for(name, self.agent, data[table])
        rest = {"count": self.others, "absent": self.others - self.others_taking_part}
        data["agents"] = [
            part
            for entry in data["agents"]
            for part in (
                (entry | rest, entry | {"name": name, "count": 1})[:: -1 if self.first else 1]
                if entry["name"] == self.agent
                else (entry,)
            )
        ]
        own = {f"agents.{name}.{key}": value for key, value in self.own.items()}
        return replace(source, data=data).changed(own)


def _also_for(name: str, agent: str, part: Any) -> Any:
    """The news and the terms that are for the agent reach `name` too."""
    if isinstance(part, list):
        return [_also_for(name, agent, each) for each in part]
    if not isinstance(part, dict):
        return part
    part = {key: _also_for(name, agent, value) for key, value in part.items()}
    for key in LISTS_OF_AGENTS:
        if isinstance(part.get(key), list) and agent in part[key]:
            part[key] = [*part[key], name]
    if isinstance(terms := part.get("groups"), dict) and agent in terms:
        part["groups"] = terms | {name: terms[agent]}
    return part
