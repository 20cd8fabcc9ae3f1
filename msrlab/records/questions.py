"""The questions of a record: which rows belong to each, what it is called, and when it ran."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout
from msrlab.tables.sheet import Sheet, fold
from msrlab.tables.times import read_times

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"\d{4}[./-]\d\d?[./-]\d\d?(?!\d)|\d\d?[./-]\d\d?[./-](\d{4}|\d\d)(?!\d)"
    rf"|(\d\d?[ -]{MONTH}|{MONTH} \d\d?),?[ -]\d{{4}}\b",
    re.IGNORECASE,
)


def numbered(keys: Indices) -> Indices:
    """Each key's place among the distinct ones, in order of appearance."""
    if keys.max() < 4 * len(keys):  # Keys this dense index a table, which is faster than hashing.
        rows, first = np.arange(len(keys)), np.full(keys.max() + 1, len(keys))
        np.minimum.at(first, keys, rows)
        origins = first.take(keys)
        return np.asarray((np.cumsum(origins == rows) - 1).take(origins))
    return np.asarray(pa.array(keys).dictionary_encode().indices.to_numpy(), dtype=np.int64)


def distinct(sheet: Sheet, columns: Sequence[str]) -> Indices:
    """A number for each row, which rows share if they agree in all of `columns`."""
    codes = sheet.codes(columns[0])
    for more in map(sheet.codes, columns[1:]):
        codes = numbered(codes * (more.max() + 1) + more)
    return codes


def first_rows(codes: Indices) -> Indices:
    """Where each code first stands, for codes in order of appearance."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1))


class Timeline(NamedTuple):
    column: str
    opens: Vector
    closes: Vector

    def overlapping(self, ordered: Indices) -> int:
        """How many of these questions open with an earlier one, or before it has closed."""
        opens, closed = self.opens[ordered], np.maximum.accumulate(self.closes[ordered])
        return int(np.count_nonzero((opens[1:] < closed[:-1]) | (opens[1:] == opens[:-1])))


@dataclass(frozen=True)
class Questions:
    layout: Layout
    sheet: Sheet
    of_row: Indices
    result_sheet: Sheet
    result_row: Indices
    """Each question's row in `result_sheet`; -1 if it has none."""
    results: Indices
    """Each question's outcome; -1 if it is not known."""

    def __len__(self) -> int:
        return len(self.results)

    @cached_property
    def first_row(self) -> Indices:
        return first_rows(self.of_row) if self.layout.key else self.of_row

    def names(self, questions: Indices) -> list[str]:
        """The text of the question's columns, or else its date, or else its row."""
        if not len(questions):
            return []
        rows = self.first_row[questions]
        if not (columns := self.layout.key or [*filter(None, [self._dates])]):
            return [f"row {row}" for row in self.sheet.rows[rows]]
        texts = [self.sheet.text(column, rows).to_pylist() for column in columns]
        return [", ".join(parts) for parts in zip(*texts, strict=True)]

    def holding(self, column: str) -> tuple[Sheet, Indices]:
        """The rows of settled questions in whichever table has `column`, and their questions."""
        if self.sheet.has(column) or not self.result_sheet.has(column):
            sheet, rows = self.sheet, np.flatnonzero(self.results[self.of_row] >= 0)
            return sheet.take(rows), self.of_row[rows]
        settled = np.flatnonzero(self.results >= 0)
        return self.result_sheet.take(self.result_row[settled]), settled

    @cached_property
    def timeline(self) -> Timeline | None:
        """A question runs from its first date to its last, or to the date of its result."""
        layout = self.layout
        column = layout.time or self._dates
        if column is None:
            if layout.resolved:
                raise InputError("--resolved needs the dates of the forecasts: add --time COLUMN.")
            return None
        opens, closes = np.full(len(self), np.inf), np.full(len(self), -np.inf)
        for name in filter(None, [column, layout.resolved]):
            sheet, questions = self.holding(name)
            times = read_times(sheet, name).values
            np.maximum.at(closes, questions, times)
            if name == column:
                np.minimum.at(opens, questions, times)
        return Timeline(column, opens, closes)

    def in_order(self, questions: Indices) -> Indices:
        """The permutation that puts `questions` in order of time, or else of the file."""
        if self.timeline is None:
            return questions.argsort(kind="stable")
        return np.lexsort((questions, self.timeline.opens[questions]))

    @cached_property
    def _dates(self) -> str | None:
        return first_date_column(self.sheet, other_than=self.layout.resolved)


def first_date_column(sheet: Sheet, other_than: str | None = None) -> str | None:
    for name, cells in zip(sheet.columns, sheet.cells, strict=True):
        if name and fold(name) != fold(other_than or ""):
            first = (str(cell).strip() for cell in cells[:3].to_pylist() if cell)
            if DATE.match(next(first, "")):
                return name
    return None
