"""One run: SimPy owns the clock, and the crowd trades in the gaps between its events."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeAlias

import numpy as np

from msrlab.agents.crowd.arrivals import Arrivals
from msrlab.contracts.processes import deal_processes, open_meetings
from msrlab.exchange.arrays import Indices, Vector
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan
from msrlab.simulation.cast import poisson_arrivals, processes_of
from msrlab.simulation.clock import Clock, Process
from msrlab.simulation.honesty import as_played
from msrlab.simulation.markets import change_rules, life_of_market
from msrlab.simulation.news import Newsroom, apply_shock, given_log_likelihood
from msrlab.simulation.own_rules import reviews
from msrlab.simulation.pausing import Arrival, PausableCrowd, foreseen
from msrlab.simulation.population import Population, draw_population
from msrlab.simulation.purchases import BuyingCrowd
from msrlab.simulation.questions import given_answers, leaving_options_open, resolve_early
from msrlab.simulation.result import draw_outcome, resolve
from msrlab.simulation.seat import Player
from msrlab.simulation.visits import PayingCrowd
from msrlab.simulation.world import World, open_world

Progress: TypeAlias = Callable[[float], None]  # Told the simulated time now and then.

STEPS_BETWEEN_REPORTS = 512


def simulate(
    plan: Plan,
    seed: int,
    *,
    without: Collection[str] = (),
    population: Population | None = None,
    progress: Progress | None = None,
) -> World:
    """Run `plan`. The agents named in `without` stay away, unless they have an honest self.

    Every other draw is unchanged.
    """
    return set_up(plan, seed, without, population).run(progress)


class Simulation:
    """A run that can go on to a time or to an arrival, and pause there. No pause alters it."""

    def __init__(
        self,
        world: World,
        clock: Clock,
        crowd: PausableCrowd,
        newsroom: Newsroom,
        present: Collection[int],
    ) -> None:
        self.world, self.clock, self.finished = world, clock, False
        self._crowd, self._newsroom, self._present = crowd, newsroom, present
        self._foreseen: dict[tuple[int, int | None], tuple[Vector, Indices]] = {}
        self._announced: object = None  # The clock's event before which it last paused.

    def run(self, progress: Progress | None = None) -> World:
        return self.advance(self.world.plan.duration, progress)

    def advance(self, time: float, progress: Progress | None = None) -> World:
        """Go on through every event up to and including `time`."""
        world = self.world
        self._run_clock(time, progress)
        self._crowd.serve_until(math.nextafter(time, math.inf), progress)
        world.time = time
        if time == world.plan.duration and not self.finished:
            self.finished, world.posterior = True, self.posterior()
            world.given_signals = _posterior(world.plan, self._newsroom)
            _record_cuts(world)
        return world

    def next_arrival(self, index: int, member: int | None = None) -> Arrival | None:
        """Go on until a member of the group is about to act; or to the end, with None."""
        group = self.world.plan.groups[index]
        if index not in self._present or (member or 0) >= group.present:
            found = None
        elif not group.spec.traits.compiled or group.log is not None:
            found = self._next_alone(group, member)
        elif group.spec.times is None:
            found = self._next_at_random(index, member)
        else:
            found = self._next_together(group, member)
        if found is None:
            self.run()
            return None
        return Arrival(self.world.time, group.name, found)

    @property
    def player(self) -> Player | None:
        return self._crowd.player

    def turns(self, player: Player) -> Iterator[float]:
        """Pause just as the player has come, each time, so that the caller can act for it."""
        clock, crowd, end = self.clock, self._crowd, self.world.plan.duration
        player.live = True
        while (time := clock.peek()) <= end:
            crowd.serve_until(time)
            self._step()
            if player.waiting:
                yield time
                player.waiting = False
                crowd.release(len(crowd.waiting))

    def posterior(self) -> Vector | None:
        """The law of the outcome given every signal and result so far, if the scenario has one."""
        law = _posterior(self.world.plan, self._newsroom)
        return None if law is None else given_answers(self.world, law)

    def _run_clock(
        self, until: float, progress: Progress | None = None, stop_at: range | None = None
    ) -> bool:
        """Unlike `Environment.run`, this also runs the events at exactly `until`.

        Returns whether it stopped sooner, before an arrival with a rank in `stop_at`.
        """
        clock, crowd, steps = self.clock, self._crowd, 0
        crowd.release(len(crowd.waiting))
        while (time := clock.peek()) <= until:
            crowd.serve_until(time, progress)
            if stop_at and (due := clock.arrival_among(stop_at)) not in (None, self._announced):
                self.world.time, self._announced = time, due
                return True
            self._step()
            steps += 1
            if progress and steps % STEPS_BETWEEN_REPORTS == 0:
                progress(time)
        return False

    def _step(self) -> None:
        if self._newsroom.reader is not None:
            self._newsroom.reader.catch_up()
        self.clock.step()

    def _next_alone(self, group: Group, member: int | None) -> int | None:
        """Each arrival is an event. Its rank tells the member, except in a log, whose row does."""
        ranks = range(group.first, group.first + group.members)
        while self._run_clock(self.world.plan.duration, stop_at=ranks):
            found = self.clock.next_rank() - group.first
            if group.log is not None:
                skipped = np.searchsorted(group.log.time, group.spec.enters)
                found = int(group.log.trader[skipped + self.clock.arrivals[group.first] - 1])
            if member in (None, found):
                return found
        return None

    def _next_at_random(self, index: int, member: int | None) -> int | None:
        group = self.world.plan.groups[index]
        if (index, member) not in self._foreseen:
            times, accounts = foreseen(poisson_arrivals(self.world, [group]))
            own = slice(None) if member is None else accounts == group.first + member
            self._foreseen[index, member] = times[own], accounts[own]
        times, accounts = self._foreseen[index, member]
        if (row := np.searchsorted(times, self.world.time, side="right")) == len(times):
            return None
        self._run_clock(time := float(times[row]))
        self._crowd.serve_until(time)
        self.world.time = time
        return int(accounts[row]) - group.first

    def _next_together(self, group: Group, member: int | None) -> int | None:
        """One event brings all members. The first of those still waiting has had its pause."""
        crowd, ranks = self._crowd, range(group.first, group.first + group.present)
        following = int(crowd.waiting[0]) + 1 if len(crowd.waiting) else ranks.stop
        wanted = following if member is None else group.first + member
        if not ranks.start < following <= wanted < ranks.stop:
            if not self._run_clock(self.world.plan.duration, stop_at=ranks):
                return None
            crowd.holds, wanted = True, group.first + (member or 0)
            self._step()
        crowd.release(wanted - int(crowd.waiting[0]))
        return wanted - group.first


def set_up(
    plan: Plan, seed: int, without: Collection[str] = (), population: Population | None = None
) -> Simulation:
    seat = plan.scenario.seat
    seat = None if seat and seat.agent in without else seat
    plan = as_played(plan, seed, without)
    without = {group.name for group in plan.groups if group.name in without and not group.written}
    world = open_world(plan, seed, population or draw_population(plan, seed), plan.expected_trades)
    present = [index for index, group in enumerate(plan.groups) if group.name not in without]
    meetings, streams = open_meetings(world, without)
    arrivals = poisson_arrivals(world, [plan.groups[index] for index in present], streams)
    clock = Clock()
    outcome = draw_outcome(plan, seed)
    newsroom = Newsroom(world, outcome)
    crowd = _crowd(world, arrivals, meetings, newsroom)
    if seat is not None:
        crowd.player = Player(plan, seat, world.operator)
    for process in _processes(world, clock, crowd, newsroom, present):
        clock.process(process)
    for process in deal_processes(world, clock, outcome, without):
        clock.process(process)
    simulation = Simulation(world, clock, crowd, newsroom, present)
    if outcome is not None:
        clock.process(resolve(world, clock, outcome, present, simulation.posterior))
        if plan.resolution.early:
            clock.process(resolve_early(world, clock, newsroom, outcome))
    return simulation


def _crowd(world: World, arrivals: Arrivals, meetings: Any, newsroom: Newsroom) -> PausableCrowd:
    """A run pays only for the kind that it needs."""
    parts = world.operator, world.traders, arrivals, meetings, world.plan.expected_trades
    if newsroom.vendor is not None:
        return BuyingCrowd(world, newsroom.vendor, *parts)
    pays = any(group.spec.visit_cost for group in world.plan.groups)
    return PayingCrowd(world, *parts) if pays else PausableCrowd(*parts)


def _processes(
    world: World, clock: Clock, crowd: PausableCrowd, newsroom: Newsroom, groups: list[int]
) -> Iterator[Process]:
    plan = world.plan
    if plan.term_changes:
        yield change_rules(world, clock)
    for rank, own in enumerate(plan.scenario.rules.own):
        yield reviews(world, clock, rank, own)
    for rank, shock in enumerate(plan.shocks):
        yield apply_shock(world, clock, rank, shock)
    for rank, signal in enumerate(plan.signals):
        yield newsroom.publish(clock, rank, signal)
    for index in groups:
        yield from processes_of(world, clock, crowd, newsroom, index)
    for market in range(len(plan.listings)):
        yield life_of_market(world, clock, market)


def _posterior(plan: Plan, newsroom: Newsroom) -> Vector | None:
    if plan.outcome is not None:
        return np.asarray(np.arange(len(plan.outcomes)) == plan.outcome, float)
    if plan.truth is None or not plan.signals:
        return plan.truth
    return given_log_likelihood(plan.truth, leaving_options_open(plan, newsroom.evidence()))


def _record_cuts(world: World) -> None:
    """An order that a rule stops outright leaves no trade, so the counts go on the tape."""
    cuts = world.exchange.rulebook.cuts
    group, column = np.nonzero(cuts)
    if len(group):
        world.operator.journal.append(
            "orders", time=world.time, group=group, cut=2**column // 2, count=cuts[group, column]
        )
