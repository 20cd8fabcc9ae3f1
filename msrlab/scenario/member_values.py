"""The values that a member of a group may be given, and the range of each."""

import math
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field, Tag

from msrlab.scenario.counts import Law, PerUnit
from msrlab.scenario.draws import Around, Drawn, Lognormal, PerMember, extremes, form_of_belief
from msrlab.scenario.fields import (
    LARGEST_AMOUNT,
    SMALLEST_SCALE,
    ByName,
    ByQuestion,
    InOrder,
    LogOdds,
    NonNegative,
    form_of_vector,
    one_of,
)


def within(low: float, high: float, wording: str, *, or_inf: bool = False) -> AfterValidator:
    def check(number: float | Drawn) -> float | Drawn:
        if isinstance(number, Lognormal) and high <= 1:
            raise ValueError("a lognormal draw can pass 1: use { low = ..., high = ... }")
        for value in extremes(number):
            if not (low <= value <= high or (or_inf and value == math.inf)):
                raise ValueError(f"must be {wording}, not {value:g}")
        return number

    return AfterValidator(check)


Amount: TypeAlias = Annotated[PerMember, within(0, LARGEST_AMOUNT, "from 0 to 1e15")]
Allowance: TypeAlias = Annotated[
    PerMember, within(0, LARGEST_AMOUNT, "from 0 to 1e15, or inf", or_inf=True)
]
Tolerance: TypeAlias = Annotated[
    PerMember,
    within(
        SMALLEST_SCALE, LARGEST_AMOUNT, "from 1e-12 to 1e15, or inf if risk-neutral", or_inf=True
    ),
]
Price: TypeAlias = Annotated[PerMember, within(1e-300, 1 - 1e-16, "above 0 and below 1")]
Belief: TypeAlias = Annotated[
    InOrder
    | ByName
    | ByQuestion
    | Annotated[Around, Tag("(drawn)")]
    | Annotated[Law, Tag("(law)")],
    one_of("a list of probabilities such as [0.7, 0.3], or a table by outcome", form_of_belief),
]
Bias: TypeAlias = Annotated[
    Annotated[LogOdds, Tag("(number)")] | Annotated[dict[str, LogOdds], Tag("(table)")],
    one_of("log odds in favour of the first outcome, or a table by outcome"),
]
Activity: TypeAlias = Annotated[list[NonNegative], Field(min_length=1, max_length=100)]
Exposure: TypeAlias = Annotated[
    InOrder | ByName | ByQuestion | Annotated[PerUnit, Tag("(per unit)")],
    one_of("a list with an amount for each outcome, or a table by outcome", form_of_vector),
]
