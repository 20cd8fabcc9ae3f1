"""The outcome: drawn at the start, open to tampering at the end, and then settled."""

from collections.abc import Callable, Sequence

import numpy as np

from msrlab.agents.signals import draw_values
from msrlab.agents.strategies.tamperer import Tampering, worth_of
from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.settlement import settle
from msrlab.scenario.plan import Plan
from msrlab.simulation.clock import Clock, Phase, Process
from msrlab.simulation.news import given_fixed_values
from msrlab.simulation.population import number
from msrlab.simulation.questions import decide
from msrlab.simulation.world import World


def draw_outcome(plan: Plan, seed: int) -> int | None:
    if plan.outcome is not None or plan.truth is None:
        return plan.outcome
    return int(
        draw_values(given_fixed_values(plan.truth, plan, seed), 1, stream(seed, "outcome"))[0]
    )


def resolve(
    world: World,
    clock: Clock,
    outcome: int,
    groups: Sequence[int],
    posterior: Callable[[], Vector | None],
) -> Process:
    happened = recorded = outcome
    means = {
        index: world.plan.groups[index].spec.tampering(world.plan.outcomes) for index in groups
    }
    if any(means.values()):
        yield clock.at(world.plan.duration, Phase.TAMPERING)
    for index, tampering in means.items():
        if tampering and _tamper(world, index, tampering):
            recorded = tampering.target
            happened = happened if tampering.record_only else tampering.target
    yield clock.at(world.plan.duration, Phase.SETTLEMENT)
    if world.plan.resolution.rule is not None and (law := posterior()) is not None:
        happened = recorded = decide(world, law)  # Until now `outcome` served to draw the news.
    settle(world.operator, clock.now, recorded, happened)


def _tamper(world: World, index: int, tampering: Tampering) -> bool:
    """Each member tries if that is worth the cost. Returns whether any attempt works."""
    group, operator, traders = world.plan.groups[index], world.operator, world.traders
    costs = np.broadcast_to(number(group, "cost", world.population.seed), group.members)
    draws = stream(world.seed, "agents", group.name, "tampering").random(group.members)
    owned = group.account_numbers().reshape(group.members, -1)
    any_worked = False
    for accounts, cost, draw in zip(owned, costs.tolist(), draws.tolist(), strict=True):
        first = int(accounts[0])
        worth = worth_of(
            tampering,
            normalised(traders.log_belief[first] + traders.news[index]),
            operator.exposures(accounts).sum(axis=0),
            operator.payoffs(accounts).sum(axis=0),
            traders.members["tolerance"][first],
        )
        tried = worth > cost
        any_worked |= (worked := tried and draw < tampering.success)
        operator.journal.append(
            "tampering",
            time=world.plan.duration,
            group=index,
            account=first,
            worth=worth,
            cost=cost,
            tried=tried,
            worked=worked,
        )
    return any_worked
