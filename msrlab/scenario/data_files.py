"""The tables that take a group's members from a CSV file."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field, Tag

from msrlab.scenario.fields import Name, Switch, Table, form_of, one_of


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


def _form_of_columns(value: Any) -> str:
    return "(column)" if isinstance(value, str) else form_of(value)


OutcomeColumns: TypeAlias = Annotated[
    Annotated[str, Tag("(column)")]
    | Annotated[list[str], Tag("(list)")]
    | Annotated[dict[str, str], Tag("(table)")],
    one_of("a column, a list with one for each outcome, or a table by outcome", _form_of_columns),
]


ColumnOrTable: TypeAlias = Annotated[
    Annotated[str, Tag("(column)")] | Annotated[dict[str, str], Tag("(table)")],
    one_of("a column's name, or a table of outcome = column", _form_of_columns),
]


class DataFile(Table):
    file: str
    """The path, from the scenario's folder."""
    where: Where = {}  # noqa: RUF012
    """Keep only rows with this text in these columns."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a number such as 1,500 is in doubt."""
    day_first: Switch | None = None
    """Whether 1/2/2030 is in February."""
    any_case: Switch = False
    """Whether names, questions and texts of `where` that differ in case or spacing are one."""
    read_as: Literal["0.1.0"] | None = None
    """Set in results that this release saved, whose files must be read as it read them."""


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
    resolved: str | None = None
    """The column that says when the result became known. Later forecasts are left out."""
    percent: Switch | None = None
    """Whether 70 is 70%; by default, if the heading has a percent sign."""
    odds: Switch = False
    """Whether the forecasts are decimal odds."""
    columns: dict[str, ColumnOrTable] = {}  # noqa: RUF012
    """KEY = the column of each member's value; for `exposure`, a table of outcome = column."""


class Log(DataFile):
    """A real market's trades in a CSV file."""

    time: str
    """The column of times. Dates and Unix times count in days from the earliest."""
    price: str
    """The column with the price after each trade. Rows with none, 0 or 1 are left out."""
    trader: str | None = None
    """The column of names; without it, one account makes every trade."""
    cents: Switch = False
    """Whether a price of 60 means 0.6."""
    side: str | Literal[False] | None = None
    """The column that says whose price it is, or false if it is always the first outcome's."""
    sides: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    """The texts in `side` for the first outcome and the other; by default their names."""
    order: Literal["oldest_first", "newest_first"] | None = None
    """Sorts the rows by time, and says how those with the same time are listed."""
    dates: Switch | None = None
    """Whether Unix times and 20300201 are dates; by default yes, if `duration` is below 1e7."""
