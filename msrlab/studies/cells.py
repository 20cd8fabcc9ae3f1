"""One set of rules in a study. It keeps no plan, since a plan can be as large as a run."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from msrlab.agents.strategies.plugin import Plugin
from msrlab.scenario.overrides import as_text
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.plugins import provide
from msrlab.scenario.source import Source
from msrlab.scenario.study import Study, Uncertain, quantile, set_by

Settings: TypeAlias = dict[str, Any]


class Focus(NamedTuple):
    """What a cell's metrics are about."""

    market: int | None
    band: int
    attacker: int | None
    distortion_above: float
    pools: bool  # Whether to score the pools beside the fixing.


@dataclass(frozen=True)
class Cell:
    label: str
    variant: str | None
    settings: Settings
    source: Source  # Before the settings. It carries its data files, and reads nothing from disk.
    plugins: dict[str, Plugin]
    focus: Focus
    size: int  # Of one run, in arrivals.
    kind: object  # Cells of one kind use the same compiled code.

    @property
    def plan(self) -> Plan:
        return self.plan_with({})

    def plan_with(self, more: Mapping[str, Any]) -> Plan:
        provide(self.plugins)  # A worker has not loaded them.
        return build_plan(self.source_with(more))

    def source_with(self, more: Mapping[str, Any]) -> Source:
        return self.source.changed({**self.settings, **more})


def at_quantiles(laws: Mapping[str, Uncertain], shares: Any) -> Settings:
    """Each key set to the value that this share of its range lies below."""
    return {
        name: value
        for (key, law), share in zip(laws.items(), shares, strict=True)
        for name, value in set_by(key, law, quantile(law, float(share))).items()
    }


def combinations(spec: Study) -> Iterator[tuple[str, str | None, Settings]]:
    """Each cell's label, variant and settings."""
    ends = [key.rpartition(".")[2] for key in spec.vary]
    names = [
        end if ends.count(end) == 1 and not end.isdigit() else key
        for key, end in zip(spec.vary, ends, strict=True)
    ]
    variants: list[str | None] = [*spec.variants]
    for variant in variants or [None]:
        for values in itertools.product(*spec.vary.values()):
            parts = [f"{name} {as_text(value)}" for name, value in zip(names, values, strict=True)]
            label = ", ".join(parts if variant is None else [variant, *parts]) or "as written"
            own = {} if variant is None else spec.variants[variant]
            yield label, variant, own | dict(zip(spec.vary, values, strict=True))
