"""A record: who forecast what, and what happened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix
from msrlab.exchange.errors import InputError, suggest
from msrlab.records.outcomes import OutcomeSets
from msrlab.records.questions import Questions
from msrlab.tables.labels import places_of

# Forecasts are worked on this many at a time, which keeps them in the processor's cache.
BATCH = 30_000


class Forecasts(NamedTuple):
    """One entry for each forecast, so that a sparse panel costs no more than it holds."""

    who: Indices
    question: Indices
    row: Indices
    """Where it stands in the table; -1 for a pool's."""
    chances: Matrix
    """A row for each forecast. Columns are contiguous, since work runs outcome by outcome."""

    @property
    def is_column(self) -> bool:
        """Whether `who` is one number repeated, as for a column of a wide table."""
        return self.who.strides == (0,)

    def take(self, chosen: Flags | Indices | slice) -> "Forecasts":
        chances = self.chances.T[:, chosen].T
        return Forecasts(self.who[chosen], self.question[chosen], self.row[chosen], chances)

    def keep(self, wanted: Flags) -> "Forecasts":
        return self if wanted.all() else self.take(np.flatnonzero(wanted))


class Dropped(NamedTuple):
    """What the table holds and the scores leave out."""

    unsettled: Indices
    """The questions with forecasts and no result."""
    late: int
    """Forecasts dated after their result."""
    marked: int
    """Cells that hold a mark for no forecast."""
    replaced: int
    """Rows, or cells of a wide table, that a later revision replaced."""
    revised_by: str | None


@dataclass(frozen=True)
class Record:
    sets: OutcomeSets
    forecasters: list[str]
    questions: Questions
    parts: list[Forecasts]
    """Every forecast of a question with a result. One forecaster's are all in one part."""
    left_out: dict[str, str]
    """The columns or names that are not scored, and why."""
    dropped: Dropped
    notes: list[str]
    """How the table was read, where a user could have meant otherwise."""

    @property
    def outcomes(self) -> list[str]:
        return self.sets.names

    @property
    def name(self) -> str:
        return self.questions.sheet.name

    @cached_property
    def answers(self) -> Indices:
        """How many forecasts each question has."""
        counts = np.zeros(len(self.questions), np.int64)
        for part in self.parts:
            np.add.at(counts, part.question, 1)
        return counts

    def most_by_one(self) -> int:
        """How many questions the busiest forecaster answered."""
        return max(
            len(part.who) if part.is_column else int(np.bincount(part.who).max(initial=0))
            for part in self.parts
        )

    def batches(self) -> Iterator[Forecasts]:
        for part in self.parts:
            for start in range(0, len(part.who), BATCH):
                yield part.take(slice(start, start + BATCH))

    def series(self, name: str) -> Forecasts:
        """One forecaster's forecasts, in order of time."""
        who = place_of(name, self.forecasters, self.name)
        part = next(part for part in self.parts if (part.who == who).any())
        own = part.keep(part.who == who)
        return own.take(self.questions.in_order(own.question))


def place_of(name: str, names: Sequence[str], file: str) -> int:
    if (place := int(places_of([name], names)[0])) < 0:
        raise InputError(f"{file} has no forecasts by {name!r}. {suggest(name, names)}")
    return place
