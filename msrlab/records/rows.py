"""The rows of a table of forecasts: whose each is, and about which question and outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msrlab.exchange.arrays import Indices
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout
from msrlab.records.questions import Questions, first_date_column, first_rows, numbered
from msrlab.tables.forecasts import refuse_repeats
from msrlab.tables.sheet import Labels, Sheet
from msrlab.tables.times import read_times

MOST_CHANCES = 100_000_000  # Forecasts x outcomes.
REPEATED = (
    "Add to --question the column that tells them apart, or keep the later with --last. A long "
    "table needs --forecaster, and --outcome if it has a row for each outcome."
)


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
            self.sheet.refuse_unnamed(people)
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

    @cached_property
    def numbers(self) -> Indices:
        """Each row's forecast, counted in order of appearance."""
        return numbered(self.forecast)

    @cached_property
    def firsts(self) -> Indices:
        """The first row of each forecast."""
        return first_rows(self.numbers)

    def describe(self, row: int) -> str:
        texts = (self.sheet.text(column, np.array([row])) for column in self.layout.key)
        about = ", ".join(text[0].as_py() for text in texts)
        by = f" of {self.people.names[self.people.codes[row]]!r}" if self.people else ""
        return f"the forecast{by}" + (f" for {about!r}" if about else "")


def forecast_rows(sheet: Sheet, of_row: Indices, layout: Layout) -> Rows:
    rows = Rows(layout, sheet, np.arange(len(sheet)), of_row)
    if layout.last:
        column = layout.time or first_date_column(sheet, other_than=layout.resolved)
        times = read_times(sheet, column).values if column and sheet.has(column) else rows.place
        newest_first = times.argsort(kind="stable")[::-1]
        kept = np.sort(newest_first[first_rows(numbered(rows.cell[newest_first]))])
        return Rows(layout, sheet.take(kept), kept, of_row[kept])
    if layout.key:
        refuse_repeats(sheet, rows.cell, rows.describe, REPEATED)
    return rows


def outcomes_of(rows: Rows) -> list[str]:
    sheet, layout = rows.sheet, rows.layout
    if rows.outcomes is None:
        named = distinct_columns(sheet, layout.probability)
        return named if len(named) > 1 else ["yes", "no"]
    if len(rows.outcomes.names) < 2:
        raise InputError(
            f"{sheet.name}: column {layout.outcome!r} names only one outcome. Leave out --outcome "
            "if each probability is of a result that is 1 or 0."
        )
    return rows.outcomes.names


def refuse_stray_outcomes(rows: Rows, outcomes: Labels, questions: Questions) -> None:
    """A misspelt outcome must not pass for a new one, which would leave the true one with 0."""
    sheet, column, count = rows.sheet, str(rows.layout.outcome), len(outcomes.names)
    if len(rows.firsts) * count > MOST_CHANCES:
        raise InputError(
            f"{sheet.name}: {len(rows.firsts):,} forecasts x {count:,} outcomes is past the limit "
            f"of {MOST_CHANCES:,}. Check --outcome, or split the table."
        )
    named, fullest = np.zeros((len(questions), count), bool), np.zeros(len(questions), np.int64)
    named[rows.question, outcomes.codes] = True
    np.maximum.at(fullest, rows.question[rows.firsts], np.bincount(rows.numbers))
    faulty = fullest < named.sum(axis=1)
    faulty |= (questions.results >= 0) & ~named[np.arange(len(questions)), questions.results]
    if faulty.any():
        own = np.flatnonzero(rows.question == faulty.argmax())
        rarest = own[np.bincount(outcomes.codes)[outcomes.codes[own]].argmin()]
        problem = (
            "may be misspelt: no forecast of this question names its result and all of its "
            "outcomes. Correct the spelling, or give the outcomes left out a row with 0."
        )
        raise sheet.error(rarest, column, problem)


def distinct_columns(sheet: Sheet, wanted: Sequence[str]) -> list[str]:
    names = [sheet.columns[sheet.find(column)] for column in wanted]
    if len(set(names)) < len(names):
        raise InputError(f"{', '.join(wanted)}: a column is listed twice. List each once.")
    return names
