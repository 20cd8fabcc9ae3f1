"""Each question's own outcomes.

A forecast has a slot for each outcome of its question, so a thousand races between two people
take two slots, and no race counts the others' names as stated zeros.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa

from msrlab.exchange.arrays import Indices
from msrlab.exchange.errors import InputError

MOST_CHANCES = 100_000_000  # Forecasts x the outcomes of the widest question.


@dataclass(frozen=True)
class OutcomeSets:
    names: list[str]
    sets: Indices
    """A row for each distinct set of outcomes: their places in `names`, and then -1."""
    of_question: Indices

    @classmethod
    def shared(cls, names: Sequence[str], questions: int) -> "OutcomeSets":
        return cls(list(names), np.arange(len(names))[None], np.broadcast_to(0, questions))

    @property
    def is_shared(self) -> bool:
        return len(self.sets) == 1

    @property
    def width(self) -> int:
        return int(self.sets.shape[1])

    @cached_property
    def set_sizes(self) -> Indices:
        return np.asarray((self.sets >= 0).sum(axis=1))

    def sizes(self, questions: Indices) -> Indices:
        if self.is_shared:
            return np.broadcast_to(self.width, len(questions))
        return self.set_sizes[self.of_question[questions]]

    def names_in(self, question: int) -> list[str]:
        return [self.names[place] for place in self.sets[self.of_question[question]] if place >= 0]

    def slots(self, questions: Indices, places: Indices) -> Indices:
        """The slot of each place in `names` in its question; -1 where the question lacks it."""
        if self.is_shared:
            return places
        count = len(self.names)
        sets, slots = np.nonzero(self.sets >= 0)
        known, wanted = sets * count + self.sets[sets, slots], self.of_question[questions] * count
        found = np.searchsorted(known, wanted + places).clip(max=len(known) - 1)
        return np.where(known[found] == wanted + places, slots[found], -1)


def named_pairs(questions: Sequence[Indices], labels: Sequence[Indices], count: int) -> Indices:
    """question x `count` + label, once for each pair, in order."""
    parts = [own * count + named for own, named in zip(questions, labels, strict=True)]
    return np.sort(pa.chunked_array(parts, pa.int64()).unique().to_numpy())


def outcome_sets(
    pairs: Indices, names: Sequence[str], questions: int, forecasts: int, file: str
) -> tuple[OutcomeSets, Indices]:
    """The sets that `named_pairs` make, and the new place of each of `names`."""
    question, label = np.divmod(pairs, len(names))
    named = np.bincount(label, minlength=len(names)) > 0
    places, kept = np.cumsum(named) - 1, list(compress(names, named))
    sizes = np.bincount(question, minlength=questions)
    if forecasts * sizes.max() > MOST_CHANCES:
        raise InputError(
            f"{file}: {forecasts:,} forecasts x {sizes.max():,} outcomes is past the limit of "
            f"{MOST_CHANCES:,}. Check --outcome, or split the table."
        )
    asked = np.flatnonzero(sizes)
    if sizes[asked].min() == len(kept):
        return OutcomeSets.shared(kept, questions), places
    table = np.full((len(asked), sizes.max()), -1)
    table[np.arange(table.shape[1]) < sizes[asked, None]] = places[label]
    of_question = np.zeros(questions, np.int64)
    sets, of_question[asked] = np.unique(table, axis=0, return_inverse=True)
    return OutcomeSets(kept, sets, of_question), places
