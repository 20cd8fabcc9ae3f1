"""A panel: many forecasters' answers to one question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.errors import InputError, suggest
from msrlab.tables.forecasts import (
    Entries,
    across,
    assemble,
    distinct_columns,
    match_outcomes,
    read_column,
    refuse_repeats,
    repeated_rows,
)
from msrlab.tables.labels import first_rows, fold, numbered, places_of
from msrlab.tables.reader import read_csv
from msrlab.tables.revisions import (
    after_result,
    changing_columns,
    date_columns,
    order_revisions,
    when_known,
)
from msrlab.tables.selection import respelled, select
from msrlab.tables.sheet import Sheet

Probability: TypeAlias = str | Sequence[str] | Mapping[str, str]

REPEATED = (
    "Use `where` to pick the rows of one question. If they are revisions, name the column that "
    "orders them with --time, or give --time 'row' if lower rows are later."
)
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
LARGEST_KEPT = 20_000_000  # Bytes of a file that stays parsed, for a study of all its questions.


class Panel(NamedTuple):
    names: list[str]
    beliefs: Matrix
    """A row for each forecaster, in the order of the event's outcomes. Zeros stay zeros."""
    sheet: Sheet
    """The rows that gave them."""
    member: Indices
    """Whose each of those rows is."""
    notes: list[str]

    def numbers(self, column: str) -> Vector:
        """Each forecaster's number in a column; nan where its rows are all empty."""
        values, other = self.sheet.numbers(column, percent=self.sheet.in_percent(column))
        self.sheet.refuse(other, column, "is not a number.")
        own = np.full(len(self.names), np.nan)
        np.fmax.at(own, self.member, values)
        problem = "differs from another row's of the same forecaster. Give each one value."
        self.sheet.refuse(values < own[self.member], column, problem)
        return own

    def error(self, member: int, column: str, problem: str) -> InputError:
        return self.sheet.error(int(np.argmax(self.member == member)), column, problem)


def probability_columns(probability: Probability, outcomes: Sequence[str]) -> list[str]:
    """One column, or one for each outcome in their order. A column's name outranks its place."""
    if isinstance(probability, str):
        return [probability]
    columns = list(probability.values() if isinstance(probability, Mapping) else probability)
    places = places_of(list(probability), outcomes).tolist()
    if sorted(places) == list(range(len(outcomes))):
        return [columns[places.index(place)] for place in range(len(outcomes))]
    if isinstance(probability, Mapping) and -1 in places:
        stray = list(probability)[places.index(-1)]
        raise InputError(
            f"{stray!r} in --probability is not an outcome. {suggest(stray, outcomes)}"
        )
    in_order = all(place in (-1, own) for own, place in enumerate(places))
    if not in_order or len(columns) not in (1, len(outcomes)):
        raise InputError(
            f"--probability needs one column for each of the {len(outcomes)} outcomes: a list in "
            "their order, or a table of outcome = column."
        )
    return columns


