"""Signals as those who did not receive them see them: the values that are still possible."""

from typing import Protocol, TypeAlias

import numpy as np

from msrlab.agents.signals import Seen, log_chance, log_likelihood
from msrlab.exchange.arrays import Flags, Matrix, Vector

# An account whose signals could add up in more ways than this is not read.
MOST_GUESSES = 1024

Heard: TypeAlias = dict["Joint", Seen]  # What somebody knows at first hand.


class Secret(Protocol):
    evidence: Vector  # ln P(what the tape has shown of it | outcome), plus any constant.

    def guesses(self, group: int, reads_tape: bool) -> Matrix | None:
        """What it may add to a holder's log belief, one row for each guess; None if too many.

        For a holder that reads the tape, this is on top of `evidence`.
        """

    def narrow(self, group: int, fitting: Flags) -> None:
        """Keep only these of the guesses."""

    def forget(self, group: int) -> None:
        """Withdraw what was read from a holder in `group`."""


class Tally:
    """The independent signals that one audience has had. Only their total matters."""

    def __init__(self, signals: list[Matrix], outcomes: int) -> None:
        self._signals = signals  # The log likelihoods of each, by value. The list keeps growing.
        self._counted = 0
        self._totals: Matrix | None = np.zeros((1, outcomes))  # ln P(total | outcome).
        self.evidence = np.zeros(outcomes)

    def guesses(self, group: int, reads_tape: bool) -> Matrix | None:
        while self._totals is not None and self._counted < len(self._signals):
            self._totals = _add_signal(self._totals, self._signals[self._counted])
            self._counted += 1
        return self._totals if self._totals is None else self._totals - reads_tape * self.evidence

    def narrow(self, group: int, fitting: Flags) -> None:
        assert self._totals is not None
        self._totals = self._totals[fitting]
        self.evidence = np.logaddexp.reduce(self._totals, axis=0)

    def forget(self, group: int) -> None:
        self._totals, self.evidence = None, np.zeros_like(self.evidence)


def _add_signal(totals: Matrix, by_value: Matrix) -> Matrix | None:
    """Totals that lead to the same belief merge, so n like coins make n + 1 of them, not 2^n."""
    sums = (totals[:, None] + by_value).reshape(-1, totals.shape[1])
    if len(totals) > 1:
        odds = (sums - sums[:, :1]).round(8)
        order = np.lexsort(odds.T)
        starts = np.flatnonzero(np.diff(odds[order], axis=0, prepend=np.inf).any(axis=1))
        sums = np.logaddexp.reduceat(sums[order], starts, axis=0)
    return sums if len(sums) <= MOST_GUESSES else None


class Joint:
    """The signals of one joint law, or a single draw that is kept apart."""

    def __init__(self, law: Matrix) -> None:
        self.law = law
        self.heard: dict[int, set[int]] = {}  # By group: which of the signals it has had.
        self._possible: Flags = np.asarray(law.any(axis=0))
        self.evidence = np.zeros(len(law))

    def guesses(self, group: int, reads_tape: bool) -> Matrix | None:
        table = self.law * self._possible if reads_tape else self.law
        chances = table.sum(axis=tuple(axis + 1 for axis in self._unheard(group)), keepdims=True)
        return log_chance(chances[:, self._open_to(group)].T) - reads_tape * self.evidence

    def narrow(self, group: int, fitting: Flags) -> None:
        kept = self._open_to(group)
        kept[kept.copy()] = fitting
        self._keep(self._possible & kept)

    def forget(self, group: int) -> None:
        self._keep(self._apart_from(group))

    def added_to(self, group: int, seen: Seen) -> Vector:
        """What the tape adds for a holder. What it has seen overrides what the tape suggests."""
        own = tuple(seen.get(axis, slice(None)) for axis in range(self._possible.ndim))
        possible = self._possible if self._possible[own].any() else self._apart_from(group)
        return log_likelihood(self.law * possible, seen) - log_likelihood(self.law, seen)

    def open_chances(self) -> Matrix:
        """The law, given what the tape has shown."""
        table = np.exp(log_chance(self.law)) * self._possible
        return np.asarray(table / table.sum(axis=tuple(range(1, table.ndim)), keepdims=True))

    def _unheard(self, group: int) -> tuple[int, ...]:
        return tuple(axis for axis in range(self._possible.ndim) if axis not in self.heard[group])

    def _open_to(self, group: int) -> Flags:
        return np.asarray(self._possible.any(axis=self._unheard(group), keepdims=True))

    def _apart_from(self, group: int) -> Flags:
        others = self._possible.any(axis=tuple(self.heard[group]), keepdims=True)
        return np.broadcast_to(others, self._possible.shape)

    def _keep(self, possible: Flags) -> None:
        self._possible, self.evidence = possible, log_likelihood(self.law * possible, {})
