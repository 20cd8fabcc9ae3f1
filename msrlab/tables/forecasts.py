"""Forecasts spread over several rows, one row for each outcome."""

from collections.abc import Callable, Sequence

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.errors import InputError, suggest
from msrlab.tables.sheet import Sheet, fold

# Rounding to whole percents moves each entry by up to this much.
ROUNDING = 0.005
LARGEST_ROUNDING = 0.05


def match_outcomes(
    sheet: Sheet, column: str, outcomes: Sequence[str], rows: Flags | bool = True
) -> Indices:
    """The place in `outcomes` of the label in each of `rows`, and -1 in the other rows."""
    codes, names = sheet.spellings(column)
    # Outcomes that differ only in case, such as the genotypes Aa and aa, must be spelt exactly.
    spelling = fold if len(set(map(fold, outcomes))) == len(outcomes) else str
    places = {spelling(outcome): place for place, outcome in enumerate(outcomes)}
    found = np.array([places.get(spelling(name), -1) for name in names]).take(codes)
    if (unknown := (found < 0) & rows).any():
        row = int(unknown.argmax())
        problem = f"is not one of the outcomes. {suggest(names[codes[row]], outcomes)}"
        raise sheet.error(row, column, problem)
    return np.where(rows, found, -1)


def refuse_repeats(sheet: Sheet, keys: Indices, describe: Callable[[int], str], fix: str) -> None:
    """Refuse two rows with one key. `describe` says what a row gives."""
    ordered = np.sort(keys.astype(np.int32) if keys.max() < 2**31 else keys)  # Twice as fast.
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        first, second = np.flatnonzero(keys == repeated[0])[:2]
        rows = f"rows {sheet.rows[first]} and {sheet.rows[second]}"
        raise InputError(f"{sheet.name}, {rows} both give {describe(first)}. {fix}")


def assemble(
    sheet: Sheet,
    forecast: Indices,
    outcome: Indices,
    values: Vector,
    outcomes: Sequence[str],
    describe: Callable[[int], str],
) -> Matrix:
    """One row of probabilities for each forecast, scaled to sum to 1; nan if it has no values.

    An outcome that a forecast leaves out has probability 0, provided that the rest sum to 1.
    """
    table = np.full((len(outcomes), forecast.max() + 1), np.nan)
    table[outcome, forecast] = values
    absent = np.isnan(table)
    table[absent] = 0
    totals = np.where(absent.all(axis=0), np.nan, table.sum(axis=0))
    tolerance = min(ROUNDING * len(outcomes), LARGEST_ROUNDING) + 1e-12
    if len(faulty := np.flatnonzero(np.abs(totals - 1) > tolerance)):
        row = int(np.argmax(forecast == faulty[0]))
        lacking = [repr(outcomes[k]) for k in np.flatnonzero(absent[:, faulty[0]])[:5]]
        fix = f"It has no value for {', '.join(lacking)}." if lacking else "Correct its values."
        raise InputError(
            f"{sheet.name}, row {sheet.rows[row]}: {describe(row)} sums to "
            f"{totals[faulty[0]]:.6g}, not 1. {fix}"
        )
    return (table / totals).T
