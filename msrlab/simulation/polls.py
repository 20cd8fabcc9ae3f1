"""A signal whose draws all lean the same way, as polls do. Its receivers do not allow for that.

A lean of e multiplies the odds of the first value against the last by exp(e), and those between
in proportion.
"""

import numpy as np

from msrlab.agents.signals import draw_values, log_chance
from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Indices, Vector
from msrlab.scenario.news import SignalPlan

# The normal law on a grid, so that the law of the outcome given the draws is an exact sum.
NODES = np.linspace(-6, 6, 1201)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


class Poll:
    def __init__(self, plan: SignalPlan, seed: int) -> None:
        signal, self._law = plan.signal, plan.law
        self._slopes = np.linspace(0.5, -0.5, len(signal.values))
        self._leans = signal.bias + signal.shared_error * NODES
        random = stream(seed, "signals", signal.name, "shared_error")
        self._tilt = np.exp(self._slopes * self._leans[draw_values(WEIGHTS, 1, random)[0]])
        self._counts = np.zeros(len(signal.values))

    def draw(self, outcome: int, count: int, random: np.random.Generator) -> Indices:
        values = draw_values(self._law[outcome] * self._tilt, count, random)
        self._counts += np.bincount(values, minlength=len(self._counts))
        return values

    def correction(self) -> Vector:
        """What knowing the lean's law, though not the lean, adds to the draws' log likelihood."""
        totals = np.exp(log_chance(self._law)) @ np.exp(np.outer(self._slopes, self._leans))
        by_lean = self._counts @ self._slopes * self._leans - self._counts.sum() * np.log(totals)
        return np.asarray(np.logaddexp.reduce(by_lean + np.log(WEIGHTS), axis=1))
