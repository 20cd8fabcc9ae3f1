"""Contracts, meetings and sharing, resolved against the event, the agents and the markets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from msrlab.exchange.arrays import Vector
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.questions import Questions
from msrlab.exchange.contracts.terms import SIDES, ContractTerms
from msrlab.exchange.contracts.transport import Transport
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario import limits
from msrlab.scenario.contracts.amendments import Revision, amend
from msrlab.scenario.contracts.meetings import (
    MeetingsPlan,
    SharingPlan,
    plan_meetings,
    plan_sharing,
)
from msrlab.scenario.contracts.parties import Setting, party_named
from msrlab.scenario.contracts.tables import Contract
from msrlab.scenario.contracts.terms import forecast_on, observe, plan_questions, plan_terms
from msrlab.scenario.contracts.wording import Fallback, MarketQuote
from msrlab.scenario.event import Outcomes, position_of, require_distinct
from msrlab.scenario.groups import Group
from msrlab.scenario.model import Scenario
from msrlab.scenario.problems import KeyProblem, at_key, require_within_run


class Extraction(NamedTuple):
    market: int
    corrected: bool
    at: float


Declaration: TypeAlias = Literal["honest", "best"] | Extraction | Vector


@dataclass(frozen=True)
class ContractPlan:
    spec: Contract  # As amended.
    source: int  # Its number in the tape's table of deals.
    parties: tuple[Group, Group]
    terms: ContractTerms
    questions: Questions
    declarations: tuple[Declaration, Declaration]
    reports: list[Observation]  # What each early stage makes known.
    last_offer: float
    rounds: int | None  # None where offers could go on for ever.
    fallback: int | None  # The band paid on in place of this run's result, if there is one.


class Bilateral(NamedTuple):
    contracts: list[ContractPlan]
    sharing: list[SharingPlan]
    meetings: list[MeetingsPlan]
    revisions: list[Revision]

    @property
    def sources(self) -> list[str]:
        """The name behind each number in the `source` column of the tape's deals."""
        plans: tuple[ContractPlan | SharingPlan | MeetingsPlan, ...]
        plans = (*self.contracts, *self.sharing, *self.meetings)
        return [plan.spec.name for plan in plans]


def plan_bilateral(
    scenario: Scenario,
    written: dict[str, Any],
    outcomes: Outcomes,
    listings: Sequence[Listing],
    groups: Sequence[Group],
) -> Bilateral:
    """`written` holds the scenario's tables as the file has them."""
    setting = Setting(outcomes, listings, {g.name: g for g in groups}, scenario.duration)
    names: list[str] = []
    for key in ("contracts", "sharing", "meetings"):
        names += [entry.name for entry in getattr(scenario, key)]
        with at_key(key):
            require_distinct(names)
    contracts, revisions = amend(scenario, written.get("contracts", []))
    source = {name: number for number, name in enumerate(names)}
    planned = Bilateral(
        [_contract(spec, source[spec.name], setting) for spec in contracts],
        [plan_sharing(spec, source[spec.name], setting) for spec in scenario.sharing],
        [plan_meetings(spec, source[spec.name], setting) for spec in scenario.meetings],
        revisions,
    )
    limits.check_deals(
        scenario,
        len(outcomes),
        bands=sum(len(each.terms.observation.names) for each in planned.contracts),
        programmed=sum(map(_needs_programmes, planned.contracts)),
        rounds=[(each.rounds or 1, each.spec.bargain_size) for each in planned.contracts],
        meetings=sum(
            each.members * each.spec.rate / 2 * (each.closes - each.spec.opens)
            for each in planned.meetings
        ),
    )
    return planned


def _needs_programmes(plan: ContractPlan) -> bool:
    rule = plan.terms.rule
    has_table = isinstance(rule, Transport) and rule.distances.ndim == 2
    return bool(has_table or plan.spec.signals or plan.spec.quoted_fees)


