"""The plan: a scenario checked and resolved once, ready to run on any seed."""

import math
from dataclasses import dataclass, replace

import numpy as np
from pydantic import ValidationError

from msrlab.agents.strategies.plugin import Plugin
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.opening import Charter, market_rows
from msrlab.exchange.venues.seam import Listing, logarithms
from msrlab.scenario import limits
from msrlab.scenario.contracts.plan import Bilateral, only_in_contracts, plan_bilateral
from msrlab.scenario.event import SUM_TOLERANCE, Outcomes, require_distinct
from msrlab.scenario.groups import Group, count_accounts, plan_group
from msrlab.scenario.information import check_information
from msrlab.scenario.logs import with_duration, with_log_defaults
from msrlab.scenario.markets import list_market
from msrlab.scenario.model import Scenario, checked, has_no_event
from msrlab.scenario.news import (
    Audience,
    ShockPlan,
    SignalPlan,
    joint_table,
    plan_shock,
    plan_signal,
)
from msrlab.scenario.own_rules import check_own_rules
from msrlab.scenario.plugins import plugins_for
from msrlab.scenario.problems import KeyProblem, at_key, explain, in_file
from msrlab.scenario.questions import outcome_named, outcomes_of
from msrlab.scenario.resolution import Resolution, plan_resolution
from msrlab.scenario.rule_support import check_rules
from msrlab.scenario.rules import TermChange, opening_terms, term_changes
from msrlab.scenario.seat import check_seat
from msrlab.scenario.source import Source
from msrlab.scenario.venues import check_series, check_venues, needs_search

LARGEST_RESERVATION = 2**30  # Bytes. A longer tape grows by doubling.


@dataclass(frozen=True)
class Plan:
    source: Source  # With the files that it read.
    scenario: Scenario
    outcomes: Outcomes
    truth: Vector | None
    outcome: int | None  # Where the scenario fixes it.
    resolution: Resolution
    listings: list[Listing]
    groups: list[Group]
    charter: Charter
    term_changes: list[TermChange]
    signals: list[SignalPlan]
    shocks: list[ShockPlan]
    bilateral: Bilateral
    has_pools: bool  # False if a belief holds a zero.
    plugins: dict[str, Plugin]
    expected_trades: int

    @property
    def duration(self) -> float:
        return self.scenario.duration

    @property
    def has_event(self) -> bool:
        """A file of renewals alone has none, and is not simulated."""
        return len(self.outcomes) > 0

    @property
    def accounts(self) -> int:
        return count_accounts(self.groups)

    def population_seed(self, seed: int) -> int:
        """The seed from which a run on `seed` draws its people."""
        return seed if self.scenario.population_seed is None else self.scenario.population_seed


def build_plan(source: Source, *, to_run: bool = True) -> Plan:
    """Reading a saved tape needs none of the user's strategies, so it passes `to_run=False`."""
    with in_file(source.name):
        plugins = plugins_for(source.data) if to_run else {}
        data = with_duration(source)
        try:
            scenario = checked(data)
        except ValidationError as error:
            raise explain(error, source.data) from None
        return _resolve(source, scenario, plugins)


def runnable(plan: Plan) -> Plan:
    """A saved run's plan, with the user's strategies that running it again needs."""
    with in_file(plan.source.name):
        return replace(plan, plugins=plan.plugins or plugins_for(plan.source.data))


