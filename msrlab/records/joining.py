"""Matching the rows of a file of results to the questions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Indices
from msrlab.exchange.errors import InputError
from msrlab.tables.labels import combined, fold, loose
from msrlab.tables.sheet import Sheet


class Join(NamedTuple):
    """Keys that are equal where a result is a question's."""

    of_result: Indices
    of_question: Indices
    notes: list[str]


def join(sheet: Sheet, of_row: Indices, used: Flags, table: Sheet, on: Sequence[str]) -> Join:
    """`used` are the rows of `sheet` that say what their question is joined by."""
    notes: list[str] = []
    keys = combined([_codes(sheet, table, column, notes) for column in on])
    rows = np.flatnonzero(used)
    of_question = np.zeros(of_row.max() + 1, np.int64)
    of_question[of_row[rows[::-1]]] = keys[rows[::-1]]
    for row in rows[keys[rows] != of_question[of_row[rows]]][:1]:
        raise InputError(
            f"{sheet.name}, row {sheet.rows[row]}: its {', '.join(map(repr, on))} differs from "
            "another row's of the same question. Add the column that differs to --question."
        )
    return Join(keys[len(sheet) :], of_question, notes)


def _codes(sheet: Sheet, table: Sheet, column: str, notes: list[str]) -> Indices:
    """One column of both tables. 06 joins 6, and NY ny, unless a table tells such labels apart."""
    (codes, ours), (their_codes, theirs) = sheet.encoded(column), table.encoded(column)
    places = np.array(pc.index_in(theirs, ours).fill_null(-1), dtype=np.int64)
    unmatched = np.count_nonzero(places >= 0) < min(len(ours), len(theirs))
    for key_of in (loose, fold) if unmatched else ():
        near, keys = ({key_of(n): k for k, n in enumerate(t.to_pylist())} for t in (ours, theirs))
        if len(near) == len(ours) and len(keys) == len(theirs):
            exact, places = places, np.array([near.get(key, -1) for key in keys])
            for other in np.flatnonzero(places != exact)[:1]:
                notes.append(
                    f"In {column!r} the files are joined despite letter case or leading zeros: "
                    f"{ours[places[other]].as_py()!r} is taken for {theirs[other].as_py()!r}."
                )
            break
    places = np.where(places < 0, len(ours) + np.arange(len(theirs)), places)
    return np.concatenate([codes, places[their_codes]])
