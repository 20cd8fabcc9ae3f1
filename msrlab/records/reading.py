"""From a wide or long table to a `Record`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout, TableSource, open_sheet
from msrlab.records.questions import date_columns, distinct, first_rows, numbered
from msrlab.records.record import Forecasts, Record, place_of
from msrlab.records.results import read_questions
from msrlab.tables.forecasts import assemble, refuse_repeats
from msrlab.tables.sheet import BLANKS, Labels, Sheet, fold, parse_numbers
from msrlab.tables.times import read_times

MOST_CHANCES = 100_000_000  # Forecasts x outcomes.
# A column with text and no number in this many rows is not a forecaster's.
SAMPLED_ROWS = 1_000
MISSING = "If it stands for no forecast, add --missing with that value."
NOT_A_FORECASTER = "If the column is no forecaster, list those that are with --forecasters."
REPEATED = (
    "Add to --question the column that tells them apart, or keep the later with --last. A long "
    "table needs --forecaster, and --outcome if it has a row for each outcome."
)


def read_record(source: TableSource, layout: Layout) -> Record:
    sheet = open_sheet(source, layout.needs, "the DataFrame").where(layout.where)
    for column in layout.key:
        sheet.refuse_empty(column, "names no question. Fill it in, or drop the row.")
    of_row = distinct(sheet, layout.key) if layout.key else np.arange(len(sheet))
    rows = _rows(sheet, of_row, layout)
    outcomes = _outcomes(rows)
    questions = read_questions(sheet, of_row, outcomes, layout)
    names, parts, left_out = _long(rows) if layout.probability else _wide(rows)
    record = Record(outcomes, names, questions, parts, left_out)
    if layout.forecaster and layout.forecasters:
        record = _only(record, layout.forecasters)
    if (questions.results < 0).any():
        record = _keeping(record, lambda part: questions.results[part.question] >= 0)
    record = _without_the_silent(record)
    return _common(record) if layout.common else record


@dataclass(frozen=True)
class Rows:
    """The rows that hold forecasts, and whose forecast of which question each belongs to."""

    layout: Layout
    sheet: Sheet
    place: Indices
    """In the whole table."""
    question: Indices

    @cached_property
    def people(self) -> Labels | None:
        return self.sheet.people(self.layout.forecaster) if self.layout.forecaster else None

    @cached_property
    def outcomes(self) -> Labels | None:
        if not (column := self.layout.outcome):
            return None
        self.sheet.refuse_empty(column, "names no outcome. Fill it in.")
        if people := self.layout.forecaster:
            problem = "names nobody, so the row cannot be joined to the rest of its forecast."
            self.sheet.refuse(self.sheet.labels(people).among(BLANKS), people, problem)
        return self.sheet.labels(column)

    @cached_property
    def forecast(self) -> Indices:
        """A key that the rows of one forecast share."""
        if self.people is None:
            return self.question
        return self.question * len(self.people.names) + self.people.codes

    @cached_property
    def cell(self) -> Indices:
        """A key that no two rows should share."""
        if self.outcomes is None:
            return self.forecast
        return self.forecast * len(self.outcomes.names) + self.outcomes.codes

    def describe(self, row: int) -> str:
        texts = (self.sheet.text(column, np.array([row])) for column in self.layout.key)
        about = ", ".join(text[0].as_py() for text in texts)
        by = f" of {self.people.names[self.people.codes[row]]!r}" if self.people else ""
        return f"the forecast{by}" + (f" for {about!r}" if about else "")


def _rows(sheet: Sheet, of_row: Indices, layout: Layout) -> Rows:
    rows = Rows(layout, sheet, np.arange(len(sheet)), of_row)
    if layout.last:
        column = layout.time or next(iter(date_columns(sheet)), None)
        times = read_times(sheet, column).values if column and sheet.has(column) else rows.place
        newest_first = times.argsort(kind="stable")[::-1]
        kept = np.sort(newest_first[first_rows(numbered(rows.cell[newest_first]))])
        return Rows(layout, sheet.take(kept), kept, of_row[kept])
    if layout.key:
        refuse_repeats(sheet, rows.cell, rows.describe, REPEATED)
    return rows


def _outcomes(rows: Rows) -> list[str]:
    sheet, layout = rows.sheet, rows.layout
    if rows.outcomes is None:
        named = _distinct_columns(sheet, layout.probability)
        return named if len(named) > 1 else ["yes", "no"]
    if len(rows.outcomes.names) < 2:
        raise InputError(
            f"{sheet.name}: column {layout.outcome!r} names only one outcome. Leave out --outcome "
            "if each probability is of a result that is 1 or 0."
        )
    return rows.outcomes.names


def _distinct_columns(sheet: Sheet, wanted: Sequence[str]) -> list[str]:
    names = [sheet.columns[sheet.find(column)] for column in wanted]
    if len(set(names)) < len(names):
        raise InputError(f"{', '.join(wanted)}: a column is listed twice. List each once.")
    return names


def _long(rows: Rows) -> tuple[list[str], list[Forecasts], dict[str, str]]:
    columns = _distinct_columns(rows.sheet, rows.layout.probability)
    people = rows.people or Labels(np.zeros(len(rows.sheet), np.int64), [" and ".join(columns)])
    names = people.names if rows.people or len(columns) == 1 else ["forecast"]
    return names, [_forecasts(rows, columns, people.codes.astype(np.int64), MISSING)], {}


def _wide(rows: Rows) -> tuple[list[str], list[Forecasts], dict[str, str]]:
    sheet, layout, fix = rows.sheet, rows.layout, MISSING
    names, left_out = _distinct_columns(sheet, layout.forecasters), dict[str, str]()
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
        values, text = parse_numbers(cells[:SAMPLED_ROWS], layout.missing)
        if not name:
            left_out |= {} if np.isnan(values).all() else {f"column {place}": "no name"}
        elif fold(name) in described:
            continue
        elif text.any() and np.isnan(values).all():
            left_out[name] = "text"
        else:
            names.append(name)
    return names, left_out


def _forecasts(rows: Rows, columns: Sequence[str], who: Indices, fix: str) -> Forecasts:
    values = [rows.sheet.probabilities(column, rows.layout.missing, fix) for column in columns]
    if rows.outcomes is None:
        found = Forecasts(who, rows.question, rows.place, _across(rows, columns, values))
    else:
        forecast, (outcome, names) = numbered(rows.forecast), rows.outcomes
        first = first_rows(forecast)
        if len(first) * len(names) > MOST_CHANCES:
            raise InputError(
                f"{rows.sheet.name}: {len(first):,} forecasts x {len(names):,} outcomes is past "
                f"the limit of {MOST_CHANCES:,}. Check --outcome, or split the table."
            )
        chances = assemble(rows.sheet, forecast, outcome, values[0], names, rows.describe)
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
