"""Putting each group to work: in the compiled crowd, or as SimPy processes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import cast

import numpy as np

from msrlab.agents.crowd.arrivals import BLOCK, STREAM, Arrivals
from msrlab.agents.strategies import bayesian, bluffer, manipulator, plugin, tamperer
from msrlab.agents.strategies.bayesian import Bayesian
from msrlab.agents.strategies.bluffer import Bluffer
from msrlab.agents.strategies.plugin import PluggedIn
from msrlab.agents.strategies.replay import move_quote
from msrlab.agents.strategies.traits import Traits
from msrlab.agents.streams import key, stream
from msrlab.agents.view import Seat, frozen
from msrlab.scenario import agents as specs
from msrlab.scenario.groups import Group
from msrlab.simulation.clock import Clock, Phase, Process, occasions
from msrlab.simulation.manipulators import manipulators
from msrlab.simulation.markets import fixing_time
from msrlab.simulation.news import Newsroom
from msrlab.simulation.pausing import PausableCrowd, foreseen
from msrlab.simulation.population import number, numbers
from msrlab.simulation.seat import Player
from msrlab.simulation.visits import Script, charge_visit, paying, visit_costs
from msrlab.simulation.world import World

# A Poisson stream for the crowd's kernel: key, first account, members, rate, uneven, start, end.
Stream = tuple[int, int, int, float, bool, float, float]


def poisson_arrivals(
    world: World, groups: Sequence[Group], others: Sequence[Stream] = ()
) -> Arrivals:
    streams, cumulative = list(others), np.empty(world.plan.accounts)
    for group in groups:
        if group.spec.traits.compiled and group.spec.times is None and group.markets:
            rate = number(group, "rate", world.population.seed)
            if uneven := isinstance(rate, np.ndarray):
                total = float(np.cumsum(rate, out=cumulative[group.accounts])[group.present - 1])
            else:
                total = float(rate) * group.present
            for part, start, end, weight in _spells(world, group):
                own = key(world.seed, "agents", group.name, "arrivals", *part)
                streams.append(
                    (own, group.first, group.present, total * weight, uneven, start, end)
                )
    rows = np.array([(*row, 0) for row in streams if row[3] > 0], STREAM)
    return Arrivals(rows, np.empty(len(rows), np.int64), cumulative, np.empty((len(rows), BLOCK)))


def processes_of(
    world: World, clock: Clock, crowd: PausableCrowd, newsroom: Newsroom, index: int
) -> list[Process]:
    processes = _trading(world, clock, crowd, newsroom, index)
    if world.plan.groups[index].spec.leaves < world.plan.duration:
        processes.append(_leave(world, clock, index))
    return processes


def _leave(world: World, clock: Clock, index: int) -> Process:
    yield clock.at(world.plan.groups[index].spec.leaves, Phase.FIXING)
    world.operator.cancel_orders(np.array([index]))


def _trading(
    world: World, clock: Clock, crowd: PausableCrowd, newsroom: Newsroom, index: int
) -> list[Process]:
    group = world.plan.groups[index]
    if not group.present:
        return []
    player = crowd.player if crowd.player and crowd.player.group == index else None
    if group.log is not None:
        return [_follow_log(world, clock, group, player)]
    if player and group.spec.traits.compiled:
        if newsroom.vendor is not None:
            player.buy = partial(newsroom.vendor.sell, crowd)
        costs = visit_costs(world, group)
        if costs[player.member]:
            player.pay = partial(
                charge_visit, world, group=group, member=player.member, costs=costs
            )
        if group.spec.times is None:
            return [_leave_the_crowd(world, clock, crowd, player)]
    if group.spec.traits.compiled:
        return [] if group.spec.times is None else [_come_together(world, clock, crowd, group)]
    scripts = list(SCRIPTS[group.spec.traits](world, crowd, newsroom, index))
    # One who reads the tape keeps its script to learn by, and gives up its place in the crowd.
    if player and not group.spec.traits.reads_tape:
        scripts[player.member] = player
    rates = numbers(group, "rate", world.population.seed)
    if group.spec.visit_cost:
        scripts = paying(world, group, scripts)
    processes = [
        _come_alone(world, clock, group, member, script, rates[member])
        for member, script in enumerate(scripts[: group.present])
    ]
    if group.spec.unwinds:
        processes.append(_unwind(world, clock, group, scripts, player))
    return processes


def _span(world: World, group: Group) -> tuple[float, float]:
    return group.spec.enters, min(group.spec.leaves, world.plan.duration)


def _spells(world: World, group: Group) -> Iterator[tuple[tuple[str, ...], float, float, float]]:
    """Each with the further name of its random stream, of which the first needs none."""
    for place, spell in enumerate(group.spec.spells(world.plan.duration)):
        yield ((str(place),) if place else ()), *spell


def _come_together(world: World, clock: Clock, crowd: PausableCrowd, group: Group) -> Process:
    accounts = group.account_numbers()[: group.present]
    random = stream(world.seed, "agents", group.name, "luck")
    for time in occasions(group.spec.times, 0.0, _span(world, group), world.seed):
        yield clock.at(time, Phase.ARRIVALS, group.first)
        crowd.serve_now(time, accounts, random)


def _leave_the_crowd(world: World, clock: Clock, crowd: PausableCrowd, player: Player) -> Process:
    """Each of its arrivals becomes an event, at which the crowd has come as far as that one."""
    times, accounts = foreseen(poisson_arrivals(world, [world.plan.groups[player.group]]))
    for time in times[accounts == player.account].tolist():
        yield clock.at(time, Phase.ARRIVALS, player.account)
        crowd.skip()
        player.arrive(time)


def _come_alone(
    world: World, clock: Clock, group: Group, member: int, script: Script, rate: float
) -> Process:
    names = ("agents", group.name, str(member))
    times = group.spec.times
    arrivals = chain.from_iterable(
        occasions(None, rate * weight, (start, end), world.seed, *names, *part)
        for part, start, end, weight in _spells(world, group)
    )
    for time in arrivals if times is None else occasions(times, 0.0, _span(world, group), 0):
        yield clock.at(time, Phase.ARRIVALS, group.first + member)
        script.arrive(time)


def _unwind(
    world: World, clock: Clock, group: Group, scripts: Sequence[Script], player: Player | None
) -> Process:
    """The best time to sell is at once, before the others have pushed the quote back."""
    yield clock.at(fixing_time(world, group.markets[0]), Phase.UNWINDING, group.first)
    if clock.now <= group.spec.leaves:
        for script in scripts:
            script.arrive(clock.now)
            if player and player.waiting:
                yield clock.at(clock.now, Phase.UNWINDING, group.first)


def _follow_log(world: World, clock: Clock, group: Group, player: Player | None) -> Process:
    assert group.log is not None
    (start, end), costs = _span(world, group), visit_costs(world, group)
    for trader, time, price in zip(*(column.tolist() for column in group.log[1:]), strict=True):
        if start <= time <= end:
            yield clock.at(time, Phase.ARRIVALS, group.first)
            charge_visit(world, time, group, trader, costs)
            if player and player.member == trader:
                player.arrive(time)
            else:
                move_quote(world.operator, time, group.first + trader, group.markets[0], price)


def _bayesians(
    world: World, crowd: PausableCrowd, newsroom: Newsroom, index: int
) -> Iterator[Bayesian]:
    assert newsroom.reader is not None
    buy = None if newsroom.vendor is None else partial(newsroom.vendor.sell, crowd)
    for account in world.plan.groups[index].account_numbers().tolist():
        yield Bayesian(crowd, newsroom.reader, newsroom.inboxes[index], account, index, buy)


def _bluffers(
    world: World, crowd: PausableCrowd, newsroom: Newsroom, index: int
) -> Iterator[Bayesian]:
    spec = cast(specs.Bluffer, world.plan.groups[index].spec)
    corrects = max(spec.times or [0.0]) if spec.corrects is None else spec.corrects
    for honest in _bayesians(world, crowd, newsroom, index):
        hiding = Bluffer(**vars(honest), corrects=corrects, waits=spec.tactic == "wait")
        is_seat = crowd.player is not None and crowd.player.account == honest.account
        yield honest if spec.tactic == "honest" or is_seat else hiding


def _attackers(
    world: World, crowd: PausableCrowd, newsroom: Newsroom, index: int
) -> Iterable[Script]:
    return manipulators(world, index)


def _plugged_in(
    world: World, crowd: PausableCrowd, newsroom: Newsroom, index: int
) -> Iterator[PluggedIn]:
    group = world.plan.groups[index]
    name, options = group.spec.strategy, frozen(cast(specs.Custom, group.spec).options)
    who = f"strategy {name!r} of agent {group.name!r}"
    for member in range(group.members):
        # Not `stream`: its generator shows the run's seed, from which the outcome follows.
        start = key(world.seed, "agents", group.name, str(member), "strategy")
        random, account = np.random.default_rng(start), group.first + member
        seats = [
            Seat(
                world.operator, world.traders, account, index, market, random, options, group.target
            )
            for market in group.markets
        ]
        yield PluggedIn(who, world.plan.plugins[name], seats)


# For each strategy that runs in Python, what makes its members.
SCRIPTS: dict[Traits, Callable[[World, PausableCrowd, Newsroom, int], Iterable[Script]]] = {
    bayesian.TRAITS: _bayesians,
    bluffer.TRAITS: _bluffers,
    manipulator.TRAITS: _attackers,
    tamperer.TRAITS: _attackers,
    plugin.TRAITS: _plugged_in,
}
