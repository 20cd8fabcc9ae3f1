"""Putting bilateral business to work: SimPy processes, and meetings for the crowd's kernel."""

from collections.abc import Collection, Iterator

import numpy as np

from msrlab.agents.bargaining.obstacles import NO_SURPLUS, barred, shortfalls
from msrlab.agents.bargaining.reservation import reservation_fees
from msrlab.agents.bargaining.sharing import share_honestly, share_strategically
from msrlab.agents.crowd.meetings import MEETING_MARKET, SMALLEST_CLAIM, Meetings
from msrlab.agents.streams import key
from msrlab.contracts.lifetime import Lifetime
from msrlab.contracts.parties import declare, party_of
from msrlab.exchange.arrays import Indices
from msrlab.scenario.contracts.meetings import MeetingsPlan, SharingPlan
from msrlab.simulation.cast import Stream
from msrlab.simulation.clock import Clock, Phase, Process
from msrlab.simulation.world import World


def deal_processes(
    world: World, clock: Clock, outcome: int | None, away: Collection[str]
) -> Iterator[Process]:
    """Nobody deals with the agents named in `away`."""
    bilateral = world.plan.bilateral
    if bilateral.revisions:
        yield _amend(world, clock)
    for contract in bilateral.contracts:
        if not any(party.name in away for party in contract.parties):
            yield Lifetime(world, clock, contract).run(outcome)
    for sharing in bilateral.sharing:
        if not any(party.name in away for party in sharing.parties):
            yield _share(world, clock, sharing)


def _amend(world: World, clock: Clock) -> Process:
    for revision in world.plan.bilateral.revisions:
        yield clock.at(revision.time, Phase.RULES)
        world.operator.journal.append("amendments", **revision._asdict())


def _share(world: World, clock: Clock, plan: SharingPlan) -> Process:
    name, time, observation = plan.spec.name, plan.spec.at, plan.observation
    yield clock.at(time, Phase.CONTRACTS, plan.source)
    journal = world.operator.journal
    first, second = (party_of(world, group) for group in plan.parties)
    shared = honest = share_honestly(first, second, observation)
    if plan.spec.reports == "strategic":
        shared = share_strategically(first, second, observation)
    declare(world, time, name, *shared.reports)
    payoff, if_honest = (each.transfer[observation.band_of] for each in (shared, honest))
    journal.append(
        "claims",
        time=time,
        contract=name,
        band=np.arange(len(observation.names)),
        price=shared.prices,
        transfer=shared.transfer,
        honest_price=honest.prices,
    )
    journal.append(
        "claim_values",
        time=time,
        contract=name,
        gains=np.array([[first.value(payoff), second.value(-payoff)]]),
        honest_gains=np.array([[first.value(if_honest), second.value(-if_honest)]]),
    )
    negligible = np.ptp(payoff) <= SMALLEST_CLAIM * min(first.tolerance, second.tolerance)
    obstacles = [
        *barred(first, second, "swap"),
        *([NO_SURPLUS] if negligible else []),
        *shortfalls(first, second, payoff, np.array([-payoff.min(), payoff.max()])),
    ]
    if obstacles:
        priced = {"size": 1.0, **reservation_fees(first, second, payoff)._asdict()}
        journal.append("refusals", time=time, contract=name, **obstacles[0]._asdict(), **priced)
    else:
        buyer, seller = (group.first for group in plan.parties)
        world.operator.deal(time, buyer, seller, plan.source, payoff)


def members_of(plan: MeetingsPlan, away: Collection[str] = ()) -> Indices:
    accounts = [group.account_numbers() for group in plan.groups if group.name not in away]
    return np.concatenate([np.arange(0), *accounts])


def open_meetings(world: World, away: Collection[str]) -> tuple[Meetings | None, list[Stream]]:
    """What the kernel needs to hold meetings, and a Poisson stream for each bilateral market."""
    plans = world.plan.bilateral.meetings
    if not plans:
        return None, []
    members = [members_of(plan, away) for plan in plans]
    rows, streams, first = [], [], 0
    for index, (plan, accounts) in enumerate(zip(plans, members, strict=True)):
        rows.append((first, len(accounts), len(plan.observation.names), plan.source))
        first += len(accounts)
        rate = plan.spec.rate * len(accounts) / 2 if len(accounts) > 1 else 0.0
        start = key(world.seed, "meetings", plan.spec.name)
        streams.append((start, -1 - index, 1, rate, False, plan.spec.opens, plan.closes))
    outcomes = len(world.plan.outcomes)
    meetings = Meetings(
        np.array(rows, MEETING_MARKET),
        np.concatenate(members),
        np.array([plan.observation.band_of for plan in plans], np.int64),
        *np.zeros((4, 2, outcomes)),
        *np.zeros((3, outcomes)),
    )
    return meetings, streams
