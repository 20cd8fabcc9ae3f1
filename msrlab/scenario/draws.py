"""Numbers and beliefs that a group draws anew for each member."""

from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Flags, Vector
from msrlab.scenario.counts import Law
from msrlab.scenario.fields import (
    LARGEST_AMOUNT,
    ByName,
    ByQuestion,
    InOrder,
    Number,
    Positive,
    Table,
    form_of,
    form_of_vector,
    one_of,
)

Chances: TypeAlias = Annotated[
    InOrder | ByName | ByQuestion | Annotated[Law, Tag("(law)")],
    one_of("a list of probabilities, a table by outcome, or a named law", form_of_vector),
]


class Around(Table):
    """Beliefs drawn from a Dirichlet law."""

    around: Chances
    """The mean belief."""
    concentration: Annotated[Positive, Field(ge=1e-6)]
    """The higher, the closer the members' beliefs lie to the mean."""


def form_of_belief(value: Any) -> str:
    """An outcome may be called "around", as in { below = 0.2, around = 0.5, above = 0.3 }."""
    if not isinstance(value, dict):
        return "(drawn)" if isinstance(value, Around) else form_of(value)
    marks = [value[key] for key in Around.model_fields if key in value]
    chances = all(isinstance(mark, int | float) and mark <= 1 for mark in marks)
    return form_of_vector(value) if chances else "(drawn)"


class Uniform(Table):
    low: Number
    high: Number

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g}): swap them")
        return self

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2

    def draw(self, random: np.random.Generator, count: int) -> Vector:
        return random.uniform(self.low, self.high, count)


class Lognormal(Table):
    median: Positive
    sigma: Annotated[Number, Field(ge=0, le=5)]
    """The standard deviation of the logarithm."""

    @property
    def mean(self) -> float:
        return float(self.median * np.exp(self.sigma**2 / 2))

    def draw(self, random: np.random.Generator, count: int) -> Vector:
        return np.minimum(random.lognormal(np.log(self.median), self.sigma, count), LARGEST_AMOUNT)


Drawn: TypeAlias = Uniform | Lognormal


@dataclass(frozen=True, eq=False)
class Listed:
    """Each member's own number, from a file."""

    values: Vector
    default: float | Drawn
    """Takes the place of nan."""

    @property
    def mean(self) -> float:
        return float(np.where(np.isnan(self.values), mean_of(self.default), self.values).mean())

    def draw(self, random: np.random.Generator, count: int) -> Vector:
        usual = (
            self.default.draw(random, count) if isinstance(self.default, Table) else self.default
        )
        return np.where(np.isnan(self.values), usual, self.values)


def law_of(value: Any) -> str:
    if isinstance(value, Table):
        value = value.model_dump()
    if not isinstance(value, dict):
        return "(number)"
    return "(lognormal)" if {"median", "sigma"} & value.keys() else "(uniform)"


UniformForm: TypeAlias = Annotated[Uniform, Tag("(uniform)")]
LognormalForm: TypeAlias = Annotated[Lognormal, Tag("(lognormal)")]
# Its range depends on the key, and is checked where the key is declared.
PerMember: TypeAlias = Annotated[
    Annotated[float, Field(strict=True), Tag("(number)")] | UniformForm | LognormalForm,
    Discriminator(law_of),
]


def mean_of(number: float | Drawn | Listed) -> float:
    return number.mean if isinstance(number, Table | Listed) else number


def is_infinite(number: float | Drawn | Listed, count: int) -> Flags:
    """For each member."""
    if isinstance(number, Listed):
        return np.where(np.isnan(number.values), number.default == np.inf, number.values == np.inf)
    return np.broadcast_to(number == np.inf, count)


def extremes(number: float | Drawn) -> tuple[float, float]:
    if isinstance(number, Uniform):
        return number.low, number.high
    return (number.median,) * 2 if isinstance(number, Lognormal) else (number, number)


def per_member(
    number: float | Drawn | Listed, count: int, seed: int, *names: str
) -> float | Vector:
    """The number itself, or one draw for each member from a stream of that key's own."""
    return (
        number.draw(stream(seed, *names), count) if isinstance(number, Table | Listed) else number
    )
