"""From the chosen rows of a table to forecasts, each over its question's own outcomes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix
from msrlab.records.outcomes import OutcomeSets, named_pairs, outcome_sets
from msrlab.records.record import Forecasts
from msrlab.records.rows import Rows
from msrlab.tables.forecasts import Column, Entries, across, assemble
from msrlab.tables.labels import first_rows, numbered

MISSPELT = (
    "may be misspelt: no forecast of this question names its result and all of its outcomes. "
    "Correct the spelling, or give the outcomes left out a row with 0."
)


class Part(NamedTuple):
    """A long table, or one forecaster's column of a wide one."""

    columns: Sequence[Column]
    rows: Indices
    """Those that are scored."""


class Assembled(NamedTuple):
    parts: list[Forecasts]
    sets: OutcomeSets
    results: Indices
    """The slot of each question's result."""


def yes_or_no(rows: Rows, parts: Sequence[Part], results: Indices) -> Assembled:
    found = []
    for place, ((column,), chosen) in enumerate(parts):
        chances = np.empty((2, len(chosen)))
        chances[0] = column.at(rows.sheet, chosen)
        np.subtract(1, chances[0], out=chances[1])
        found.append(_forecasts(rows, place, chosen, chances.T))
    return Assembled(found, OutcomeSets.shared(["yes", "no"], len(results)), results)


def named_outcomes(
    rows: Rows, parts: Sequence[Part], results: Indices, names: Sequence[str]
) -> Assembled:
    """A question's outcomes are those that its forecasts state, and its result."""
    stated, count = [_entries(rows, part) for part in parts], len(names)
    asked = [rows.question[entries.rows] for entries in stated]
    about = [questions[entries.forecast] for questions, entries in zip(asked, stated, strict=True)]
    pairs = named_pairs(about, [entries.outcome for entries in stated], count)
    sizes = np.bincount(pairs // count, minlength=len(results))
    answered = np.flatnonzero(sizes)
    happened = answered * count + results[answered]
    unstated = happened[~np.isin(happened, pairs)]
    if rows.outcomes is not None:
        _refuse_stray_outcomes(rows, rows.outcomes.codes, stated, sizes, unstated, count)
    pairs = np.sort(np.append(pairs, unstated))
    forecasts = sum(map(len, asked))
    sets, places = outcome_sets(pairs, names, len(results), forecasts, rows.sheet.name)
    found = []
    for place, entries in enumerate(stated):
        chances = assemble(
            rows.sheet,
            entries._replace(outcome=sets.slots(about[place], places[entries.outcome])),
            sets.sizes(asked[place]),
            lambda row: sets.names_in(rows.question[row]),
            rows.describe,
            odds=rows.layout.odds,
            width=sets.width,
        )
        found.append(_forecasts(rows, place, entries.rows, chances))
    slots = np.full(len(results), -1)
    slots[answered] = sets.slots(answered, places[results[answered]])
    return Assembled(found, sets, slots)


def _entries(rows: Rows, part: Part) -> Entries:
    if rows.outcomes is None:
        return across(rows.sheet, part.columns, part.rows)
    forecast, values = (
        numbered(pick(rows.forecast, part.rows)),
        part.columns[0].at(rows.sheet, part.rows),
    )
    outcome = pick(rows.outcomes.codes, part.rows)
    return Entries(part.rows[first_rows(forecast)], forecast, outcome, values)


def _forecasts(rows: Rows, place: int, chosen: Indices, chances: Matrix) -> Forecasts:
    who = (
        np.broadcast_to(place, len(chosen))
        if rows.people is None
        else pick(rows.people.codes, chosen)
    )
    return Forecasts(who, pick(rows.question, chosen), chosen, chances)


def pick(values: Indices, rows: Indices) -> Indices:
    """`values[rows]` for rows in order, without a copy if they are all."""
    return values if len(rows) == len(values) else values.take(rows)


def _refuse_stray_outcomes(
    rows: Rows,
    labels: Indices,
    stated: Sequence[Entries],
    sizes: Indices,
    unstated: Indices,
    count: int,
) -> None:
    """A misspelt outcome must not pass for a new one, which would leave the true one with 0."""
    fullest = np.zeros(len(sizes), np.int64)
    for entries in stated:
        np.maximum.at(fullest, rows.question[entries.rows], np.bincount(entries.forecast))
    faulty = fullest < sizes
    if len(unstated):  # An earlier revision, or somebody not asked for, may vouch for the name.
        faulty[unstated[~np.isin(unstated, rows.question * count + labels)] // count] = True
    if faulty.any():
        own = np.flatnonzero(rows.question == faulty.argmax())
        rarest = own[np.bincount(labels)[labels[own]].argmin()]
        raise rows.sheet.error(rarest, str(rows.layout.outcome), MISSPELT)
