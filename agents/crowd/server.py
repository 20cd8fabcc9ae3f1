"""The Python side of the crowd: it keeps the queue full and the tape long enough."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from msrlab.agents.crowd.arrivals import Arrivals, Queue, draw_ahead, empty_queue
from msrlab.agents.crowd.burst import burst
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Indices
from msrlab.exchange.compiled.repeated import Repeated
from msrlab.exchange.operator import Operator

CHUNK = 16384  # Long enough to hide the calls, short enough to stay in the processor's cache.
SHORTEST_CHUNK = 2048  # A short queue is quicker to allocate, which tells in studies of small runs.


class Crowd:
    def __init__(
        self, operator: Operator, traders: Traders, arrivals: Arrivals, meetings: Any, expected: int
    ) -> None:
        self.operator, self.traders, self.meetings = operator, traders, meetings
        self._chunk = min(max(expected, SHORTEST_CHUNK), CHUNK)
        self._arrivals, self._queue = arrivals, empty_queue(self._chunk)
        self._rows_each = len(operator.listings) * operator.rows_per_order
        self._kernel = Repeated(burst)
        self._next = math.nan  # The time of the next arrival; NaN while the queue is empty.
        self._drawn_all = not len(arrivals.streams)

    def serve_until(self, until: float, progress: Callable[[float], None] | None = None) -> None:
        """Serve the Poisson arrivals that come before `until`."""
        while not self._next >= until:
            if math.isnan(self._next):
                if self._drawn_all:
                    return
                self._drawn_all = draw_ahead(self._arrivals, self._queue) < self._chunk
                if progress and not self._drawn_all:
                    progress(min(until, self._queue.time[0]))
                if self._queue.span[1] and self._queue.time[0] >= until:
                    self._next = float(self._queue.time[0])
                    return
            self._next = self._burst(self._queue, until)

    def serve_now(self, time: float, accounts: Indices, random: np.random.Generator | None) -> None:
        """Serve these accounts, one after another, at this instant."""
        count = len(accounts)
        draws = random.bit_generator.random_raw(count) if random else np.zeros(count, np.uint64)
        times = np.full(count, time, float)
        queue = Queue(np.array([0, count]), times, accounts.astype(np.int64), draws)
        while not math.isnan(self._burst(queue, math.inf)):
            pass

    def serve_unseen(self, time: float, account: int, draw: int) -> None:
        """One arrival, for a caller that will undo it. Nothing that watches bursts sees it."""
        draws = np.array([draw], np.uint64)
        queue = Queue(np.array([0, 1]), np.array([time], float), np.array([account]), draws)
        Crowd._burst(self, queue, math.inf)

    def _burst(self, queue: Queue, until: float) -> float:
        self.operator.make_room(self._rows_each, deals=0 if self.meetings is None else CHUNK)
        state = self.traders, self.operator.exchange, self.meetings
        following: float = self._kernel.call((*state, queue, float(until), self._rows_each))
        return following
