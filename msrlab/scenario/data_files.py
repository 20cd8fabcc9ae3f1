"""The tables that take a group's members from a CSV file."""

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from msrlab.scenario.fields import Table


def _where_as_text(where: Any) -> Any:
    if not isinstance(where, dict):
        return where
    return {
        key: value if isinstance(value, list | dict) else str(value) for key, value in where.items()
    }


Where: TypeAlias = Annotated[
    dict[str, str],
    BeforeValidator(_where_as_text, json_schema_input_type=dict[str, str | float | bool]),
]


class DataFile(Table):
    file: str
    """The path, from the scenario's folder."""
    where: Where = {}  # noqa: RUF012
    """Keep only rows with this text in these columns."""


class Forecasts(DataFile):
    """One member for each forecaster in a CSV file."""

    forecaster: str
    """The column of names."""
    probability: str
    """The column of probabilities."""
    outcome: str | None = None
    """The column that names each row's outcome; without it, the first of two outcomes."""


class Log(DataFile):
    """A real market's trades in a CSV file."""

    trader: str
    """The column of names."""
    time: str
    """The column of times, or of dates, which count in days from the first."""
    price: str
    """The column with the first outcome's price after each trade."""
