"""One run: SimPy owns the clock, and the crowd trades in the gaps between its events."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from msrlab.agents.crowd.server import Crowd
from msrlab.contracts.processes import deal_processes, open_meetings
from msrlab.exchange.arrays import Vector
from msrlab.scenario.plan import Plan
from msrlab.simulation.cast import poisson_arrivals, processes_of, with_honest_bluffers
from msrlab.simulation.clock import Clock, Process
from msrlab.simulation.markets import change_rules, life_of_market
from msrlab.simulation.news import Newsroom, apply_shock, given_log_likelihood
from msrlab.simulation.population import Population, draw_population
from msrlab.simulation.result import draw_outcome, resolve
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
    """Run `plan`. The agents named in `without` stay away, except bluffers, who are honest.

    Every other draw is unchanged.
    """
    return set_up(plan, seed, without, population).run(progress)


class Simulation(NamedTuple):
    """A run that is ready to start."""

    world: World
    clock: Clock
    crowd: Crowd
    newsroom: Newsroom

    def run(self, progress: Progress | None = None) -> World:
        world, plan = self.world, self.world.plan
        _run_clock(self.clock, self.crowd, self.newsroom, plan.duration, progress)
        world.time, world.posterior = plan.duration, self.posterior()
        _record_cuts(world)
        return world

    def posterior(self) -> Vector | None:
        """The law of the outcome given every signal so far, where the scenario has one."""
        return _posterior(self.world.plan, self.newsroom)


def set_up(
    plan: Plan, seed: int, without: Collection[str] = (), population: Population | None = None
) -> Simulation:
    plan, without = with_honest_bluffers(plan, without)
    world = open_world(plan, seed, population or draw_population(plan, seed), plan.expected_trades)
    present = [index for index, group in enumerate(plan.groups) if group.name not in without]
    meetings, streams = open_meetings(world, without)
    arrivals = poisson_arrivals(world, [plan.groups[index] for index in present], streams)
    crowd = Crowd(world.operator, world.traders, arrivals, meetings, plan.expected_trades)
    clock = Clock()
    outcome = draw_outcome(plan, seed)
    newsroom = Newsroom(world, outcome)
    for process in _processes(world, clock, crowd, newsroom, present):
        clock.process(process)
    for process in deal_processes(world, clock, outcome, without):
        clock.process(process)
    if outcome is not None:
        clock.process(resolve(world, clock, outcome, present))
    return Simulation(world, clock, crowd, newsroom)


def _processes(
    world: World, clock: Clock, crowd: Crowd, newsroom: Newsroom, groups: list[int]
) -> Iterator[Process]:
    plan = world.plan
    if plan.term_changes:
        yield change_rules(world, clock)
    for rank, shock in enumerate(plan.shocks):
        yield apply_shock(world, clock, rank, shock)
    for rank, signal in enumerate(plan.signals):
        yield newsroom.publish(clock, rank, signal)
    for index in groups:
        yield from processes_of(world, clock, crowd, newsroom, index)
    for market in range(len(plan.listings)):
        yield life_of_market(world, clock, market)


def _run_clock(
    clock: Clock, crowd: Crowd, newsroom: Newsroom, duration: float, progress: Progress | None
) -> None:
    """Unlike `Environment.run`, this also runs the events at exactly `duration`."""
    steps = 0
    while (next_event := clock.peek()) <= duration:
        crowd.serve_until(next_event, progress)
        if newsroom.reader is not None:
            newsroom.reader.catch_up()
        clock.step()
        steps += 1
        if progress and steps % STEPS_BETWEEN_REPORTS == 0:
            progress(next_event)
    crowd.serve_until(math.inf, progress)


def _posterior(plan: Plan, newsroom: Newsroom) -> Vector | None:
    if plan.outcome is not None:
        return np.asarray(np.arange(len(plan.outcomes)) == plan.outcome, float)
    if plan.truth is None or not plan.signals:
        return plan.truth
    return given_log_likelihood(plan.truth, newsroom.log_likelihood)


def _record_cuts(world: World) -> None:
    """An order that a rule stops outright leaves no trade, so the counts go on the tape."""
    cuts = world.exchange.rulebook.cuts
    group, column = np.nonzero(cuts)
    if len(group):
        world.operator.journal.append(
            "orders", time=world.time, group=group, cut=2**column // 2, count=cuts[group, column]
        )
