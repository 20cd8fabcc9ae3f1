"""The base class and the field types that the tables of a scenario file share."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Strict,
    Tag,
    model_validator,
)
from pydantic_core import PydanticCustomError

from msrlab.exchange.errors import suggest

LARGEST_AMOUNT = 1e15
SMALLEST_SCALE = 1e-12  # Of a liquidity or a risk tolerance, which the engine divides by.
MOST_OUTCOMES = 10_001  # So that a count can run from 0 to 10,000.


class Table(BaseModel):
    """A table of a scenario file. The schema takes a field's help from the docstring under it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    context = {"key": str(key), "hint": cls.hint_for(str(key), known)}
                    raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return data

    @classmethod
    def hint_for(cls, unknown_key: str, known: list[str]) -> str:
        return suggest(unknown_key, known)


def _whole(value: Any) -> Any:
    """TOML reads 1e6 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def form_of(value: Any) -> str:
    """Which of a key's forms `value` is written in, so that an error speaks of that one alone."""
    if isinstance(value, BaseModel):
        value = value.model_dump()
    if not isinstance(value, dict):
        return "(list)" if isinstance(value, list | tuple) else "(number)"
    if isinstance(value.get("law"), str):
        return "(law)"
    return "(per unit)" if "per_unit" in value else "(table)"


def is_by_question(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(v, list | dict) for v in value.values())


def form_of_vector(value: Any) -> str:
    """For a key that may also be given question by question."""
    form = form_of(value)
    return "(by question)" if form == "(table)" and is_by_question(value) else form


def one_of(expected: str, form: Callable[[Any], str] = form_of) -> Discriminator:
    return Discriminator(form, custom_error_type="form", custom_error_message=f"must be {expected}")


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
LogOdds: TypeAlias = Annotated[float, Strict(), Field(allow_inf_nan=False, ge=-50, le=50)]
ErrorSize: TypeAlias = Annotated[float, Strict(), Field(allow_inf_nan=False, ge=0, le=50)]
Limit: TypeAlias = Annotated[float, Field(strict=True, ge=0)]
Count: TypeAlias = Annotated[int, Field(strict=True, ge=1), BeforeValidator(_whole)]
Switch: TypeAlias = Annotated[bool, Strict()]
Name: TypeAlias = Annotated[
    str,
    Field(min_length=1, max_length=200),
    BeforeValidator(_as_text, json_schema_input_type=str | int),
]
# A vector over outcomes or bands: a list in order, or a table by name.
InOrder: TypeAlias = Annotated[list[Number], Tag("(list)")]
ByName: TypeAlias = Annotated[dict[str, Number], Tag("(table)")]
ByQuestion: TypeAlias = Annotated[dict[str, Any], Tag("(by question)")]
ByOutcome: TypeAlias = Annotated[InOrder | ByName, one_of("a list in order or a table by name")]
