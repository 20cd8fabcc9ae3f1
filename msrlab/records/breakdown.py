"""Scores for each value of a column, or for each bucket of its numbers."""

from itertools import pairwise
from typing import Any

import numpy as np

from msrlab.exchange.arrays import Indices
from msrlab.exchange.errors import InputError
from msrlab.exchange.forecasts.scores import brier_score, log_score
from msrlab.records.record import Record
from msrlab.tables.labels import Labels
from msrlab.tables.sheet import Sheet

MOST_GROUPS = 1_000
MOST_SCORES = 2_000_000  # Groups x forecasters.


def breakdown(record: Record, column: str, buckets: int | None) -> dict[str, dict[str, Any]]:
    """{group: {forecaster: scores}}. A pool is in a group if all its question's forecasts are."""
    of_row, names = _groups(record, column, buckets)
    questions, count = record.questions, len(record.forecasters)
    if len(names) > MOST_GROUPS or len(names) * count > MOST_SCORES:
        raise InputError(
            f"{record.name}: --by {column!r} makes {len(names):,} groups, which is too many. For a "
            "column of numbers add --buckets 4; otherwise choose another column."
        )
    scored = _scored_rows(record)
    own, groups = questions.of_row[scored], of_row[scored]
    of_question = np.full(len(questions), -1)
    of_question[own] = groups
    of_question[own[groups != of_question[own]]] = -1
    sums = np.zeros((3, len(names) + 1, count))  # The last group takes what is in none.
    for batch in record.batches():
        results = questions.results[batch.question]
        group = np.where(batch.row < 0, of_question[batch.question], of_row[batch.row])
        np.add.at(sums[0], (group, batch.who), 1.0)
        np.add.at(sums[1], (group, batch.who), brier_score(batch.chances, results))
        np.add.at(sums[2], (group, batch.who), log_score(batch.chances, results))
    return {
        name: {
            record.forecasters[who]: {
                "questions": int(n[who]),
                "brier": brier[who] / n[who],
                "log": log[who] / n[who],
            }
            for who in np.flatnonzero(n)
        }
        for name, n, brier, log in zip(names, *sums[:, :-1], strict=True)
        if n.any()
    }


def _scored_rows(record: Record) -> Indices:
    scored = np.zeros(len(record.questions.sheet) + 1, bool)  # The last takes the pools' -1.
    for part in record.parts:
        scored[part.row] = True
    return np.flatnonzero(scored[:-1])


def _groups(record: Record, column: str, buckets: int | None) -> Labels:
    """The group of each row of forecasts, from a column of either table."""
    questions, scored = record.questions, _scored_rows(record)
    here = questions.sheet.has(column) or not questions.result_sheet.has(column)
    rows = scored if here else questions.result_row[questions.of_row[scored]]
    rows, place = np.unique(rows, return_inverse=True)
    sheet = (questions.sheet if here else questions.result_sheet).take(rows)
    codes, names = _buckets(sheet, column, buckets) if buckets else sheet.labels(column)
    of_row = np.full(len(questions.sheet), -1)
    of_row[scored] = codes[place]
    return Labels(of_row, [name or "(empty)" for name in names])


def _buckets(sheet: Sheet, column: str, count: int) -> Labels:
    """Ranges with about equally many rows. Equal numbers stay together."""
    values, text = sheet.numbers(column)
    sheet.refuse(text | np.isinf(values), column, "is not a number. Leave out --buckets.")
    ordered = np.sort(values[~np.isnan(values)])
    cuts = np.arange(count) * len(ordered) // count
    starts = np.unique(np.searchsorted(ordered, ordered[cuts[cuts < len(ordered)]]))
    names = [
        f"{ordered[start]:.15g} to {ordered[end - 1]:.15g}"
        for start, end in pairwise([*starts, len(ordered)])
    ]
    codes = np.searchsorted(ordered[starts], values, side="right") - 1
    return Labels(np.where(np.isnan(values), len(names), codes), [*names, ""])
