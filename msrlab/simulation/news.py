"""Signals and shocks as SimPy processes. Only this module and settlement see the outcome."""

from collections.abc import Iterator

import numpy as np

from msrlab.agents.scripted.bayesian import Bayesian
from msrlab.agents.scripted.inference import Secret, TapeReader
from msrlab.agents.signals import LEAST_LIKELIHOOD, Draw, draw_values, tell_group, tell_members
from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Indices, Vector
from msrlab.scenario.agents import UtilityTrader
from msrlab.scenario.news import Happening, ShockPlan, SignalPlan
from msrlab.simulation.clock import Clock, Phase, Process, occasions
from msrlab.simulation.world import World


def _occasions(world: World, kind: str, entry: Happening) -> Iterator[float]:
    span = (0.0, world.plan.duration)
    return occasions(entry.times, entry.rate or 0.0, span, world.seed, kind, entry.name)


def shake(world: World, clock: Clock, rank: int, plan: ShockPlan) -> Process:
    for time in _occasions(world, "shocks", plan.shock):
        yield clock.at(time, Phase.SHOCKS, rank)
        world.operator.shock(time, plan.groups, plan.shock.name, plan.change)


class Newsroom:
    """Draws signals from the outcome and delivers them."""

    def __init__(self, world: World, outcome: int | None) -> None:
        self._world, self._outcome = world, outcome
        self._joint: dict[tuple[str, ...], tuple[Draw, list[int]]] = {}
        self._streams: dict[tuple[str, ...], np.random.Generator] = {}
        self.reader: TapeReader | None = None  # Only a run with Bayesians has one.
        self.bayesians: dict[int, Bayesian] = {}
        self.log_likelihood = np.zeros(len(world.plan.outcomes))  # Of everything drawn.

    def publish(self, clock: Clock, rank: int, plan: SignalPlan) -> Process:
        for time in _occasions(self._world, "signals", plan.signal):
            yield clock.at(time, Phase.SIGNALS, rank)
            if self.reader is not None:
                self.reader.catch_up()  # Earlier trades were made without this signal.
            said = ""
            if plan.signal.private:
                for group in plan.groups.tolist():
                    self._whisper(time, plan, group)
            else:
                said = plan.signal.values[self._announce(time, plan)]
            self._world.operator.journal.append(
                "signals", time=time, signal=plan.signal.name, value=said
            )

    def _values(self, plan: SignalPlan, count: int, *names: str) -> Indices:
        if plan.value is not None:
            return np.full(count, plan.value)
        names = ("signals", plan.signal.name, *names)
        if names not in self._streams:
            self._streams[names] = stream(self._world.seed, *names)
        return draw_values(plan.law[self._outcome], count, self._streams[names])

    def _whisper(self, time: float, plan: SignalPlan, index: int) -> None:
        """A draw of its own for each member of a group."""
        world, group = self._world, self._world.plan.groups[index]
        values = self._values(plan, group.members, "to", group.name)
        by_value = np.log(np.maximum(plan.law, LEAST_LIKELIHOOD)).T
        self.log_likelihood += np.bincount(values, minlength=len(by_value)) @ by_value
        accounts = np.arange(group.accounts.start, group.accounts.stop)
        changes = by_value[np.repeat(values, group.accounts_each)]
        journal, name = world.operator.journal, plan.signal.name
        tell_members(world.traders, journal, time, index, accounts, changes, about=name)
        if self.reader is not None and isinstance(group.spec, UtilityTrader):
            for account, value in zip(accounts.tolist(), values.tolist(), strict=True):
                self._confide(self.reader, account, Secret(Draw(plan.law), 0), value)

    def _announce(self, time: float, plan: SignalPlan) -> int:
        """One draw that all its receivers hear."""
        world = self._world
        secret, value = self._shared_draw(plan)
        self.log_likelihood += (change := _hear(secret, value, EVERYTHING))
        if self.reader is not None and plan.public:
            self.reader.public_news += change
        for index in plan.groups.tolist():
            learnt = _hear(secret, value, index) if plan.joint else change
            tell_group(
                world.traders, world.operator.journal, time, index, learnt, about=plan.signal.name
            )
            group = world.plan.groups[index]
            if (
                self.reader is not None
                and not plan.public
                and isinstance(group.spec, UtilityTrader)
            ):
                for account in range(group.accounts.start, group.accounts.stop):
                    self._confide(self.reader, account, secret, value)
        return value

    def _shared_draw(self, plan: SignalPlan) -> tuple[Secret, int]:
        if not plan.joint:
            return Secret(Draw(plan.law), 0), int(self._values(plan, 1)[0])
        if plan.joint not in self._joint:
            self._joint[plan.joint] = Draw(plan.law), self._joint_values(plan)
        draw, values = self._joint[plan.joint]
        axis = plan.joint.index(plan.signal.name)
        return Secret(draw, axis), values[axis]

    def _joint_values(self, plan: SignalPlan) -> list[int]:
        """All the signals of a joint law at once, given the outcome and any that are fixed."""
        fixed = {each.signal.name: each.value for each in self._world.plan.signals}
        picks = [slice(None) if fixed[name] is None else fixed[name] for name in plan.joint]
        chances = np.zeros(plan.law.shape[1:])
        chances[*picks] = np.maximum(plan.law[self._outcome][*picks], 1e-300)
        flat = draw_values(chances.ravel(), 1, stream(self._world.seed, "joint", *plan.joint))[0]
        return [int(value) for value in np.unravel_index(flat, chances.shape)]

    def _confide(self, reader: TapeReader, account: int, secret: Secret, value: int) -> None:
        reader.expect(account, secret)
        if account in self.bayesians:
            own = self.bayesians[account].own.setdefault(secret.draw, {})
            own |= secret.draw.exactly(secret.axis, value)


EVERYTHING = -1  # Stands for a listener who hears every signal.


def _hear(secret: Secret, value: int, listener: int) -> Vector:
    """What a signal adds to whatever else the listener knows of the same draw."""
    draw = secret.draw
    before = draw.heard.get(listener, {})
    draw.heard[listener] = after = before | draw.exactly(secret.axis, value)
    return draw.log_likelihood(after) - (draw.log_likelihood(before) if before else 0.0)
