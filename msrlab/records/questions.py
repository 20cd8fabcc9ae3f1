"""The questions of a record: which rows belong to each, what it is called, and when it ran."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.records.layout import Layout
from msrlab.tables.labels import combined, first_rows
from msrlab.tables.revisions import after_result, date_columns, is_by_row, times_in, when_known
from msrlab.tables.sheet import Sheet
from msrlab.tables.times import Times


def distinct(sheet: Sheet, columns: Sequence[str]) -> Indices:
    """A number for each row, which rows share if they agree in all of `columns`."""
    return combined([sheet.encoded(column)[0] for column in columns])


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
    notes: list[str]
    """How the results were read, where a user could have meant otherwise."""
    used: Flags | bool = True
    """The rows whose forecasts count."""
    time: str | None = None
    """The column that ordered revisions, if there were any."""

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
        """The rows that count in whichever table has `column`, and their questions."""
        rows = np.flatnonzero((self.results[self.of_row] >= 0) & self.used)
        if self.sheet.has(column) or not self.result_sheet.has(column):
            return self.sheet.take(rows), self.of_row[rows]
        settled = np.unique(self.of_row[rows])
        return self.result_sheet.take(self.result_row[settled]), settled

    def late(self, resolved: str) -> Flags:
        """The rows that count and are dated after their result."""
        rows, late = (
            np.flatnonzero((self.results[self.of_row] >= 0) & self.used),
            np.zeros(len(self.sheet), bool),
        )
        known = self._known(resolved, at_latest=True)
        deadlines = known._replace(values=known.values[self.of_row[rows]])
        late[rows] = after_result(self.sheet.take(rows), deadlines, self.layout.time, resolved)
        return late

    def _known(self, resolved: str, *, at_latest: bool = False) -> Times:
        sheet, questions = self.holding(resolved)
        return when_known(sheet, resolved, questions, len(self), at_latest=at_latest)

    @cached_property
    def timeline(self) -> Timeline | None:
        """A question runs from its first date to its last, or to the date of its result."""
        if (column := self._dates) is None:
            return None
        opens, closes = np.full(len(self), np.inf), np.full(len(self), -np.inf)
        sheet, questions = self.holding(column)
        times = times_in(sheet, column).values
        np.minimum.at(opens, questions, times)
        np.maximum.at(closes, questions, times)
        if self.layout.resolved:
            closes = np.fmax(closes, self._known(self.layout.resolved).values)
        return Timeline(column, opens, closes)

    def in_order(self, questions: Indices) -> Indices:
        """The permutation that puts `questions` in order of time, or else of the file."""
        if self.timeline is None:
            return questions.argsort(kind="stable")
        return np.lexsort((questions, self.timeline.opens[questions]))

    @cached_property
    def _dates(self) -> str | None:
        if is_by_row(self.sheet, self.layout.time):
            return None
        dates = date_columns(
            self.sheet, filter(None, [self.layout.resolved, self.layout.forecaster])
        )
        return self.layout.time or self.time or next(iter(dates), None)
