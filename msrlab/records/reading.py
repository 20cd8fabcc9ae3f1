"""From a wide or long table to a `Record`. A row that is not scored is never refused."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices
from msrlab.exchange.errors import InputError
from msrlab.records.assembly import Part, named_outcomes, pick, yes_or_no
from msrlab.records.columns import read_columns
from msrlab.records.layout import Layout, TableSource
from msrlab.records.questions import Questions
from msrlab.records.record import Dropped, Record
from msrlab.records.results import marks_of_no_forecast, read_questions, result_table
from msrlab.records.rows import Rows
from msrlab.tables.forecasts import Column, refuse_repeats
from msrlab.tables.numbers import BLANKS
from msrlab.tables.revisions import order_revisions

REPEATED = (
    "Add to --question the column that tells them apart, or keep the later with --last. A long "
    "table needs --forecaster, and --outcome if it has a row for each outcome."
)


class Revised(NamedTuple):
    replaced: int
    by: str | None
    notes: list[str]


def read_record(source: TableSource, layout: Layout) -> Record:
    whole = layout.open(source, layout.needs, "the DataFrame")
    table, rows = result_table(whole, layout), Rows(layout, whole.where(layout.where))
    missing = marks_of_no_forecast(rows.sheet, table, layout)
    columns, left_out = read_columns(rows.sheet, layout, missing)
    groups = [columns] if layout.probability else [[column] for column in columns]
    given = _stated(columns, len(rows.sheet))
    if rows.asked is not None:
        given &= rows.asked
    _require_forecasts(rows, given)
    rows.refuse_blanks(given)

    names = rows.outcomes.names if rows.outcomes else [column.name for column in groups[0]]
    outcomes = names if len(names) > 1 else ["yes", "no"]
    questions = read_questions(
        rows.sheet, rows.question, outcomes, layout, table, given, rows.asked
    )
    used, unsettled, late = _in_time(rows, groups, questions, given)
    parts, revised = _parts(rows, groups, used)
    if len(names) > 1:
        found = named_outcomes(rows, parts, questions.results, names)
    else:
        found = yes_or_no(rows, parts, questions.results)

    marked = _marked(rows, columns) if missing else 0
    record = Record(
        found.sets,
        _people(rows, groups),
        replace(questions, results=found.results, used=used, time=revised.by),
        found.parts,
        left_out,
        Dropped(unsettled, late, marked, revised.replaced, revised.by),
        [*revised.notes, *rows.notes(whole), *_units(rows, groups), *questions.notes],
    )
    record = _without_the_silent(record, rows)
    return _common(record) if layout.common else record


def _in_time(
    rows: Rows, groups: Sequence[Sequence[Column]], questions: Questions, used: Flags
) -> tuple[Flags, Indices, int]:
    """The rows that came before a result, the questions with none, and how many came after."""
    unsettled, late = np.zeros(0, np.int64), 0
    if (questions.results < 0).any():
        is_open = questions.results[rows.question] < 0
        unsettled, used = np.unique(rows.question[used & is_open]), used & ~is_open
        _require_forecasts(rows, used)
    if rows.layout.resolved:
        after = replace(questions, used=used).late(rows.layout.resolved)
        late, used = _count(rows, groups, after), used & ~after
        _require_forecasts(rows, used)
    return used, unsettled, late


def _stated(columns: Sequence[Column], count: int) -> Flags:
    stated = np.zeros(count, bool)
    for column in columns:
        stated |= column.stated
    return stated


def _require_forecasts(rows: Rows, used: Flags) -> None:
    if not used.any():
        in_time = " made before that result" if rows.layout.resolved else ""
        raise InputError(
            f"{rows.sheet.name} has no forecast of a question with a result{in_time}. A wide table "
            "needs a column of probabilities for each forecaster, and a long one needs "
            "--probability."
        )


def _count(rows: Rows, groups: Sequence[Sequence[Column]], among: Flags) -> int:
    """How many forecasts some rows hold. One that is spread over rows counts once a revision."""
    total = 0
    for columns in groups:
        cell, firsts, repeats = np.unique(
            rows.cell[own := _stated(columns, len(among)) & among], True, return_counts=True
        )
        forecast = np.unique(rows.forecast[own][firsts], return_inverse=True)[1]
        most = np.zeros(len(cell), np.int64)
        np.maximum.at(most, forecast, repeats)
        total += int(most.sum())
    return total


def _marked(rows: Rows, columns: Sequence[Column]) -> int:
    """How many cells are no forecast only because of `missing`."""
    total = 0
    for column in columns:
        own = np.flatnonzero(~column.stated & (True if rows.asked is None else rows.asked))
        texts = rows.sheet.text(column.name, own).value_counts().to_pylist()
        total += sum(each["counts"] for each in texts if each["values"].lower() not in BLANKS)
    return total


def _parts(
    rows: Rows, groups: Sequence[Sequence[Column]], used: Flags
) -> tuple[list[Part], Revised]:
    """The rows that are scored, and what became of earlier revisions."""
    layout, chosen = rows.layout, np.flatnonzero(used)
    if layout.outcome and layout.forecaster and not layout.forecasters:
        rows.sheet.refuse_unnamed(layout.forecaster, used)
    stated = [used if len(groups) == 1 else own[0].stated & used for own in groups]
    if not layout.last:
        if layout.key:
            refuse_repeats(rows.sheet, chosen, pick(rows.cell, chosen), rows.describe, REPEATED)
        places = (chosen if own is used or own.all() else np.flatnonzero(own) for own in stated)
        return list(map(Part, groups, places)), Revised(0, None, [])
    known = [column.name for own in groups for column in own]
    known += [*layout.result_columns, *filter(None, [layout.resolved])]
    forecast, cell, time = rows.forecast[chosen], rows.cell[chosen], layout.time
    revisions = order_revisions(rows.sheet.take(chosen), forecast, cell, time, known)
    latest = [revisions.latest(own[chosen]) for own in stated]
    parts = [Part(own, chosen[last.kept]) for own, last in zip(groups, latest, strict=True)]
    replaced = sum(map(np.count_nonzero, stated)) - sum(len(part.rows) for part in parts)
    note = f"Revised forecasts: {revisions.described(sum(last.tied for last in latest))}."
    return parts, Revised(int(replaced), revisions.column, [note] if replaced else [])


def _people(rows: Rows, groups: Sequence[Sequence[Column]]) -> list[str]:
    if rows.people:
        return rows.people.names
    return [own[0].name if len(own) == 1 else "forecast" for own in groups]


def _units(rows: Rows, groups: Sequence[Sequence[Column]]) -> list[str]:
    layout = rows.layout
    if layout.odds:
        if layout.outcome or len(groups[0]) > 1:
            return ["The inverses of the odds are scaled to sum to 1, which removes the margin."]
        return ["Each probability is the inverse of the odds, with any margin left in."]
    headed = [repr(c.name) for own in groups for c in own if rows.sheet.in_percent(c.name)]
    if headed and not layout.percent:
        return [f"Columns headed with %, such as {headed[0]}, are read as percentages."]
    return []


def _without_the_silent(record: Record, rows: Rows) -> Record:
    heard = np.zeros(len(record.forecasters), dtype=bool)
    for part in record.parts:
        heard[part.who[:1] if part.is_column else part.who] = True
    if heard.all():
        return record
    silent: Indices = np.flatnonzero(~heard)
    if rows.people and rows.asked is not None:
        silent = silent[np.isin(silent, rows.people.codes[rows.asked])]
    kept = np.flatnonzero(heard)
    return replace(
        record,
        forecasters=[record.forecasters[who] for who in kept],
        parts=[p._replace(who=np.searchsorted(kept, p.who)) for p in record.parts if len(p.who)],
        left_out=record.left_out | {record.forecasters[who]: "no forecasts" for who in silent},
    )


def _common(record: Record) -> Record:
    shared = record.answers == len(record.forecasters)
    if not shared.any():
        raise InputError(
            f"{record.name}: no question was answered by all {len(record.forecasters)} "
            "forecasters. Choose fewer with --forecasters, or leave out --common."
        )
    return replace(record, parts=[part.keep(shared[part.question]) for part in record.parts])
