"""A study's cells and seeds, checked once before anything runs."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from msrlab.agents.streams import key as keyed
from msrlab.analysis.attack import aim, attackers
from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario.draws import Drawn
from msrlab.scenario.event import position_of
from msrlab.scenario.limits import require_at_most
from msrlab.scenario.overrides import as_text
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.plugins import provide
from msrlab.scenario.problems import KeyProblem, at_key, in_file
from msrlab.scenario.source import Source
from msrlab.scenario.study import Study, fitted_to, quantile
from msrlab.studies.catalogue import BY_CONTRACT, BY_GROUP, METRICS, describe
from msrlab.studies.panel import Agenda, Question, panel_agenda
from msrlab.studies.readings import Focus

Settings = dict[str, Any]

MOST_CELLS = 2_000
MOST_RUNS = 1_000_000_000
MOST_RANGES = 8  # In each of `attack` and `uncertain`.
SEARCHABLE = (
    "push_to",
    "start",
    "slice",
    "budget",
    "accounts",
    "rate",
    "times",
    "enters",
    "leaves",
)


@dataclass(frozen=True)
class Cell:
    label: str
    variant: str | None
    settings: Settings
    plan: Plan  # It carries its data files and plug-ins, and reads nothing from disk.
    focus: Focus

    def plan_with(self, more: Mapping[str, Any]) -> Plan:
        if not more:
            return self.plan
        provide(self.plan.plugins)  # A worker has not loaded them.
        return build_plan(self.plan.source.changed(more))


@dataclass(frozen=True)
class Design:
    source: Source
    title: str
    description: str
    seed: int
    spec: Study
    cells: list[Cell]
    baseline: int
    metrics: list[str]  # All that any cell may define.
    objective: dict[str, float]
    panel: Agenda  # A question for each replication, or none.
    overrides: Settings  # How `source` differs from its file.

    @cached_property
    def first_seed(self) -> int:
        """Replications count up from here and searches count down, so the two never meet.

        It is scattered, so that studies with neighbouring seeds share no runs.
        """
        return 10**6 + keyed(self.seed, "study") % 10**10

    def asked(self, seeds: range) -> list[Question]:
        return self.panel.questions[seeds.start - self.first_seed : seeds.stop - self.first_seed]


def design_study(source: Source, overrides: Mapping[str, Any] | None = None) -> Design:
    source = source.changed(overrides)
    scenario = (plan := build_plan(source)).scenario
    with in_file(source.name):
        if (spec := scenario.study) is None:
            raise KeyProblem(
                "has no [study] table: add one, as `msrlab examples position_limit` shows, "
                "or run it once with `msrlab run`"
            )
        if questions := (panel := panel_agenda(plan)).questions:
            objective = {"log_score": -1.0} if spec.objective is None else spec.objective
            spec = spec.model_copy(update={"replications": len(questions), "objective": objective})
        _check_size(spec)
        _check_overrides(spec, overrides or {})
        cells = [_cell(source, spec, *each) for each in combinations(spec)]
        groups = dict.fromkeys(group.name for cell in cells for group in cell.plan.groups)
        metrics = [*METRICS, *(f"{kind}.{name}" for kind in BY_GROUP for name in groups)]
        contracts = dict.fromkeys(c.name for cell in cells for c in cell.plan.scenario.contracts)
        metrics += [f"{kind}.{name}" for kind in BY_CONTRACT for name in contracts]
        _check_metrics(spec, metrics)
        attacked = any(cell.focus.attacker is not None for cell in cells)
        usual = {"honest_gain": 1.0} | ({"outside_loss": -1.0} if attacked else {})
        return Design(
            source,
            scenario.title,
            scenario.description,
            scenario.seed,
            spec,
            cells,
            _baseline(spec, cells),
            metrics,
            usual if spec.objective is None else spec.objective,
            panel,
            dict(overrides or {}),
        )


def at_quantiles(laws: Mapping[str, Drawn], shares: Any) -> Settings:
    """Each key set to the value that this share of its range lies below."""
    return {
        key: fitted_to(key, quantile(law, float(share)))
        for (key, law), share in zip(laws.items(), shares, strict=True)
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


def _cell(source: Source, spec: Study, label: str, variant: str | None, settings: Settings) -> Cell:
    # Errors then say which cell they come from.
    own = replace(source, name=f"{source.name}, in the cell '{label}'")
    plan = build_plan(own.changed({"study": None} | settings))
    plan = replace(plan, source=replace(plan.source, folder=None))
    cell = Cell(label, variant, settings, plan, _focus(spec, plan))
    for role, laws in (
        ("uncertain", spec.uncertain),
        ("attack", spec.attack and spec.attack.bounds),
    ):
        for share in (0.0, 1.0) if laws else ():
            try:
                cell.plan_with(at_quantiles(laws or {}, [share] * len(laws or {})))
            except InputError as error:
                raise InputError(f"{error} (it is set by [study.{role}])") from None
    return cell


def _focus(spec: Study, plan: Plan) -> Focus:
    by_name = attackers(plan)
    attacker = next(iter(by_name.values()), None)
    if spec.attack is not None:
        attacker = _searcher(spec.attack.agent, list(spec.attack.bounds), by_name)
    market, band = (0 if plan.listings else None, 0) if attacker is None else aim(plan, attacker)
    if spec.market is not None:
        with at_key("study.market"):
            chosen = position_of(spec.market, [m.name for m in plan.listings], "market")
        market, band = chosen, band if chosen == market else 0
    return Focus(market, band, attacker, spec.distortion_above, spec.panel is not None)


def _searcher(agent: str, keys: list[str], by_name: dict[str, int]) -> int:
    if agent not in by_name:
        hint = suggest(agent, by_name) if by_name else 'Give it strategy = "manipulator".'
        raise KeyProblem(f"study.attack.agent: {agent!r} is not a manipulator or tamperer. {hint}")
    allowed = [f"agents.{agent}.{name}" for name in SEARCHABLE]
    for key in keys:
        if key not in allowed and key.rpartition(".")[0] != f"agents.{agent}.times":
            raise KeyProblem(
                f"study.attack.{key}: is not {agent}'s to choose. {suggest(key, allowed)}"
            )
    return by_name[agent]


def _baseline(spec: Study, cells: list[Cell]) -> int:
    wanted = spec.baseline
    for index, cell in enumerate(cells):
        if isinstance(wanted, dict):
            if wanted.items() <= (cell.settings | {"variant": cell.variant}).items():
                return index
        elif wanted in (index + 1, cell.variant, cell.label):
            return index
    hint = suggest(str(wanted), [cell.label for cell in cells])
    raise KeyProblem(f"study.baseline: no cell is {as_text(wanted)}. {hint}")


def _check_size(spec: Study) -> None:
    cells = max(1, len(spec.variants)) * math.prod(map(len, spec.vary.values()))
    require_at_most("study.vary", "cells", cells, MOST_CELLS, "list fewer values")
    require_at_most("study.replications", "runs", cells * spec.replications, MOST_RUNS, "lower it")
    for role in ("attack", "uncertain"):
        require_at_most(f"study.{role}", "keys", len(spec.roles()[role]), MOST_RANGES, "fix some")
    for key, values in spec.vary.items():
        if len({as_text(value) for value in values}) < len(values):
            raise KeyProblem(f"study.vary.{key}: lists a value twice: remove one")


def _check_overrides(spec: Study, overrides: Mapping[str, Any]) -> None:
    """The study would undo these, so they would silently do nothing."""
    for role, example in (
        ("vary", "[VALUE]"),
        ("uncertain", "[LOW,HIGH]"),
        ("attack", "[LOW,HIGH]"),
    ):
        for key in spec.roles()[role]:
            if key in overrides:
                raise KeyProblem(
                    f"{key}: [study.{role}] sets it, so change it there: "
                    f"--set 'study.{role}.{key}={example}'"
                )


def _check_metrics(spec: Study, known: list[str]) -> None:
    for key in ("metrics", "frontier", "objective"):
        for name in getattr(spec, key) or ():
            if name not in known or name == key:
                raise KeyProblem(
                    f"study.{key}: there is no metric {name!r}. {suggest(name, known)}"
                )
    if spec.frontier and not len(spec.frontier) == len(set(spec.frontier)) == 2:
        raise KeyProblem('study.frontier: name two metrics, such as ["distortion", "honest_gain"]')
    for name in spec.frontier or ():
        if not describe(name).better:
            raise KeyProblem(
                f"study.frontier: neither more nor less {name} is better: "
                "choose a metric such as abs_error or honest_gain"
            )
