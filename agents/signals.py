"""Signals about the outcome, and what Bayes' rule makes of them."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.tape.journal import Journal

# A signal that rules an outcome out would leave a belief with a zero, and the pools undefined.
LEAST_LIKELIHOOD = 1e-12
WHOLE_GROUP = -1  # In the `account` column of a belief change that every member shares.

# For each signal of a draw that somebody knows about: which of its values remain possible.
Knowledge: TypeAlias = dict[int, Flags]


@dataclass(eq=False)
class Draw:
    """One draw from a law of one or more signals. The values drawn are not kept here."""

    law: Matrix  # P(values | outcome): the outcome's axis, then one for each signal.
    heard: dict[int, Knowledge] = field(default_factory=dict)  # By group.

    def log_likelihood(self, knowledge: Knowledge) -> Vector:
        table = self.law
        for axis, possible in knowledge.items():
            table = table.compress(possible, axis=axis + 1)
        chance: Vector = table.reshape(len(table), -1).sum(axis=1)
        return np.log(np.maximum(chance, LEAST_LIKELIHOOD))

    def exactly(self, axis: int, value: int) -> Knowledge:
        return {axis: np.arange(self.law.shape[axis + 1]) == value}


def tell_group(
    traders: Traders, journal: Journal, time: float, group: int, change: Vector, *, about: str
) -> None:
    """Every member learns the same: one row on the tape, however many they are."""
    traders.news[group] += change
    journal.append(
        "beliefs", time=time, group=group, account=WHOLE_GROUP, about=about, change=change[None]
    )


def tell_members(
    traders: Traders,
    journal: Journal,
    time: float,
    group: int,
    accounts: Indices,
    changes: Matrix,
    *,
    about: str,
) -> None:
    traders.log_belief[accounts] += changes
    journal.append("beliefs", time=time, group=group, account=accounts, about=about, change=changes)


def draw_values(likelihood: Vector, count: int, random: np.random.Generator) -> Indices:
    """`count` independent values, given their chances in the true outcome."""
    cumulative = np.cumsum(likelihood)
    draws = random.random(count) * cumulative[-1]
    return np.asarray(np.searchsorted(cumulative, draws, side="right"))
