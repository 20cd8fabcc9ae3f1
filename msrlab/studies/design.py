"""A study's cells and seeds, checked once before anything runs."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from msrlab.agents.streams import key as keyed
from msrlab.analysis.attack import aim, attackers
from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario.event import position_of
from msrlab.scenario.limits import require_at_most
from msrlab.scenario.metrics import (
    BY_CONTRACT,
    BY_GROUP,
    BY_MARKET,
    HIGHER,
    LOWER,
    METRICS,
    describe,
)
from msrlab.scenario.overrides import as_text
from msrlab.scenario.own_metrics import OwnMetric, registered
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.problems import KeyProblem, at_key, in_file
from msrlab.scenario.rule_notes import rule_notes
from msrlab.scenario.source import Source
from msrlab.scenario.study import JointDraws, Study
from msrlab.studies.attack_forms import Form, forms_of, searcher
from msrlab.studies.bands import CommonBands
from msrlab.studies.blocks import Risk, block_size, draws_people, last_trade, risk_in
from msrlab.studies.cells import Cell, Focus, Settings, at_quantiles, combinations
from msrlab.studies.equilibrium.choices import options_of
from msrlab.studies.panel import Agenda, Question, panel_agenda
from msrlab.studies.questions import judges_each_market

MOST_CELLS = 2_000
MOST_RUNS = 1_000_000_000
MOST_RANGES = 8  # In each of `attack` and `uncertain`.
EVERYBODYS_MONEY = {"honest_gain": 1.0, "fees": 1.0, "maker_loss": -1.0, "outside_loss": -1.0}


class Survey:
    """What the design needs to know of the cells' plans, which it sees one at a time."""

    def __init__(self) -> None:
        self.groups: dict[str, None] = {}
        self.contracts: dict[str, None] = {}
        self.markets: dict[str, None] = {}  # Where each is judged.
        self.attack_keys: dict[str, None] = {}
        self.notes: dict[str, list[int]] = defaultdict(list)  # The cells that each is about.
        self.laws: set[str] = set()  # Where the law of the outcome comes from.
        self.several_attackers = False
        self.risk, self.draws_people, self.bands = Risk.NONE, False, CommonBands()

    def add(self, index: int, cell: Cell, plan: Plan, spec: Study) -> None:
        self.groups |= dict.fromkeys(group.name for group in plan.groups)
        self.contracts |= dict.fromkeys(contract.name for contract in plan.scenario.contracts)
        if judges_each_market(plan):
            self.markets |= dict.fromkeys(listing.name for listing in plan.listings)
        fixed = plan.outcome is not None
        self.laws.add("outcome" if fixed else "beliefs" if plan.truth is None else "truth")
        self.draws_people |= draws_people(plan)
        if cell.focus.market is not None:
            self.bands.add(plan.outcomes.names, plan.listings[cell.focus.market].band_of)
        plans = [plan]
        for form in forms_of(spec.attack, plan) if spec.attack else ():
            self.attack_keys |= dict.fromkeys(form.keys)
            plans += _at_the_ends(cell, form, "attack")
        plans += _at_the_ends(cell, Form({}, cast(Any, spec.uncertain)), "uncertain")
        for options in options_of(spec, plan):
            ranges = {f"agents.{options.agent}.{key}": ends for key, ends in options.ranges.items()}
            plans += _at_the_ends(cell, Form({}, ranges), f"adapt.{options.agent}")
        self.several_attackers |= (
            sum(plan.groups[at].members for at in attackers(plan).values()) > 1
        )
        notes = rule_notes(plan)
        elsewhere = [rule_notes(each) for each in plans[1:]] if notes else []
        for note in notes:  # An attack or an uncertain value may bring an idle key to life.
            if "had no effect" not in note or all(note in others for others in elsewhere):
                self.notes[note].append(index)
        self.risk = max(self.risk, *(risk_in(each, last_trade(each)) for each in plans))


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
    own_metrics: dict[str, OwnMetric]  # The users' among them.
    objective: dict[str, float]
    panel: Agenda  # A question for each replication, or none.
    overrides: Settings  # How `source` differs from its file.
    survey: Survey

    @cached_property
    def first_seed(self) -> int:
        """Replications count up from here and searches count down, so the two never meet.

        It is scattered, so that studies with neighbouring seeds share no runs.
        """
        return 10**6 + keyed(self.seed, "study") % 10**10

    @property
    def people_differ(self) -> bool:
        return self.survey.draws_people or bool(self.spec.uncertain)

    @cached_property
    def block(self) -> int:
        """How many replications in a row share their people and their uncertain values."""
        if self.panel.questions:
            return 1
        usual = block_size(self.spec.replications, self.survey.risk, self.people_differ)
        return min(self.spec.block or usual, self.spec.replications)

    def better(self, metric: str) -> int:
        if own := self.own_metrics.get(metric):
            return HIGHER if own.better == "higher" else LOWER
        return describe(metric).better

    def asked(self, seeds: range) -> list[Question]:
        return self.panel.questions[seeds.start - self.first_seed : seeds.stop - self.first_seed]


