"""What lets a simulation stop before one member of the crowd, which is served many at a time."""

from typing import NamedTuple

import numpy as np

from msrlab.agents.crowd.arrivals import Arrivals, draw_ahead, empty_queue
from msrlab.agents.crowd.server import CHUNK, Crowd
from msrlab.exchange.arrays import Indices, Vector


class Arrival(NamedTuple):
    """A member of an agent that has come, and is about to act."""

    time: float
    agent: str
    member: int


class PausableCrowd(Crowd):
    """Told to hold, it keeps the next accounts that come together waiting until `release`."""

    holds = False
    waiting: Indices = np.arange(0)

    def serve_now(self, time: float, accounts: Indices, random: np.random.Generator | None) -> None:
        if self.holds:
            self.holds, self.waiting, self._visit = False, accounts, (time, random)
        else:
            super().serve_now(time, accounts, random)

    def release(self, count: int) -> None:
        if count:
            (time, random), served = self._visit, self.waiting[:count]
            self.waiting = self.waiting[count:]
            super().serve_now(time, served, random)


def foreseen(arrivals: Arrivals) -> tuple[Vector, Indices]:
    """The time and account of every Poisson arrival to come. Nothing in a run changes them."""
    queue, times, accounts = empty_queue(CHUNK), [np.zeros(0)], [np.zeros(0, np.int64)]
    while count := draw_ahead(arrivals, queue):
        times.append(queue.time[:count].copy())
        accounts.append(queue.account[:count].astype(np.int64))
    return np.concatenate(times), np.concatenate(accounts)
