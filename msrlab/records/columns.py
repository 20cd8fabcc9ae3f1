"""The columns of a table that hold forecasts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msrlab.records.layout import Layout
from msrlab.tables.forecasts import Column, distinct_columns, read_column
from msrlab.tables.labels import fold
from msrlab.tables.numbers import parse_numbers
from msrlab.tables.sheet import Sheet

# A column with text and no number in this many rows is not a forecaster's.
SAMPLED_ROWS = 1_000
MISSING = "If it stands for no forecast, give it to --missing."
NOT_A_FORECASTER = "If the column is no forecaster, list those that are with --forecasters."


def read_columns(
    sheet: Sheet, layout: Layout, missing: Sequence[str]
) -> tuple[list[Column], dict[str, str]]:
    """The columns of probabilities, and those of a wide table that are left out, with why."""
    names, fix = distinct_columns(sheet, layout.probability or layout.forecasters), MISSING
    left_out: dict[str, str] = {}
    if not names:
        names, left_out = _columns_of_numbers(sheet, layout)
        fix = f"{MISSING} {NOT_A_FORECASTER}"
    return [
        read_column(sheet, name, missing, percent=layout.percent or None, odds=layout.odds, fix=fix)
        for name in names
    ], left_out


def _columns_of_numbers(sheet: Sheet, layout: Layout) -> tuple[list[str], dict[str, str]]:
    names: list[str] = []
    left_out: dict[str, str] = {}
    described = {fold(column) for column in layout.described}
    for place, (name, cells) in enumerate(zip(sheet.columns, sheet.cells, strict=True), start=1):
        if name and fold(name) in described:
            continue
        if _holds_text(cells, layout.missing):
            left_out[name or f"column {place}"] = "text"
        elif name and _counts_rows(cells):
            left_out[name] = "row numbers"
        elif name:
            names.append(name)
        elif not np.isnan(parse_numbers(cells, small=True).values).all():
            left_out[f"column {place}"] = "no name"
    return names, left_out


def _counts_rows(cells: Any) -> bool:
    """1, 2, 3 and so on, from 0 or from 1."""
    values = parse_numbers(cells[:SAMPLED_ROWS], small=True).values
    return bool(len(values) > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all())


def _holds_text(cells: Any, missing: Sequence[str]) -> bool:
    values, text, _ = parse_numbers(cells[:SAMPLED_ROWS], missing, small=True)
    return bool(text.any() and np.isnan(values).all())
