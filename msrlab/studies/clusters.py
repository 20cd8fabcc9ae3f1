"""Which questions of a panel are related, and so do not count as independent evidence."""

from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Indices
from msrlab.exchange.errors import InputError
from msrlab.records.questions import distinct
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
        return panel.cluster, distinct(sheet, panel.cluster)[first_rows].tolist()
    for column in () if panel.cluster is not None else (*panel.question, *sheet.columns):
        if _is_date(sheet.take(first_rows), column) and _is_one_for_each_question(
            sheet, column, panel.question
        ):
            dates = distinct(sheet, [column])[first_rows].tolist()
            if 1 < len(set(dates)) < len(dates):
                return [column], dates
    return [], list(range(len(first_rows)))


def _is_one_for_each_question(sheet: Sheet, column: str, question: Sequence[str]) -> bool:
    within, alone = (np.unique(distinct(sheet, key)) for key in ([*question, column], question))
    return len(within) == len(alone)


def _is_date(sheet: Sheet, column: str) -> bool:
    if any(word in TIME_WORDS for word in column.lower().replace("_", " ").split()):
        return True
    try:
        return read_times(sheet, column).dated
    except InputError:
        return False
