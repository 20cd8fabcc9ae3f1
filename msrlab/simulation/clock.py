"""SimPy's clock, with exact times and a stated order for ties."""

import heapq
from collections.abc import Generator, Iterator, Sequence
from enum import IntEnum
from typing import Any, TypeAlias

import simpy

from msrlab.agents.streams import stream

Process: TypeAlias = Generator[simpy.Event, Any, None]

RANKS = 2**32
CHUNK = 64


class Phase(IntEnum):
    """Events at one time run in this order, and within a phase in file order."""

    RULES = 2  # SimPy's own events have the priorities 0 and 1.
    SHOCKS = 3
    SIGNALS = 4
    CONTRACTS = 5
    ARRIVALS = 6
    FIXING = 7
    UNWINDING = 8
    RESOLUTION = 9
    TAMPERING = 10
    DISPUTES = 11
    SETTLEMENT = 12


class Clock(simpy.Environment):
    def __init__(self) -> None:
        super().__init__()
        self.arrivals: dict[int, int] = {}  # By rank, how many have been scheduled.

    def at(self, time: float, phase: Phase, rank: int = 0) -> simpy.Event:
        """An event at exactly `time`. A timeout would miss it, since now + (time - now) rounds."""
        if not time >= self.now:
            raise ValueError(f"cannot wait for time {time} at time {self.now}")
        event = simpy.Event(self)
        event._ok, event._value = True, None
        if phase is Phase.ARRIVALS:
            self.arrivals[rank] = self.arrivals.get(rank, 0) + 1
        priority: Any = phase * RANKS + rank
        heapq.heappush(self._queue, (float(time), priority, next(self._eid), event))
        return event

    def next_rank(self) -> int:
        return self._queue[0][1] % RANKS

    def arrival_among(self, ranks: range) -> simpy.Event | None:
        """The next event, if it is an arrival with one of these ranks."""
        _, priority, _, event = self._queue[0]
        return event if priority - Phase.ARRIVALS * RANKS in ranks else None


def occasions(
    times: Sequence[float] | None, rate: float, span: tuple[float, float], seed: int, *names: str
) -> Iterator[float]:
    """The set `times` that fall within `span`, or else a Poisson process over it."""
    time, end = span
    if times is not None:
        yield from sorted(each for each in times if time <= each <= end)
    elif rate > 0:
        random = stream(seed, *names, "times")
        while True:
            for wait in random.standard_exponential(CHUNK).tolist():
                time += wait / rate
                if time > end:
                    return
                yield time
