"""What lets a simulation stop before one member of the crowd, which is served many at a time."""

import math
from typing import NamedTuple

import numpy as np

from msrlab.agents.crowd.arrivals import Arrivals, draw_ahead, empty_queue
from msrlab.agents.crowd.server import CHUNK, Crowd
from msrlab.exchange.arrays import Indices, Vector
from msrlab.simulation.seat import Player


class Arrival(NamedTuple):
    """A member of an agent that has come, and is about to act."""

    time: float
    agent: str
    member: int


class PausableCrowd(Crowd):
    """Told to hold, it keeps the next accounts that come together waiting until `release`."""

    holds = False
    waiting: Indices = np.arange(0)
    player: Player | None = None  # It comes in place of its account.

    def serve_now(self, time: float, accounts: Indices, random: np.random.Generator | None) -> None:
        if self.holds:
            self.holds, self.waiting, self._visit = False, accounts, (time, random)
        elif self.player is not None and self.player.account in accounts:
            self._serve_around(self.player, time, accounts, random)
        else:
            super().serve_now(time, accounts, random)

    def _serve_around(
        self, player: Player, time: float, accounts: Indices, random: np.random.Generator | None
    ) -> None:
        self.waiting, self._visit = accounts, (time, random)
        self.release(player.account - int(accounts[0]))
        self.waiting = self.waiting[1:]
        if random:
            random.bit_generator.random_raw()  # Its own draw, so that the rest keep theirs.
        player.arrive(time)
        if not player.waiting:
            self.release(len(self.waiting))

    def skip(self) -> None:
        """Drop the Poisson arrival that is next."""
        span = self._queue.span
        span[0] = following = span.item(0) + 1
        self._next = self._queue.time.item(following) if following < span.item(1) else math.nan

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
