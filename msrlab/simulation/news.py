"""Signals and shocks as SimPy processes. Only this module and settlement see the outcome."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from msrlab.agents.errors_of_belief import draw_errors
from msrlab.agents.inference.reader import TapeReader
from msrlab.agents.inference.secrets import Joint
from msrlab.agents.inference.suspicion import WaryReader
from msrlab.agents.signals import (
    Seen,
    draw_values,
    log_chance,
    log_likelihood,
    tell_groups,
    tell_members,
)
from msrlab.agents.strategies.bayesian import Inbox
from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.exchange.state import CALLED_OFF
from msrlab.scenario.information import has_one_hearer
from msrlab.scenario.news import Happening, ShockPlan, SignalPlan
from msrlab.scenario.plan import Plan
from msrlab.simulation.clock import Clock, Phase, Process, occasions
from msrlab.simulation.polls import Poll
from msrlab.simulation.purchases import Offer, Vendor
from msrlab.simulation.world import World

EVERYTHING = -1  # Stands for a listener who hears every signal.


def _occasions(plan: Plan, seed: int, kind: str, entry: Happening) -> Iterator[float]:
    return occasions(entry.times, entry.rate or 0.0, (0.0, plan.duration), seed, kind, entry.name)


def given_log_likelihood(law: Vector, log_likelihood: Vector) -> Vector:
    """Bayes' rule, for a law that may rule outcomes out."""
    with np.errstate(divide="ignore"):
        return probabilities(np.log(law) + log_likelihood)


def given_fixed_values(law: Vector, plan: Plan, seed: int) -> Vector:
    """The law of the outcome, given all that the scenario fixes its signals to say in this run."""
    fixed = [each for each in plan.signals if each.value is not None]
    total, joints = np.zeros(len(law)), dict[tuple[str, ...], tuple[Matrix, Seen]]()
    for signal, groups, _, table, joint, value in fixed:
        assert value is not None
        if joint:
            joints.setdefault(joint, (table, {}))[1][joint.index(signal.name)] = value
        else:
            draws = sum(1 for _ in _occasions(plan, seed, "signals", signal))
            if signal.private:
                draws *= sum(plan.groups[group].members for group in groups)
            total += draws * log_chance(table[:, value])
    total += sum(log_likelihood(table, seen) for table, seen in joints.values())
    return given_log_likelihood(law, total) if fixed else law


def apply_shock(world: World, clock: Clock, rank: int, plan: ShockPlan) -> Process:
    for time in _occasions(world.plan, world.seed, "shocks", plan.shock):
        yield clock.at(time, Phase.SHOCKS, rank)
        world.operator.shock(time, plan.groups, plan.shock.name, plan.change)


def _share_errors(world: World) -> None:
    """They go on the tape, as the first news that each group has."""
    for index, group in enumerate(world.plan.groups):
        if size := group.spec.shared_error:
            random = stream(world.seed, "agents", group.whole, "shared_error")
            (error,) = draw_errors(size, 1, len(world.plan.outcomes), random)
            traders, journal = world.traders, world.operator.journal
            tell_groups(traders, journal, 0.0, np.array([index]), error, about="shared error")


def _reader(world: World) -> TapeReader:
    plan, traits = world.plan, [group.spec.traits for group in world.plan.groups]
    known = world.operator, world.traders, world.population.log_prior, traits
    if not any(suspicions := [group.spec.suspects for group in plan.groups]):
        return TapeReader(*known)
    targets = []
    for group in plan.groups:
        if group.target is not None:
            band_of = plan.listings[group.markets[0]].band_of
            targets.append(np.where(band_of == group.target, 1, -1) * (band_of != CALLED_OFF))
    return WaryReader(*known, suspicions, np.unique(targets, axis=0))