def design_study(source: Source, overrides: Mapping[str, Any] | None = None) -> Design:
    if overrides and "description" not in overrides:
        source = source.changed({"description": None})  # Its findings are those of another study.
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
        if scenario.population_seed is not None:
            raise KeyProblem("population_seed: a study draws its own people: remove the key")
        _check_size(spec)
        _check_overrides(spec, overrides or {})
        cells, survey = _cells(source, spec)
        metrics = [*METRICS, *(f"{kind}.{name}" for kind in BY_GROUP for name in survey.groups)]
        metrics += [f"{kind}.{name}" for kind in BY_CONTRACT for name in survey.contracts]
        metrics += [f"{kind}.{name}" for kind in BY_MARKET for name in survey.markets]
        own = {name: registered[name] for name in spec.named_metrics() if name in registered}
        metrics += own
        _check_metrics(spec, metrics, own)
        return Design(
            source,
            scenario.title,
            scenario.description,
            scenario.seed,
            spec,
            cells,
            _baseline(spec, cells),
            metrics,
            own,
            _usual_objective(cells) if spec.objective is None else spec.objective,
            panel,
            dict(overrides or {}),
            survey,
        )


def _usual_objective(cells: list[Cell]) -> dict[str, float]:
    objective = dict(EVERYBODYS_MONEY)
    if all(cell.focus.attacker is None for cell in cells):
        del objective["outside_loss"]
    return objective


def _cells(source: Source, spec: Study) -> tuple[list[Cell], Survey]:
    cells, survey, shared = [], Survey(), source.changed({"study": None})
    for index, (label, variant, settings) in enumerate(combinations(spec)):
        # Errors then say which cell they come from.
        own = replace(shared, name=f"{source.name}, in the cell '{label}'")
        plan = build_plan(own.changed(settings))
        cell = Cell(
            label,
            variant,
            settings,
            replace(own, folder=None),
            plan.plugins,
            _focus(spec, plan),
            plan.expected_trades + plan.accounts * len(plan.outcomes),
            _kind(plan),
        )
        survey.add(index, cell, plan, spec)
        cells.append(cell)
    return cells, survey


def _kind(plan: Plan) -> object:
    return (
        frozenset(listing.kind for listing in plan.listings),
        frozenset(group.spec.strategy for group in plan.groups),
        frozenset(plan.scenario.model_fields_set),
        plan.charter.needs_search,
    )


def _at_the_ends(cell: Cell, form: Form, role: str) -> list[Plan]:
    """Building these finds a range that reaches past what its key allows."""
    try:
        ends = ([end] * len(form.ranges) for end in ((0.0, 1.0) if form.ranges else ()))
        return [cell.plan_with(form.completed(at_quantiles(form.ranges, at))) for at in ends]
    except InputError as error:
        raise InputError(f"{error} (it is set by [study.{role}])") from None


def _focus(spec: Study, plan: Plan) -> Focus:
    attacker = next(iter(attackers(plan).values()), None)
    if spec.attack is not None:
        attacker = searcher(spec.attack, plan)
    market, band = (0 if plan.listings else None, 0) if attacker is None else aim(plan, attacker)
    if spec.market is not None:
        with at_key("study.market"):
            chosen = position_of(spec.market, [m.name for m in plan.listings], "market")
        market, band = chosen, band if chosen == market else 0
    return Focus(market, band, attacker, spec.distortion_above, spec.panel is not None)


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
    for role, keys in (("attack", spec.roles()["attack"]), ("uncertain", spec.uncertain)):
        require_at_most(f"study.{role}", "keys", len(keys), MOST_RANGES, "fix some")
    for key, values in spec.vary.items():
        if len({as_text(value) for value in values}) < len(values):
            raise KeyProblem(f"study.vary.{key}: lists a value twice: remove one")


def _check_overrides(spec: Study, overrides: Mapping[str, Any]) -> None:
    """The study would undo these, so they would silently do nothing."""
    for name, law in spec.uncertain.items():
        for key in law.sets.keys() & overrides if isinstance(law, JointDraws) else ():
            raise KeyProblem(f"{key}: [study.uncertain.{name}] draws it: remove it there first")
    for agent, party in spec.adapt.items():
        for key in (key for key in party.ranges(agent) if f"agents.{agent}.{key}" in overrides):
            raise KeyProblem(
                f"agents.{agent}.{key}: [study.adapt.{agent}] sets it: change it there"
            )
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


def _check_metrics(spec: Study, known: list[str], own: Collection[str]) -> None:
    for name in own:
        stem, _, ending = name.rpartition("_")
        if ending in ("low", "high", "difference") and stem.removesuffix("_difference") in [
            *known,
            "wins",
        ]:
            raise KeyProblem(
                f"study: {name!r} is a column for {stem}: give your metric another name"
            )
    for key in ("metrics", "frontier", "objective"):
        for name in getattr(spec, key) or ():
            if name not in known or name == key:
                raise KeyProblem(
                    f"study.{key}: there is no metric {name!r}. "
                    f"{suggest(name, list(dict.fromkeys([*known, *registered])))} "
                    "Load one of your own with --plugin FILE."
                )
    if spec.frontier and not len(spec.frontier) == len(set(spec.frontier)) == 2:
        raise KeyProblem('study.frontier: name two metrics, such as ["distortion", "honest_gain"]')
    for name in spec.frontier or ():
        if name not in own and not describe(name).better:
            raise KeyProblem(
                f"study.frontier: neither more nor less {name} is better: "
                "choose a metric such as abs_error or honest_gain"
            )
