"""The `[event]` table, and vectors over its outcomes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from pydantic import Field, Tag

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.errors import suggest
from msrlab.scenario.counts import Law, PerUnit, Range
from msrlab.scenario.draws import Chances
from msrlab.scenario.fields import (
    Fraction,
    Name,
    NonNegative,
    Number,
    Table,
    is_by_question,
    one_of,
)

# Wide enough for floating point and for thirds typed to seven digits, too narrow for a typo.
SUM_TOLERANCE = 1e-6

Item = TypeVar("Item")
OutcomeList: TypeAlias = Annotated[
    Annotated[list[Name], Tag("(list)")] | Annotated[Range, Tag("(table)")],
    one_of('a list such as ["yes", "no"], or a range such as { from = 0, to = 100 }'),
]


class Decision(Table):
    """How the fixings of the markets that are `given` a question choose its outcome."""

    favours: Name
    """The outcome or band whose fixings are compared."""
    lottery: Fraction = 0.0
    """With 0 the highest wins. Otherwise each option's chance goes as exp(fixing / lottery)."""


class Question(Table):
    """One of several that make up the event."""

    name: Name
    outcomes: OutcomeList
    """Their names, or a range of whole numbers."""
    resolves: NonNegative | None = None
    """When everybody learns its result and its markets settle; at the end by default."""
    decision: Decision | None = None
    """Lets the markets choose its outcome."""


class Event(Table):
    """What the markets trade on."""

    outcomes: OutcomeList | None = None
    """Their names, or a range of whole numbers."""
    questions: Annotated[list[Question], Field(min_length=1, max_length=20)] | None = None
    """In place of `outcomes`, which are then all combinations, the last changing fastest."""
    truth: Chances | None = None
    """The law that the outcome is drawn from."""
    outcome: (
        Annotated[
            Annotated[Name, Tag("(number)")] | Annotated[dict[str, Name], Tag("(table)")],
            one_of("an outcome's name, or a table of question = outcome"),
        ]
        | None
    ) = None
    """Fixes the outcome. With neither this nor `truth`, the run ends unsettled."""
    tails: Annotated[list[Number], Field(max_length=100)] | None = None
    """For a count: report the chance of reaching each of these."""


class Asked(NamedTuple):
    """A question, resolved against the event."""

    name: str
    outcomes: "Outcomes"
    answer: Indices  # Which of its outcomes each of the event's is.
    resolves: float | None


@dataclass(frozen=True)
class Outcomes:
    """The outcomes of an event, or the bands of a market."""

    names: tuple[str, ...]
    values: Vector | None = None  # Where they are numbers.
    questions: tuple[Asked, ...] = ()  # Where they are combinations.

    @classmethod
    def of(cls, given: OutcomeList) -> "Outcomes":
        if isinstance(given, Range):
            return cls(tuple(given.names()), given.values())
        if len(given) < 2:
            raise ValueError('an event needs two outcomes or more, such as ["yes", "no"]')
        require_distinct(given)
        counts = all(name.removeprefix("-").isdecimal() and len(name) < 16 for name in given)
        return cls(tuple(given), np.array(given, float) if counts else None)

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        return position_of(name, self.names, "outcome")

    def question(self, name: str) -> Asked:
        if not self.questions:
            raise ValueError(f"there is no question {name!r}: the event has no [[event.questions]]")
        return self.questions[position_of(name, [each.name for each in self.questions], "question")]

    def where(self, answers: Mapping[str, str]) -> Flags:
        """The outcomes in which these questions have these answers."""
        matches = np.ones(len(self), bool)
        for name, answer in answers.items():
            question = self.question(name)
            matches &= question.answer == question.outcomes.index(answer)
        return matches

    def on_first(self, amount: float) -> dict[str, Any]:
        """`amount` on the first outcome, or on the first of each question."""
        if not self.questions:
            return {self.names[0]: amount}
        return {asked.name: asked.outcomes.on_first(amount) for asked in self.questions}

    def numbers(self) -> Vector:
        if self.values is None:
            raise ValueError("needs outcomes that are numbers, such as { from = 0, to = 100 }")
        return self.values

    def in_order(
        self, given: Sequence[Item] | Mapping[str, Item], default: Item | None = None
    ) -> list[Item]:
        """One item for each outcome, from a list in order or a table by name."""
        if not isinstance(given, Mapping):
            if len(given) != len(self):
                raise ValueError(
                    f"has {len(given)} entries: give {len(self)}, for {self._listed()}"
                )
            return list(given)
        for name in sorted(given.keys() - set(self.names)):
            self.index(name)
        items = [given.get(name, default) for name in self.names]
        for name, item in zip(self.names, items, strict=True):
            if item is None:
                raise ValueError(f"leaves out {name!r}: give an entry for each of {self._listed()}")
        return items  # type: ignore[return-value]

    def amounts(self, given: Sequence[float] | Mapping[str, float] | PerUnit | None) -> Vector:
        """Money by outcome. Outcomes that a table leaves out get nothing."""
        if isinstance(given, PerUnit):
            return given.amounts(self.numbers())
        _require_flat(given)
        return np.array(self.in_order({} if given is None else given, 0.0), float)

    def probabilities(self, given: Sequence[float] | Mapping[str, float] | Law) -> Vector:
        if isinstance(given, Law):
            return given.probabilities(self.numbers())
        _require_flat(given)
        return as_probabilities(self.in_order(given))

    def _listed(self) -> str:
        return ", ".join(self.names[:6]) + (", ..." if len(self) > 6 else "")


def _require_flat(given: object) -> None:
    if is_by_question(given):
        raise ValueError("must give each outcome a number: there are no questions to go by")


def as_probabilities(given: Sequence[float]) -> Vector:
    chances = np.array(given, float)
    if chances.min() < 0:
        raise ValueError(f"holds {chances.min():g}: a probability cannot be negative")
    if abs(chances.sum() - 1) > SUM_TOLERANCE:
        percentages = " (write 0.25 for 25%)" if abs(chances.sum() - 100) < 1 else ""
        raise ValueError(f"sums to {chances.sum():.9g}: make it sum to 1{percentages}")
    normalised: Vector = chances / chances.sum()
    return normalised


def position_of(name: str, names: Sequence[str], kind: str) -> int:
    if name not in names:
        raise ValueError(f"there is no {kind} {name!r}. {suggest(name, names)}")
    return names.index(name)


def require_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name!r} appears {count} times: use each name once")
