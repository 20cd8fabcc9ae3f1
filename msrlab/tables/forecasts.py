"""The cells of a forecast, and forecasts that are spread over several cells."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.errors import InputError, suggest
from msrlab.tables.labels import places_of
from msrlab.tables.sheet import Sheet

# Rounding to whole percents moves each entry by up to this much.
ROUNDING = 0.005
LARGEST_ROUNDING = 0.05
# What the inverses of all of a question's odds may sum to. The best of many books falls below 1.
LEAST_BOOK, LARGEST_BOOK = 0.8, 2.0
NOT_A_PROBABILITY = "is not a probability. Write a number from 0 to 1, or 0% to 100%."
OTHER_UNITS = "For a column of percentages add --percent, and for decimal odds --odds."
NOT_ODDS = "is not decimal odds, which are 1 or more."


class Column(NamedTuple):
    """A column of probabilities. A faulty cell is refused only if its row is needed."""

    name: str
    values: Vector
    stated: Flags
    """The cells that are not blank."""
    faulty: Flags
    problem: str

    def at(self, sheet: Sheet, rows: Indices) -> Vector:
        if self.faulty.any():
            for row in rows[self.faulty[rows]][:1]:
                raise sheet.error(row, self.name, self.problem)
        return self.values if len(rows) == len(self.values) else self.values.take(rows)


def read_column(
    sheet: Sheet,
    name: str,
    missing: Sequence[str] = (),
    *,
    percent: bool | None = None,
    odds: bool = False,
    fix: str = "",
) -> Column:
    percent = not odds and (sheet.in_percent(name) if percent is None else percent)
    values, other = sheet.numbers(name, missing, percent=percent, small=not odds)
    if odds:
        with np.errstate(divide="ignore", over="ignore"):
            values = 1 / values
    problem = NOT_ODDS if odds else f"{NOT_A_PROBABILITY} {'' if percent else OTHER_UNITS}"
    faulty = other | (values < 0) | (values > 1)
    return Column(
        name, values, other | ~np.isnan(values), faulty, f"{problem.strip()} {fix}".strip()
    )


def distinct_columns(sheet: Sheet, wanted: Sequence[str]) -> list[str]:
    names = [sheet.columns[sheet.find(column)] for column in wanted]
    if len(set(names)) < len(names):
        raise InputError(
            f"{', '.join(map(repr, wanted))}: a column is listed twice. List each once."
        )
    return names


def match_outcomes(
    sheet: Sheet, column: str, outcomes: Sequence[str], rows: Flags | bool = True, fix: str = ""
) -> Indices:
    """The place in `outcomes` of the label in each of `rows`, and -1 in the other rows."""
    codes, names = sheet.labels(column)
    found = places_of(names, outcomes).astype(np.int32).take(codes)
    if (unknown := (found < 0) & rows).any():
        row = int(unknown.argmax())
        problem = f"is not one of the outcomes. {suggest(names[codes[row]], outcomes)} {fix}"
        raise sheet.error(row, column, problem.strip())
    return np.where(rows, found, -1)


def repeated_rows(keys: Indices) -> Indices:
    """The first two places of a key that repeats; none if no key does."""
    ordered = np.sort(keys.astype(np.int32) if keys.max(initial=0) < 2**31 else keys)  # Faster.
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(keys == repeated[0])[:2] if len(repeated) else repeated


def refuse_repeats(
    sheet: Sheet, rows: Indices, keys: Indices, describe: Callable[[int], str], fix: str
) -> None:
    """Refuse two of `rows` with one key. `describe` says what a row gives."""
    if len(pair := rows[repeated_rows(keys)]):
        first, second = sheet.rows[pair]
        raise InputError(
            f"{sheet.name}, rows {first} and {second} both give {describe(pair[0])}. {fix}"
        )


class Entries(NamedTuple):
    """The probabilities that some forecasts state, one entry for each."""

    rows: Indices
    """The first row of each forecast."""
    forecast: Indices
    outcome: Indices
    values: Vector


def across(sheet: Sheet, columns: Sequence[Column], rows: Indices) -> Entries:
    """Forecasts that each take one row, with a column for each outcome."""
    values = np.concatenate([column.at(sheet, rows) for column in columns])
    outcome, forecast = np.indices((len(columns), len(rows))).reshape(2, -1)
    stated = ~np.isnan(values) if np.isnan(values).any() else slice(None)
    return Entries(rows, forecast[stated], outcome[stated], values[stated])


def assemble(
    sheet: Sheet,
    entries: Entries,
    sizes: Indices,
    outcomes_of: Callable[[int], Sequence[str]],
    describe: Callable[[int], str],
    *,
    odds: bool = False,
    width: int = 0,
) -> Matrix:
    """A row of probabilities for each forecast, scaled to sum to 1.

    `sizes` counts each forecast's outcomes, and `outcomes_of` names those of a row. An outcome
    that a forecast leaves out has probability 0, provided that the rest sum to 1.
    """
    table = np.zeros((max(width, sizes.max(initial=0)), len(entries.rows)))
    table[entries.outcome, entries.forecast] = entries.values
    totals = table.sum(axis=0)
    if odds:
        whole = np.count_nonzero(table, axis=0) == len(table)
        faulty = (totals < np.where(whole, LEAST_BOOK, 1)) | (totals > LARGEST_BOOK)
    else:
        faulty = np.abs(totals - 1) > np.minimum(ROUNDING * sizes, LARGEST_ROUNDING) + 1e-12
    for first in np.flatnonzero(faulty)[:1]:
        row, stated = entries.rows[first], entries.outcome[entries.forecast == first]
        lacking = [repr(name) for k, name in enumerate(outcomes_of(row)) if k not in stated]
        fix = f"It has no value for {', '.join(lacking[:5])}." if lacking else "Correct its values."
        sums = "has odds whose inverses sum" if odds else "sums"
        raise InputError(
            f"{sheet.name}, row {sheet.rows[row]}: {describe(row)} {sums} to "
            f"{totals[first]:.6g}, not {'about ' if odds else ''}1. {fix}"
        )
    return np.asarray(table / totals).T
