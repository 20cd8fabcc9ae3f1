"""Signals about the outcome, and what Bayes' rule makes of them."""

from typing import TypeAlias

import numpy as np

from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.tape.journal import Journal

# A signal that rules an outcome out would leave a belief with a zero, and the pools undefined.
LEAST_LIKELIHOOD = 1e-12
WHOLE_GROUP = -1  # In the `account` column of a belief change that every member shares.

# The values that somebody has seen of a joint law's signals, by their place in the law.
Seen: TypeAlias = dict[int, int]


def log_chance(chance: Matrix) -> Matrix:
    return np.log(np.maximum(chance, LEAST_LIKELIHOOD))


def log_likelihood(law: Matrix, seen: Seen) -> Vector:
    """ln P(seen | outcome). `law` has the outcome's axis, and then one for each signal."""
    table = law[:, *(seen.get(axis, slice(None)) for axis in range(law.ndim - 1))]
    return log_chance(table.reshape(len(law), -1).sum(axis=1))


def tell_groups(
    traders: Traders, journal: Journal, time: float, groups: Indices, change: Vector, *, about: str
) -> None:
    """Every member learns the same: one row on the tape for each group, however large."""
    traders.news[groups] += change
    changes = change[None].repeat(len(groups), axis=0)
    journal.append(
        "beliefs", time=time, group=groups, account=WHOLE_GROUP, about=about, change=changes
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
    cumulative = likelihood.cumsum()
    return np.asarray(cumulative.searchsorted(random.random(count) * cumulative[-1], side="right"))
