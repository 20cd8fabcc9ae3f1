"""A run that the caller moves forward."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from msrlab.exchange.errors import InputError
from msrlab.runs import Run, plan_run
from msrlab.runs.simulate import set_up
from msrlab.scenario.event import position_of
from msrlab.scenario.plan import Plan
from msrlab.scenario.problems import at_key
from msrlab.scenario.source import Given, Source
from msrlab.simulation.pausing import Arrival

if TYPE_CHECKING:
    from msrlab.runs.gym import Environment, Reward


class LiveRun:
    """However often it pauses, it ends with the tape that `msrlab.run` gives."""

    def __init__(self, plan: Plan) -> None:
        if not plan.has_event:
            raise InputError(f"{plan.source.name}: has no event, so nothing to pause: run it")
        self._plan, self._simulation = plan, set_up(plan, plan.scenario.seed)
        self._interrupted = False

    def __repr__(self) -> str:
        return f"<LiveRun of {self._plan.source.name} at time {self.time:g}>"

    @property
    def time(self) -> float:
        return self._simulation.world.time

    def advance(self, time: float) -> None:
        """Go on through every event up to and including `time`."""
        if not (isinstance(time, Real) and self.time <= time <= self._plan.duration):
            raise InputError(
                f"cannot advance to time {time!r}: "
                f"give one from {self.time:g} to {self._plan.duration:g}"
            )
        with self._moving():
            self._simulation.advance(float(time))

    def next_arrival(self, agent: str, member: int | None = None) -> Arrival | None:
        """Go on until this member of `agent`, or any, is about to act; or to the end, with None."""
        with at_key("agent"):
            index = position_of(agent, [group.name for group in self._plan.groups], "agent")
        if (seat := self._plan.scenario.seat) and seat.agent == agent:
            raise InputError(f"{agent} takes orders from [seat], and has no pause: use `advance`")
        members = self._plan.groups[index].members
        if member is not None and not (isinstance(member, Integral) and 0 <= member < members):
            raise InputError(f"{agent} has no member {member!r}: give one from 0 to {members - 1}")
        with self._moving():
            return self._simulation.next_arrival(index, member)

    def so_far(self) -> Run:
        """The run as it stands. It stays so when this one goes on."""
        world = self._simulation.world
        tape = world.tape._replace(journal=world.tape.journal.between(-math.inf, world.time))
        made = Run(world.plan, world.seed, world.population, tape, world.time)
        made.whole = self._simulation.finished
        return made

    def finish(self) -> Run:
        with self._moving():
            return Run.of(self._simulation.run())

    @contextmanager
    def _moving(self) -> Iterator[None]:
        """An error ends the process that it struck, and the rest would go on without it."""
        if self._interrupted:
            raise InputError("this run was interrupted, and cannot go on: start it again")
        self._interrupted = True
        yield
        self._interrupted = False


def start(
    path: Given, seed: int | None = None, overrides: Mapping[str, Any] | None = None
) -> LiveRun:
    """Like `msrlab.run`, but paused before the first event."""
    return LiveRun(plan_run(Source.open(path), seed, overrides))


def environment(
    path: Given,
    agent: str,
    *,
    member: int = 0,
    size: float | None = None,
    reward: "Reward" = "gain",
    overrides: Mapping[str, Any] | None = None,
) -> "Environment":
    """A Gymnasium environment in which the caller is one member of `agent`."""
    if find_spec("gymnasium") is None:
        raise InputError("msrlab.environment needs Gymnasium: pip install 'msrlab[gym]'")
    from msrlab.runs.gym import Environment

    return Environment(Source.open(path).changed(overrides), agent, member, size, reward)