def only_in_contracts(scenario: Scenario) -> set[str]:
    """The agents whose beliefs nothing pools, so that a contract's terms can deal with a zero."""
    if scenario.markets or scenario.meetings or scenario.sharing:
        return set()
    return {name for contract in scenario.contracts for name in (contract.buyer, contract.seller)}


def _contract(spec: Contract, source: int, setting: Setting) -> ContractPlan:
    key, outcomes = f"contracts.{spec.name}", setting.outcomes
    require_within_run(f"{key}.at", [spec.at], setting.duration)
    buyer, seller = (party_named(f"{key}.{s}", getattr(spec, s), spec.at, setting) for s in SIDES)
    terms = plan_terms(spec, outcomes, f"{key}.")
    observation = terms.observation
    declarations = []
    for side in SIDES:
        with at_key(f"{key}.{side}_forecast"):
            given = getattr(spec, f"{side}_forecast")
            declarations.append(_declaration(given, spec.at, observation, setting))
    fallbacks = {}
    for result in ("missing", "disputed"):
        with at_key(f"{key}.if_{result}.settle_as"):
            fallbacks[result] = _fallback(getattr(spec, f"if_{result}"), observation, outcomes)
    last_offer = _last_offer(spec, min(buyer.spec.leaves, seller.spec.leaves), setting.duration)
    # The margin keeps an offer that falls on the deadline but for rounding.
    rounds = 1 + int(min((last_offer - spec.at) / spec.round_time + 1e-9, 1e18))
    return ContractPlan(
        spec=spec,
        source=source,
        parties=(buyer, seller),
        terms=terms,
        questions=plan_questions(spec, observation, outcomes, f"{key}."),
        declarations=(declarations[0], declarations[1]),
        reports=[observe(stage.bands, outcomes) for stage in spec.stages],
        last_offer=last_offer,
        rounds=None if spec.protocol == "nash" or spec.open_ended else rounds,
        fallback=fallbacks.get(spec.result),
    )


def _declaration(given: Any, at: float, observation: Observation, setting: Setting) -> Declaration:
    if given in ("honest", "best"):
        return "best" if given == "best" else "honest"
    if not isinstance(given, MarketQuote):
        return forecast_on(given, observation, setting.outcomes)
    market = position_of(given.market, [each.name for each in setting.listings], "market")
    listing = setting.listings[market]
    if listing.given:
        raise ValueError(f"market {listing.name!r} quotes only conditional chances: use another")
    splits = Observation(listing.bands, listing.band_of).splits(observation)
    if not (splits and VENUES[listing.kind].quotes_every_band):
        raise ValueError(
            f"market {listing.name!r} does not quote the contract's bands: "
            "give the contract the market's `bands`, or wider ones"
        )
    if given.at is not None and given.at > at:
        raise ValueError(f"the quote is read after talks open at {at:g}: set an earlier `at`")
    return Extraction(market, given.extraction == "corrected", at if given.at is None else given.at)


def _fallback(remedy: Fallback | str, observation: Observation, outcomes: Outcomes) -> int | None:
    if not isinstance(remedy, Fallback):
        return None
    if remedy.settle_as in outcomes.names and remedy.settle_as not in observation.names:
        return int(observation.band_of[outcomes.index(remedy.settle_as)])
    return position_of(remedy.settle_as, observation.names, "band")


def _last_offer(spec: Contract, first_to_leave: float, duration: float) -> float:
    """Talks end by the deadline, and before anything is known of the result."""
    key, latest = f"contracts.{spec.name}", spec.deadline or spec.at
    require_within_run(f"{key}.deadline", [latest], duration)
    for stage in spec.stages:
        require_within_run(f"{key}.stages.{stage.name}.at", [stage.at], duration)
        if stage.at < latest:
            raise KeyProblem(
                f"{key}.stages.{stage.name}.at: comes before the talks or an earlier stage: "
                f"make it {latest:g} or later"
            )
        latest = stage.at
    deadline = duration if spec.deadline is None else spec.deadline
    return min(deadline, first_to_leave, *(stage.at for stage in spec.stages))
