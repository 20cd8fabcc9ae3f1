"""The base class and the field types that the tables of a scenario file share."""

import math
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict

LARGEST_AMOUNT = 1e15


class Table(BaseModel):
    """A table of a scenario file. A docstring under a field becomes its help in editors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )


def _not_nan(value: float) -> float:
    if math.isnan(value):
        raise ValueError("must be a number, not nan")
    return value


Number: TypeAlias = Annotated[
    float, Strict(), Field(allow_inf_nan=False, ge=-LARGEST_AMOUNT, le=LARGEST_AMOUNT)
]
Positive: TypeAlias = Annotated[
    float, Strict(), Field(allow_inf_nan=False, gt=0, le=LARGEST_AMOUNT)
]
NonNegative: TypeAlias = Annotated[
    float, Strict(), Field(allow_inf_nan=False, ge=0, le=LARGEST_AMOUNT)
]
Fraction: TypeAlias = Annotated[float, Strict(), Field(allow_inf_nan=False, ge=0, le=1)]
Limit: TypeAlias = Annotated[float, Strict(), AfterValidator(_not_nan), Field(ge=0)]
Count: TypeAlias = Annotated[int, Strict(), Field(ge=1)]
Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=200)]
# A vector over outcomes or bands: a list in order, or a table by name.
ByOutcome: TypeAlias = list[Number] | dict[str, Number]