class Newsroom:
    """Draws signals from the outcome and delivers them."""

    def __init__(self, world: World, outcome: int | None) -> None:
        self._world, self._outcome = world, outcome
        self._joints: dict[tuple[str, ...], tuple[Joint, list[int]]] = {}
        self._seen: dict[tuple[Joint, int], Seen] = defaultdict(dict)  # By law and listener.
        self._streams: dict[tuple[str, ...], np.random.Generator] = {}
        self._fixed = {each.signal.name: each.value for each in world.plan.signals}
        self._polls = {
            each.signal.name: Poll(each, world.seed)
            for each in world.plan.signals
            if each.signal.leans
        }
        _share_errors(world)
        outcomes = len(world.plan.outcomes)
        self.log_likelihood = np.zeros(outcomes)  # Of everything drawn, taken at face value.
        self.inboxes = {
            index: Inbox({}, np.zeros((group.members, outcomes)))
            for index, group in enumerate(world.plan.groups)
            if group.spec.traits.reads_tape
        }
        self.reader = _reader(world) if self.inboxes else None
        sells = any(each.signal.cost for each in world.plan.signals)
        self.vendor = Vendor(world, self.reader, self.inboxes) if sells else None

    def evidence(self) -> Vector:
        """The true log likelihood of everything drawn."""
        return sum((poll.correction() for poll in self._polls.values()), self.log_likelihood)

    def publish(self, clock: Clock, rank: int, plan: SignalPlan) -> Process:
        signal, journal = plan.signal, self._world.operator.journal
        by_value = log_chance(plan.law).T
        for time in _occasions(self._world.plan, self._world.seed, "signals", signal):
            yield clock.at(time, Phase.SIGNALS, rank)
            said = ""
            if signal.cost:
                self._offer(plan, by_value)
            elif signal.private:
                for group in plan.groups.tolist():
                    self.send_private_signal(time, plan, by_value, group)
            elif plan.joint:
                said = signal.values[self._reveal(time, plan)]
            else:
                said = signal.values[self._announce(time, plan, by_value)]
            journal.append("signals", time=time, signal=signal.name, value=said)

    def _values(self, plan: SignalPlan, count: int, *names: str) -> Indices:
        if plan.value is not None:
            return np.full(count, plan.value)
        names = ("signals", plan.signal.name, *names)
        if names not in self._streams:
            self._streams[names] = stream(self._world.seed, *names)
        if (poll := self._polls.get(plan.signal.name)) and self._outcome is not None:
            return poll.draw(self._outcome, count, self._streams[names])
        return draw_values(plan.law[self._outcome], count, self._streams[names])

    def _offer(self, plan: SignalPlan, by_value: Matrix) -> None:
        """It is drawn whether or not anybody buys it, so its cost changes no other draw."""
        assert self.vendor is not None
        groups, private = self._world.plan.groups, plan.signal.private
        draw = None if has_one_hearer(plan, groups) else Joint(plan.law)
        drawn = [] if private else [self._values(plan, 1)]
        for index in plan.groups.tolist():
            group = groups[index]
            if private:
                drawn.append(self._values(plan, group.members, "to", group.name))
            self.vendor.offer(index, Offer(plan, draw, np.broadcast_to(drawn[-1], group.members)))
        for values in drawn:
            self.log_likelihood += np.bincount(values, minlength=len(by_value)) @ by_value

    def send_private_signal(
        self, time: float, plan: SignalPlan, by_value: Matrix, index: int
    ) -> None:
        """A draw of its own for each member of a group."""
        world, group = self._world, self._world.plan.groups[index]
        values = self._values(plan, group.members, "to", group.name)
        self.log_likelihood += np.bincount(values, minlength=len(by_value)) @ by_value
        accounts = group.account_numbers()
        changes = by_value.take(values.repeat(group.accounts_each), axis=0)
        journal, name = world.operator.journal, plan.signal.name
        tell_members(world.traders, journal, time, index, accounts, changes, about=name)
        if self.reader is not None:
            self.reader.expect_private(index, by_value)
        if index in self.inboxes:
            self.inboxes[index].if_opposite += by_value[-1 - values] - changes

    def _announce(self, time: float, plan: SignalPlan, by_value: Matrix) -> int:
        """One draw that all its receivers hear."""
        value = int(self._values(plan, 1)[0])
        self.log_likelihood += by_value[value]
        self._tell(time, plan, plan.groups, by_value[value])
        if self.reader is not None and plan.public:
            self.reader.public_news += by_value[value]
        elif self.reader is not None:
            draw = self.reader.expect_shared(plan.groups, by_value)
            for index in self.inboxes.keys() & plan.groups.tolist():
                if draw is None:
                    self.inboxes[index].if_opposite += by_value[-1 - value] - by_value[value]
                else:
                    self.inboxes[index].joints[draw] = {0: value}
        return value

    def _reveal(self, time: float, plan: SignalPlan) -> int:
        """A signal of a joint law. What it adds depends on which others its receiver has had."""
        if plan.joint not in self._joints:
            self._joints[plan.joint] = Joint(plan.law), self._joint_values(plan)
        (joint, values), axis = self._joints[plan.joint], plan.joint.index(plan.signal.name)
        self.log_likelihood += self._hear(joint, EVERYTHING, axis, values[axis])
        for index in plan.groups.tolist():
            self._tell(time, plan, np.array([index]), self._hear(joint, index, axis, values[axis]))
            if self.reader is not None:
                self.reader.expect_joint(index, joint, axis)
            if index in self.inboxes:
                self.inboxes[index].joints[joint] = self._seen[joint, index]
        return values[axis]

    def _hear(self, joint: Joint, listener: int, axis: int, value: int) -> Vector:
        seen = self._seen[joint, listener]
        before = log_likelihood(joint.law, seen) if seen else 0.0
        seen[axis] = value
        return log_likelihood(joint.law, seen) - before

    def _joint_values(self, plan: SignalPlan) -> list[int]:
        """All the signals of a joint law at once, given the outcome and any that are fixed."""
        fixed = self._fixed
        picks = [slice(None) if fixed[name] is None else fixed[name] for name in plan.joint]
        chances = np.zeros(plan.law.shape[1:])
        chances[*picks] = np.maximum(plan.law[self._outcome][*picks], 1e-300)
        flat = draw_values(chances.ravel(), 1, stream(self._world.seed, "joint", *plan.joint))[0]
        return [int(value) for value in np.unravel_index(flat, chances.shape)]

    def _tell(self, time: float, plan: SignalPlan, groups: Indices, change: Vector) -> None:
        traders, journal = self._world.traders, self._world.operator.journal
        if len(groups):
            tell_groups(traders, journal, time, groups, change, about=plan.signal.name)
