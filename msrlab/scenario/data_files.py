"""The tables that take a group's members from a CSV file."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Tag

from msrlab.scenario.fields import Switch, Table, one_of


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


def _form_of_columns(value: Any) -> str | None:
    forms = {str: "(column)", list: "(list)", dict: "(table)"}
    return forms.get(type(value))


OutcomeColumns: TypeAlias = Annotated[
    Annotated[str, Tag("(column)")]
    | Annotated[list[str], Tag("(list)")]
    | Annotated[dict[str, str], Tag("(table)")],
    one_of("a column, a list with one for each outcome, or a table by outcome", _form_of_columns),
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
    probability: OutcomeColumns
    """The column of probabilities, or one for each outcome."""
    outcome: str | None = None
    """The column that names each row's outcome; without it, the first of two outcomes."""
    time: str | None = None
    """The column that orders a forecaster's revisions, of which the last counts; or "row"."""
    percent: Switch = False
    """Whether 70 is 70%, as it is under a heading with a percent sign."""
    odds: Switch = False
    """Whether the forecasts are decimal odds."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a number such as 1,500 is in doubt."""


class Log(DataFile):
    """A real market's trades in a CSV file."""

    trader: str
    """The column of names."""
    time: str
    """The column of times, or of dates, which count in days from the first."""
    price: str
    """The column with the first outcome's price after each trade."""
