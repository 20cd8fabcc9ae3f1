"""From a wide or long table to a `Record`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout, TableSource, open_sheet
from msrlab.records.questions import distinct
from msrlab.records.record import Forecasts, Record, place_of
from msrlab.records.results import read_questions
from msrlab.records.rows import (
    Rows,
    distinct_columns,
    forecast_rows,
    outcomes_of,
    refuse_stray_outcomes,
)
from msrlab.tables.forecasts import assemble
from msrlab.tables.sheet import NUMBER, Labels, Sheet, fold, parse_numbers

# A column with text and no number in this many rows is not a forecaster's.
SAMPLED_ROWS = 1_000
MISSING = "If it stands for no forecast, add --missing with that value."
NOT_A_FORECASTER = "If the column is no forecaster, list those that are with --forecasters."


def read_record(source: TableSource, layout: Layout) -> Record:
    sheet = open_sheet(source, layout.needs, "the DataFrame").where(layout.where)
    for column in layout.key:
        sheet.refuse_empty(column, "names no question. Fill it in, or drop the row.")
    of_row = distinct(sheet, layout.key) if layout.key else np.arange(len(sheet))
    rows = forecast_rows(sheet, of_row, layout)
    outcomes = outcomes_of(rows)
    questions = read_questions(sheet, of_row, outcomes, layout)
    if rows.outcomes is not None:
        refuse_stray_outcomes(rows, rows.outcomes, questions)
    names, parts, left_out = _long(rows) if layout.probability else _wide(rows)
    record = Record(outcomes, names, questions, parts, left_out)
    if layout.forecaster and layout.forecasters:
        record = _only(record, layout.forecasters)
    if (questions.results < 0).any():
        record = _keeping(record, lambda part: questions.results[part.question] >= 0)
    record = _without_the_silent(record)
    return _common(record) if layout.common else record


def _long(rows: Rows) -> tuple[list[str], list[Forecasts], dict[str, str]]:
    columns = distinct_columns(rows.sheet, rows.layout.probability)
    people = rows.people or Labels(np.zeros(len(rows.sheet), np.int64), [" and ".join(columns)])
    names = people.names if rows.people or len(columns) == 1 else ["forecast"]
    return names, [_forecasts(rows, columns, people.codes, MISSING)], {}


def _wide(rows: Rows) -> tuple[list[str], list[Forecasts], dict[str, str]]:
    sheet, layout, fix = rows.sheet, rows.layout, MISSING
    names, left_out = distinct_columns(sheet, layout.forecasters), dict[str, str]()
    if not names:
        names, left_out = _columns_of_numbers(sheet, layout)
        fix = f"{MISSING} {NOT_A_FORECASTER}"
    parts = [
        _forecasts(rows, [name], np.broadcast_to(who, len(sheet)), fix)
        for who, name in enumerate(names)
    ]
    return names, parts, left_out


def _columns_of_numbers(sheet: Sheet, layout: Layout) -> tuple[list[str], dict[str, str]]:
    names: list[str] = []
    left_out: dict[str, str] = {}
    described = {fold(column) for column in layout.described}
    for place, (name, cells) in enumerate(zip(sheet.columns, sheet.cells, strict=True), start=1):
        if name and fold(name) in described:
            continue
        if _holds_text(cells, layout.missing):
            left_out[name or f"column {place}"] = "text"
        elif name:
            names.append(name)
        elif not np.isnan(parse_numbers(cells)[0]).all():
            left_out[f"column {place}"] = "no name"
    return names, left_out


def _holds_text(cells: Any, missing: Sequence[str]) -> bool:
    if re.match(NUMBER, str(cells[0].as_py())):
        return False
    values, text = parse_numbers(cells[:SAMPLED_ROWS], missing)
    return bool(text.any() and np.isnan(values).all())


def _forecasts(rows: Rows, columns: Sequence[str], who: Indices, fix: str) -> Forecasts:
    values = [rows.sheet.probabilities(column, rows.layout.missing, fix) for column in columns]
    if rows.outcomes is None:
        found = Forecasts(who, rows.question, rows.place, _across(rows, columns, values))
    else:
        first, (outcome, names) = rows.firsts, rows.outcomes
        chances = assemble(rows.sheet, rows.numbers, outcome, values[0], names, rows.describe)
        found = Forecasts(who[first], rows.question[first], rows.place[first], chances)
    return found.keep(~np.isnan(found.chances[:, 0]))


def _across(rows: Rows, columns: Sequence[str], values: list[Vector]) -> Matrix:
    """Forecasts that each take one row: a probability of yes, or a column for each outcome."""
    if len(values) == 1:
        chances = np.empty((2, len(rows.sheet)))
        chances[0] = values[0]
        np.subtract(1, values[0], out=chances[1])
        return chances.T
    outcome, forecast = np.indices((len(columns), len(rows.sheet))).reshape(2, -1)
    return assemble(rows.sheet, forecast, outcome, np.concatenate(values), columns, rows.describe)


def _keeping(record: Record, wanted: Callable[[Forecasts], Flags]) -> Record:
    return replace(record, parts=[part.keep(wanted(part)) for part in record.parts])


def _only(record: Record, names: Sequence[str]) -> Record:
    chosen = sorted({place_of(name, record.forecasters, record.name) for name in names})
    return _renumbered(_keeping(record, lambda part: np.isin(part.who, chosen)), chosen)


def _renumbered(record: Record, kept: Sequence[int]) -> Record:
    parts = [p._replace(who=np.searchsorted(kept, p.who)) for p in record.parts if len(p.who)]
    return replace(record, parts=parts, forecasters=[record.forecasters[who] for who in kept])


def _without_the_silent(record: Record) -> Record:
    heard = np.zeros(len(record.forecasters), dtype=bool)
    for part in record.parts:
        heard[part.who[:1] if part.is_column else part.who] = True
    if not heard.any():
        raise InputError(
            f"{record.name} has no forecast of a question with a result. A wide table needs a "
            "column of probabilities for each forecaster, and a long one needs --probability."
        )
    if heard.all():
        return record
    silent = {record.forecasters[who]: "no forecasts" for who in np.flatnonzero(~heard)}
    record = replace(record, left_out=record.left_out | silent)
    return _renumbered(record, np.flatnonzero(heard).tolist())


def _common(record: Record) -> Record:
    shared = record.answers == len(record.forecasters)
    if not shared.any():
        raise InputError(
            f"{record.name}: no question was answered by all {len(record.forecasters)} "
            "forecasters. Choose fewer with --forecasters, or leave out --common."
        )
    return _keeping(record, lambda part: shared[part.question])
