"""The questions of a record: which rows belong to each, what it is called, and when it ran."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout
from msrlab.tables.labels import combined, first_rows
from msrlab.tables.numbers import BLANKS
from msrlab.tables.revisions import date_columns, is_by_row
from msrlab.tables.sheet import Sheet
from msrlab.tables.times import Times, read_times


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

    def late(self) -> Flags:
        """The rows that count and are dated after their result."""
        time, rows = self.layout.time, np.flatnonzero((self.results[self.of_row] >= 0) & self.used)
        dates = [] if is_by_row(self.sheet, time) else [time] if time else self._date_columns
        found = [self._after_result(rows, column) for column in dates]
        found = [late for late in found if not late.all()] or found  # Such as a day of payment.
        if not found or any((other != found[0]).any() for other in found):
            choice = f", {' or '.join(map(repr, dates[:8]))}," if dates else ""
            raise InputError(
                f"{self.sheet.name}: --resolved needs the dates of the forecasts. Name their "
                f"column{choice} with --time."
            )
        late = np.zeros(len(self.sheet), bool)
        late[rows] = found[0]
        return late

    def _after_result(self, rows: Indices, column: str) -> Flags:
        made, known = read_times(self.sheet.take(rows), column), self._known
        if made.dated != known.dated:
            raise InputError(
                f"{self.sheet.name}: of {column!r} and {self.layout.resolved!r}, one holds dates "
                "and the other numbers. Write both in one way."
            )
        deadline = known.values[self.of_row[rows]]
        # A result that is dated by its day alone may have come at the end of that day.
        by_day = made.dated & (deadline == np.floor(deadline))
        return np.asarray(np.where(by_day, np.floor(made.values), made.values) > deadline)

    @cached_property
    def _known(self) -> Times:
        """When each question's result became known; nan where that is not said."""
        column = str(self.layout.resolved)
        sheet, questions = self.holding(column)
        said = np.flatnonzero(~sheet.labels(column).among(BLANKS))
        if not len(said):
            raise InputError(f"{sheet.name}: column {column!r} is empty. Leave out --resolved.")
        times, known = read_times(sheet.take(said), column), np.full(len(self), np.nan)
        np.fmin.at(known, questions[said], times.values)
        return times._replace(values=known)

    @cached_property
    def timeline(self) -> Timeline | None:
        """A question runs from its first date to its last, or to the date of its result."""
        if (column := self._dates) is None:
            return None
        opens, closes = np.full(len(self), np.inf), np.full(len(self), -np.inf)
        sheet, questions = self.holding(column)
        times = read_times(sheet, column).values
        np.minimum.at(opens, questions, times)
        np.maximum.at(closes, questions, times)
        if self.layout.resolved:
            closes = np.fmax(closes, self._known.values)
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
        return self.layout.time or self.time or next(iter(self._date_columns), None)

    @cached_property
    def _date_columns(self) -> list[str]:
        return date_columns(self.sheet, filter(None, [self.layout.resolved]))