def _resolve(source: Source, scenario: Scenario, plugins: dict[str, Plugin]) -> Plan:
    outcomes = Outcomes(()) if has_no_event(source.data) else outcomes_of(scenario.event)
    limits.check_tables(scenario, len(outcomes))
    for key in ("markets", "agents", "signals", "shocks"):
        with at_key(key):
            require_distinct(entry.name for entry in getattr(scenario, key))
    duration, names = scenario.duration, [agent.name for agent in scenario.agents]
    listings = [list_market(market, outcomes, duration) for market in scenario.markets]
    groups: list[Group] = []
    unpooled = only_in_contracts(scenario)
    for spec in (with_log_defaults(each, listings, source) for each in scenario.agents):
        first = count_accounts(groups)
        free = spec.name in unpooled
        groups.append(
            plan_group(spec, first, outcomes, listings, source, duration, may_rule_out=free)
        )
    check_rules(scenario, listings, groups)
    check_venues(scenario, listings, groups)
    check_own_rules(scenario.rules.own, duration)
    if scenario.seat is not None:
        check_seat(scenario.seat, groups, listings, bool(scenario.study or scenario.series))
    joints = _joint_tables(scenario, outcomes)
    audience = Audience(scenario.agents)
    signals = [plan_signal(s, joints, outcomes, audience, duration) for s in scenario.signals]
    check_information(listings, groups, signals)
    visits, row_bytes = limits.check_workload(scenario, len(outcomes), listings, groups, signals)
    truth, outcome = _result(scenario, outcomes, joints)
    check_series(scenario, truth is not None or outcome is not None, visits)
    return Plan(
        source=source,
        scenario=scenario,
        outcomes=outcomes,
        truth=truth,
        outcome=outcome,
        resolution=plan_resolution(scenario, outcomes, listings, groups, truth),
        listings=listings,
        groups=groups,
        charter=_charter(scenario, outcomes, listings, groups),
        term_changes=term_changes(scenario.rules, names, duration),
        signals=signals,
        shocks=[plan_shock(shock, outcomes, audience, duration) for shock in scenario.shocks],
        bilateral=plan_bilateral(scenario, source.data, outcomes, listings, groups),
        has_pools=all(group.beliefs is None or group.beliefs.all() for group in groups),
        plugins=plugins,
        expected_trades=int(
            min(
                visits + 8 * math.sqrt(visits * (1 + len(listings))),
                LARGEST_RESERVATION / row_bytes,
            )
        ),
    )


def _joint_tables(scenario: Scenario, outcomes: Outcomes) -> dict[tuple[str, ...], Matrix]:
    tables = {}
    for number, joint in enumerate(scenario.joint_laws, 1):
        with at_key(f"joint_laws.{number}"):
            tables[tuple(joint.signals)] = joint_table(joint, scenario.signals, outcomes)
    return tables


def _result(
    scenario: Scenario, outcomes: Outcomes, joints: dict[tuple[str, ...], Matrix]
) -> tuple[Vector | None, int | None]:
    """The law of the outcome, and the outcome itself where it is fixed."""
    event = scenario.event
    with at_key("event.outcome"):
        outcome = None if event.outcome is None else outcome_named(outcomes, event.outcome)
    with at_key("event.tails"):
        if event.tails:
            outcomes.numbers()
    with at_key("event.truth"):
        truth = None if event.truth is None else outcomes.probabilities(event.truth)
        for table in joints.values():
            implied = table.reshape(len(outcomes), -1).sum(axis=1)
            truth = implied if truth is None else truth
            if np.abs(truth - implied).max() > SUM_TOLERANCE:
                raise ValueError(f"a joint law gives {implied.round(6).tolist()}: make them agree")
            if outcome is not None and implied[outcome] == 0:
                raise ValueError(f"a joint law rules out {event.outcome!r}: fix another outcome")
    needy = [f"signals.{signal.name}" for signal in scenario.signals if signal.value is None]
    needy += [f"agents.{agent.name}" for agent in scenario.agents if agent.traits.tampers]
    if needy and truth is None and outcome is None:
        raise KeyProblem(f"{needy[0]}: needs a result: set event.truth or event.outcome")
    return truth, outcome


def _charter(
    scenario: Scenario, outcomes: Outcomes, listings: list[Listing], groups: list[Group]
) -> Charter:
    rules = scenario.rules
    band_of = np.array([m.band_of for m in listings], np.int64).reshape(
        len(listings), len(outcomes)
    )
    opening = np.concatenate([np.zeros(0), *(listing.opening for listing in listings)])
    exposure = np.array([group.exposure for group in groups]).reshape(len(groups), len(outcomes))
    has_own = any(group.own_exposure is not None for group in groups)
    own_exposure = np.zeros((count_accounts(groups) if has_own else 0, len(outcomes)))
    for index, group in enumerate(groups):
        if group.own_exposure is not None:
            exposure[index] = 0.0
            own_exposure[group.accounts] = np.repeat(group.own_exposure, group.accounts_each, 0)
    return Charter(
        listings=listings,
        markets=market_rows(listings, **rules.for_markets([m.name for m in listings], len(groups))),
        band_of=band_of,
        direct=bool((band_of == np.arange(len(outcomes))).all()),
        opening=opening,
        log_opening=logarithms(opening),
        terms=opening_terms(rules, [group.name for group in groups]),
        exposure=exposure,
        own_exposure=own_exposure,
        has_deals=bool(scenario.contracts or scenario.sharing or scenario.meetings),
        needs_search=needs_search(scenario, listings),
    )
