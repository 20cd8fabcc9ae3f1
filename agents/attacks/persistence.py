"""How much of a push a manipulator expects to be left, once other traders have answered it."""

from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Vector


class Responders(NamedTuple):
    """The traders who would trade against a push, as spells in which they arrive.

    One of tolerance τ leaves the share b / (b + τ) of a push, and all of them together never
    leave less than b / (b + Σ τ). Their limits are not foreseen.
    """

    start: Vector
    end: Vector  # A visit at a set time is a spell of no length.
    decay: Vector  # How far the logarithm of what is left falls over the whole spell.
    least: float

    def left(self, pushed: float, times: Vector) -> Vector:
        """The share of a push made at the time `pushed` that is left at each of `times`."""
        length, times = self.end - self.start, times[:, None]
        overlap = np.minimum(times, self.end) - np.maximum(pushed, self.start)
        visited = ((pushed <= self.start) & (self.start <= times)).astype(float)
        share = np.divide(np.maximum(overlap, 0), length, out=visited, where=length > 0)
        return np.asarray(np.maximum(self.least, np.exp(-share @ self.decay)))


class FixingRule(NamedTuple):
    """The fixing as announced. Nobody knows when a random one will come."""

    opens: float  # When the quote starts to count. For the last quote, that is at `fixes`.
    fixes: float
    averaged: bool

    def share_to_come(self, time: float) -> float:
        """How much of the fixing is still open, given that the market has not fixed."""
        if not self.averaged or time <= self.opens:
            return 1.0
        return (self.fixes - time) / (self.fixes - self.opens)

    def moments(self, time: float) -> Vector:
        """Evenly spread times at which the quote will still count."""
        start = max(time, self.opens)
        return start + (self.fixes - start) * _MIDPOINTS


_MIDPOINTS = (np.arange(32) + 0.5) / 32
