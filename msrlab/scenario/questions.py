"""An event of several questions. Its outcomes are all combinations of their answers."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from pydantic import ValidationError

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.scenario.counts import Law, PerUnit
from msrlab.scenario.event import Asked, Event, Outcomes, require_distinct
from msrlab.scenario.fields import LARGEST_AMOUNT, MOST_OUTCOMES, Table, form_of, is_by_question
from msrlab.scenario.problems import at_key, explain

AND = " & "
RESERVED = ("correlation", "given", "around", "concentration", "law", "per_unit")
MODELS: dict[str, type[Table]] = {"(law)": Law, "(per unit)": PerUnit}
MOST_CORRELATION = 0.99
# The trapezoid rule on these points is exact to rounding, up to that correlation.
FACTOR = np.linspace(-9, 9, 451)


@dataclass(frozen=True)
class Combinations(Outcomes):
    """Vectors over these may also be given by question."""

    def amounts(self, given: Any) -> Vector:
        if not is_by_question(given):
            return super().amounts(given)
        total = np.zeros(len(self))
        for name, part in given.items():
            question = self.question(name)
            with _of(name):
                total += question.outcomes.amounts(_numbers(part, "(per unit)"))[question.answer]
        return total

    def probabilities(self, given: Any) -> Vector:
        if not is_by_question(given):
            return super().probabilities(given)
        parts = {name: part for name, part in given.items() if name != "correlation"}
        for name in parts:
            self.question(name)
        for question in self.questions:
            if question.name not in parts:
                raise ValueError(f"leaves out {question.name!r}: give chances for every question")
        if "correlation" in given:
            return _correlated(self, parts, given["correlation"])
        _require_no_circle({name: _conditions(part) for name, part in parts.items()})
        chances = np.ones(len(self))
        for question in self.questions:
            with _of(question.name):
                chances *= _chance_of_answer(self, question, parts[question.name])
        return chances


def outcomes_of(event: Event) -> Outcomes:
    if event.questions is None:
        with at_key("event.outcomes"):
            if event.outcomes is None:
                raise ValueError("is required: add it, or [[event.questions]]")
            return Outcomes.of(event.outcomes)
    each = []
    for question in event.questions:
        with at_key(f"event.questions.{question.name}.outcomes"):
            each.append(Outcomes.of(question.outcomes))
    with at_key("event.questions"):
        if event.outcomes is not None:
            raise ValueError("take the place of event.outcomes: remove one of the two")
        require_distinct(question.name for question in event.questions)
        for name in sorted({question.name for question in event.questions} & set(RESERVED)):
            raise ValueError(f"{name!r} is a key in beliefs: give the question another name")
        if (count := math.prod(map(len, each))) > MOST_OUTCOMES:
            raise ValueError(
                f"{count:,} combinations is past the limit of {MOST_OUTCOMES:,}: merge some"
            )
        answers = np.unravel_index(np.arange(count), [len(outcomes) for outcomes in each])
        asked = tuple(
            Asked(question.name, outcomes, answer, question.resolves)
            for question, outcomes, answer in zip(event.questions, each, answers, strict=True)
        )
        return Combinations(_names(asked), None, asked)


def together(outcomes: Outcomes, names: Sequence[str]) -> tuple[Outcomes, Indices]:
    """The combinations of these questions (of all, for none), and which one each outcome is."""
    if not names:
        return outcomes, np.arange(len(outcomes))
    require_distinct(names)
    chosen = [outcomes.question(name) for name in names]
    if len(chosen) == 1:
        return chosen[0].outcomes, chosen[0].answer
    shape = [len(question.outcomes) for question in chosen]
    answers = np.unravel_index(np.arange(math.prod(shape)), shape)
    own = tuple(each._replace(answer=answer) for each, answer in zip(chosen, answers, strict=True))
    place = np.ravel_multi_index([question.answer for question in chosen], shape)
    return Combinations(_names(own), None, own), np.asarray(place)


def outcome_named(outcomes: Outcomes, given: str | Mapping[str, str]) -> int:
    """By its name, or by the answer to every question."""
    if isinstance(given, str):
        return outcomes.index(given)
    matching = np.flatnonzero(outcomes.where(given))
    if len(matching) > 1:
        raise ValueError("leaves a question out: give the outcome of each")
    return int(matching[0])


def _names(questions: Sequence[Asked]) -> tuple[str, ...]:
    names = tuple(map(AND.join, itertools.product(*(each.outcomes.names for each in questions))))
    require_distinct(names)
    return names


@contextmanager
def _of(question: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{question}: {error}") from None


def _numbers(part: Any, formula: str = "(law)") -> Any:
    """One question's part of a vector, checked."""
    if form_of(part) == formula:
        try:
            return MODELS[formula].model_validate(part)
        except ValidationError as error:
            raise ValueError(str(explain(error, part))) from None
    items: Any = (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else [part]
    )
    if not isinstance(part, dict | list) or not all(
        type(item) in (int, float) and abs(item) <= LARGEST_AMOUNT for item in items
    ):
        raise ValueError("must be numbers up to 1e15, in a list or a table by outcome")
    return part


def _conditions(part: Any) -> list[str]:
    given = part.get("given") if isinstance(part, dict) else None
    return [given] if isinstance(given, str) else [*map(str, given)] if type(given) is list else []


def _require_no_circle(conditions: Mapping[str, list[str]]) -> None:
    try:
        TopologicalSorter(conditions).prepare()
    except CycleError as error:
        circle = " given ".join(map(repr, error.args[1]))
        raise ValueError(f"goes in a circle, {circle}: give one of them outright") from None


def _chance_of_answer(outcomes: Outcomes, question: Asked, part: Any) -> Vector:
    """In each outcome: the chance of this question's answer, given those that it depends on."""
    if not (conditions := _conditions(part)):
        return question.outcomes.probabilities(_numbers(part))[question.answer]
    cases, case = together(outcomes, conditions)
    rows = cases.in_order({name: row for name, row in part.items() if name != "given"})
    table = np.array([question.outcomes.probabilities(_numbers(row)) for row in rows])
    return np.asarray(table[case, question.answer])


def _correlated(outcomes: Outcomes, parts: Mapping[str, Any], correlation: Any) -> Vector:
    """A Gaussian copula with one common factor, which keeps each question's own chances."""
    from scipy.special import ndtr, ndtri

    least = -MOST_CORRELATION if len(parts) == 2 else 0
    if type(correlation) not in (int, float) or not least <= correlation <= MOST_CORRELATION:
        raise ValueError(f"`correlation` must be a number from {least} to {MOST_CORRELATION}")
    loading, own = math.sqrt(abs(correlation)), math.sqrt(1 - abs(correlation))
    chances: Matrix = np.exp(-(FACTOR**2) / 2) * np.ones((len(outcomes), 1))
    for question in outcomes.questions:
        with _of(question.name):
            if _conditions(parts[question.name]):
                raise ValueError("is `given` another: use that or `correlation`, not both")
            margin = question.outcomes.probabilities(_numbers(parts[question.name]))
        cuts: Any = ndtri(np.r_[0.0, margin.cumsum()[:-1].clip(0, 1), 1.0])
        scores = (cuts[:, None] - loading * FACTOR) / own
        below, above = np.diff(ndtr(scores), axis=0), -np.diff(ndtr(-scores), axis=0)
        chances *= np.where(scores[:-1] > 0, above, below)[question.answer]  # Exact in both tails.
        loading = math.copysign(loading, correlation)
    return np.asarray(chances.sum(axis=1) / chances.sum())