def read_panel(
    data: bytes,
    name: str,
    *,
    where: Mapping[str, str],
    forecaster: str,
    probability: Probability,
    outcomes: Sequence[str],
    outcome: str | None = None,
    time: str | None = None,
    resolved: str | None = None,
    day_first: bool | None = None,
    any_case: bool = False,
    read_as: str | None = None,
    percent: bool | None = None,
    odds: bool = False,
    decimal: str | None = None,
    others: Sequence[str] = (),
) -> Panel:
    """The options are the keys of `[agents.forecasts]`, and `others` the members' other columns.

    A lone probability is of the first of two outcomes. Somebody who gives none is left out.
    """
    wanted = probability_columns(probability, outcomes)
    if outcome is None and len(wanted) == 1 and len(outcomes) != 2:
        raise InputError(
            f"{name}: one probability each cannot cover {len(outcomes)} outcomes. Give "
            "--probability a column for each, or name the column of each row's outcome with "
            "--outcome."
        )
    if wanted == [probability] and not (outcome or read_as) and places_of(wanted, outcomes) == 1:
        raise InputError(
            f"{name}: a lone --probability is the first outcome's, and {probability!r} names the "
            "second. List that outcome first, or give a column for each."
        )
    if outcome is not None and len(wanted) > 1:
        raise InputError(
            "outcomes are in rows (--outcome) or in columns (--probability): give one."
        )
    needs = (forecaster, *wanted, *where, *filter(None, [outcome, resolved]), *others)
    read = _parsed if len(data) <= LARGEST_KEPT else read_csv
    sheet = replace(read(data, name, needs, decimal), day_first=day_first)
    sheet = respelled(sheet, [*where, forecaster], any_case, read_as)
    sheet, notes = select(sheet, where, forecaster)
    columns = [
        read_column(sheet, c, percent=percent, odds=odds) for c in distinct_columns(sheet, wanted)
    ]
    stated = np.logical_or.reduce([column.stated for column in columns])
    if not stated.any():
        raise InputError(f"{name}: column {wanted[0]!r} is empty in every row chosen.")
    if (
        resolved
        and (late := late_rows(sheet, stated, np.zeros(len(sheet), np.int64), time, resolved)).any()
    ):
        notes.append(f"rows dated after the result are left out ({late.sum():,})")
        if not (stated := stated & ~late).any():
            raise InputError(f"{name}: every forecast is dated after {resolved!r}.")
    people = sheet.people(forecaster)

    def describe(row: int) -> str:
        return f"the forecast of {people.names[people.codes[row]]!r}"

    cell = people.codes
    if outcome is not None:
        sheet.refuse_unnamed(forecaster, stated)
        places = match_outcomes(sheet, outcome, outcomes, stated)
        cell = cell * len(outcomes) + places
    rows, order = _latest(sheet, stated, people.codes, cell, time, needs, describe)
    notes += order
    member = numbered(people.codes[rows])
    firsts = rows[first_rows(member)]
    scaled = partial(assemble, sheet, outcomes_of=lambda _: outcomes, describe=describe, odds=odds)
    sizes = np.full(len(firsts), len(outcomes))
    if outcome is not None:
        beliefs = scaled(Entries(firsts, member, places[rows], columns[0].at(sheet, rows)), sizes)
    elif len(columns) > 1:
        beliefs = scaled(across(sheet, columns, rows), sizes)
    else:
        chances = columns[0].at(sheet, rows)
        beliefs = np.column_stack([chances, 1 - chances])
    everybody = len(rows) == len(sheet)
    names = people.names if everybody else [people.names[code] for code in people.codes[firsts]]
    if others and len(names) > 1 and fold(names[-1]) in TOTALS:
        raise sheet.error(
            firsts[-1], forecaster, "looks like a sum or mean of the rows above. Delete the row."
        )
    if silent := len(people.names) - len(names):
        notes.append(f"forecasters with no forecast are left out ({silent:,})")
    return Panel(names, np.ascontiguousarray(beliefs), sheet.take(rows), member, notes)


_parsed = lru_cache(maxsize=1)(read_csv)


def late_rows(
    sheet: Sheet, stated: Flags, question: Indices, time: str | None, resolved: str
) -> Flags:
    """Which of the `stated` rows are dated after their question's result."""
    known = when_known(sheet, resolved, question, question.max() + 1, at_latest=True)
    rows, late = np.flatnonzero(stated), np.zeros(len(sheet), bool)
    deadlines = known._replace(values=known.values[question[rows]])
    late[rows] = after_result(sheet.take(rows), deadlines, time, resolved)
    return late


def _latest(
    sheet: Sheet,
    stated: Flags,
    who: Indices,
    cell: Indices,
    time: str | None,
    known: Sequence[str],
    describe: Callable[[int], str],
) -> tuple[Indices, list[str]]:
    """The rows of everybody's last revision, and a note on what ordered them.

    Without `time`, rows that differ in more than their date may be of different questions.
    """
    rows = np.flatnonzero(stated)
    if time is None and not len(repeated_rows(cell[rows])):
        return rows, []
    own = sheet.take(rows)
    if time is None:
        changing = list(changing_columns(own, cell[rows], known))
        if len(changing) != 1 or changing[0] not in date_columns(own, known):
            refuse_repeats(sheet, rows, cell[rows], describe, REPEATED)
    revisions = order_revisions(own, who[rows], cell[rows], time, known)
    kept, tied = revisions.latest()
    return rows[kept], [revisions.described(tied)] if len(kept) < len(rows) else []
