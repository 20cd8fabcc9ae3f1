"""Which questions of a panel are related, and so do not count as independent evidence."""

from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Indices
from msrlab.exchange.errors import InputError
from msrlab.scenario.study import Panel
from msrlab.tables.sheet import Sheet
from msrlab.tables.times import read_times

TIME_WORDS = ("date", "day", "week", "month", "year", "time")


def clusters_of(sheet: Sheet, panel: Panel, first_rows: Indices) -> tuple[list[str], list[int]]:
    """The columns that cluster the questions, and each question's cluster."""
    if panel.cluster:
        for column in panel.cluster:
            if not _is_one_for_each_question(sheet, column, panel.question):
                raise ValueError(
                    f"`cluster`: {column!r} differs between the rows of one question: "
                    "name a column that describes whole questions"
                )
        return panel.cluster, _keys(sheet, panel.cluster)[first_rows].tolist()
    for column in () if panel.cluster is not None else (*panel.question, *sheet.columns):
        if _is_date(sheet.take(first_rows), column) and _is_one_for_each_question(
            sheet, column, panel.question
        ):
            dates = _keys(sheet, [column])[first_rows].tolist()
            if 1 < len(set(dates)) < len(dates):
                return [column], dates
    return [], list(range(len(first_rows)))


def _keys(sheet: Sheet, columns: Sequence[str]) -> Indices:
    keys = np.zeros(len(sheet), np.int64)
    for codes in map(sheet.codes, columns):
        keys = np.unique(keys * (codes.max() + 1) + codes, return_inverse=True)[1]
    return keys


def _is_one_for_each_question(sheet: Sheet, column: str, question: Sequence[str]) -> bool:
    return bool(_keys(sheet, [*question, column]).max() == _keys(sheet, question).max())


def _is_date(sheet: Sheet, column: str) -> bool:
    if any(word in TIME_WORDS for word in column.lower().replace("_", " ").split()):
        return True
    try:
        return read_times(sheet, column).dated
    except InputError:
        return False
