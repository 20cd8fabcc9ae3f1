"""What a contract settles on: bands of outcomes, made known at once or in stages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from msrlab.exchange.arrays import Indices, Vector


class Step(NamedTuple):
    """One stage's question, given one answer to the stages before it."""

    stage: int
    bands: Indices
    """The bands that are still possible."""
    answer_of: Indices
    """This stage's answer in each of those bands."""

    def conditional(self, forecast: Vector) -> Vector:
        """The forecast of this stage's answer. One that ruled the question out is uniform."""
        weights = np.bincount(self.answer_of, forecast[self.bands]).astype(np.float64)
        if not weights.any():
            weights += 1.0
        weights /= weights.sum()
        return weights


@dataclass(frozen=True, eq=False)
class Observation:
    names: tuple[str, ...]
    band_of: Indices
    """The band of each outcome."""
    early: tuple[Indices, ...] = ()
    """For each stage before the result, a number for all that is known by then, by band."""

    @classmethod
    def in_stages(cls, *stages: "Observation") -> Self:
        """From what each stage makes known, the result's last.

        With early stages, a band is one possible sequence of answers. Where the result says
        what the earlier answers were, its own bands serve.
        """
        answers = np.column_stack([stage.band_of for stage in stages])
        paths, band_of = np.unique(answers, axis=0, return_inverse=True)
        labels = [list(stage.names) for stage in stages]
        names = [", ".join(labels[stage][i] for stage, i in enumerate(path)) for path in paths]
        if len(paths) == len(labels[-1]):
            paths, names = paths[paths[:, -1].argsort()], labels[-1]
            band_of = answers[:, -1].astype(np.intp)
        early = (
            np.unique(paths[:, :known], axis=0, return_inverse=True)[1]
            for known in range(1, len(stages))
        )
        return cls(tuple(names), band_of, tuple(early))

    @classmethod
    def of_outcomes(cls, names: Sequence[str]) -> Self:
        return cls(tuple(names), np.arange(len(names)))

    def splits(self, coarser: "Observation") -> bool:
        """Whether each of these bands lies within one of the other's."""
        return len(set(zip(self.band_of, coarser.band_of, strict=True))) == len(self.names)

    def total(self, by_outcome: Vector) -> Vector:
        """Probabilities of the outcomes, summed over each band."""
        return np.bincount(self.band_of, by_outcome).astype(np.float64)

    def log_total(self, logs: Vector) -> Vector:
        """`total` for probabilities held as logarithms."""
        totals = np.full(len(self.names), -np.inf)
        np.logaddexp.at(totals, self.band_of, logs)
        return totals

    def steps(self) -> Iterator[Step]:
        count = len(self.names)
        known: Indices = np.zeros(count, dtype=np.intp)
        for stage, learnt in enumerate((*self.early, np.arange(count))):
            for history in np.unique(known):
                bands = np.flatnonzero(known == history)
                yield Step(stage, bands, np.unique(learnt[bands], return_inverse=True)[1])
            known = learnt
