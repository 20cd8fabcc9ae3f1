"""What happened in each question, from the table of forecasts or from a second one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from msrlab.exchange.arrays import Flags, Indices
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout, open_sheet
from msrlab.records.questions import Questions, distinct, first_rows
from msrlab.tables.forecasts import match_outcomes
from msrlab.tables.sheet import BLANKS, Sheet, fold, fold_all, parse_numbers

YES, NO, OPEN, UNREADABLE = 0, 1, -1, -2
WORDS = {"yes": YES, "y": YES, "true": YES, "no": NO, "n": NO, "false": NO}


def read_questions(
    sheet: Sheet, of_row: Indices, outcomes: Sequence[str], layout: Layout
) -> Questions:
    if layout.result_file is None:
        table, keys, key_of_question = sheet, of_row, np.arange(of_row.max() + 1)
    else:
        table = open_sheet(
            layout.result_file, [layout.result, *layout.join], "the result DataFrame"
        )
        table = table.where({c: value for c, value in layout.where.items() if table.has(c)})
        keys, key_of_question = _join(sheet, of_row, table, layout.join)
    said = _outcomes_said(table, keys, outcomes, layout)
    rows = _agreed_rows(table, keys, said, key_of_question.max() + 1, layout)[key_of_question]
    if (rows < 0).all():
        joined = f" Its {', '.join(layout.join)} must be spelled as in {sheet.name}."
        raise InputError(
            f"{table.name}: column {layout.result!r} gives no question's result."
            + (" Fill it in." if table is sheet else joined)
        )
    return Questions(
        layout,
        sheet,
        of_row,
        table,
        rows,
        np.where(rows < 0, OPEN, said.take(rows)).astype(np.int64),
    )


def _join(
    sheet: Sheet, of_row: Indices, table: Sheet, on: Sequence[str]
) -> tuple[Indices, Indices]:
    """Keys for the rows of `table` and for the questions, equal where the columns `on` are."""
    cells = [pa.chunked_array([sheet.text(column), table.text(column)]) for column in on]
    keys = distinct(Sheet(sheet.name, list(on), cells, np.arange(len(cells[0]))), on)
    key_of_question = keys[first_rows(of_row)]
    if (faulty := keys[: len(sheet)] != key_of_question[of_row]).any():
        raise InputError(
            f"{sheet.name}, row {sheet.rows[faulty.argmax()]}: its {', '.join(on)} differs from "
            "an earlier row's of the same question. Add the column that differs to --question."
        )
    return keys[len(sheet) :], key_of_question


def _outcomes_said(table: Sheet, keys: Indices, outcomes: Sequence[str], layout: Layout) -> Indices:
    """The outcome that each row says occurred, or `OPEN` where it names none."""
    flags = _flags(table, layout.result, layout.missing)
    if layout.outcome is None and len(layout.probability) < 2:
        problem = (
            "is not a result. Write 1 or 0, or yes or no. If it means that there is none, add "
            "--missing with that value. For named outcomes, see --outcome."
        )
        table.refuse(flags == UNREADABLE, layout.result, problem)
        return flags
    if layout.outcome and table.has(layout.outcome) and (flags != UNREADABLE).all():
        ticked = np.zeros(keys.max() + 1, dtype=bool)
        ticked[keys[flags == YES]] = True
        also_ran = (flags == NO) & ticked[keys]
        # Outcomes may themselves be called 0 and 1. Then a name is the same in all of its rows.
        if also_ran.any() or not _named(table, layout, outcomes).all(where=flags != OPEN):
            problem = "and no row of its question has a 1. Mark the outcome that occurred."
            table.refuse((flags == NO) & ~also_ran, layout.result, problem)
            return match_outcomes(table, layout.outcome, outcomes, flags == YES)
    naming = _named(table, layout, outcomes) | (flags != OPEN)
    return match_outcomes(table, layout.result, outcomes, naming)


def _named(table: Sheet, layout: Layout, outcomes: Sequence[str]) -> Flags:
    return table.labels(layout.result).among(fold_all(list(outcomes)))


def _flags(table: Sheet, column: str, missing: Sequence[str]) -> Indices:
    """Each row as `YES`, `NO`, `OPEN` or `UNREADABLE`."""
    marks, _ = parse_numbers(pa.chunked_array([list(missing)], pa.string()))
    if (digits := table.digits(column)) is not None and digits.max() <= 1 and not {0, 1} & {*marks}:
        return NO - digits.view(np.int8)
    codes, texts = table.labels(column)
    values, _ = parse_numbers(pa.chunked_array([texts]))
    words = WORDS | dict.fromkeys([*BLANKS, *map(fold, missing)], OPEN)
    by_word = [words.get(fold(text), UNREADABLE) for text in texts]
    flags = np.select([np.isin(values, marks), values == 1, values == 0], [OPEN, YES, NO], by_word)
    return flags.take(codes)


def _agreed_rows(table: Sheet, keys: Indices, said: Indices, count: int, layout: Layout) -> Indices:
    """For each key, a row that gives its result, or -1. Rows of one key must not disagree."""
    rows = np.flatnonzero(said != OPEN)
    chosen = np.full(max(count, keys.max() + 1), -1)
    chosen[keys if len(rows) == len(keys) else keys[rows]] = rows
    if (faulty := (said.take(chosen).take(keys) != said) & (said != OPEN)).any():
        row = faulty.argmax()
        option = "--question" if layout.result_file is None else "--on"
        raise InputError(
            f"{table.name}, rows {table.rows[row]} and {table.rows[chosen[keys[row]]]} give "
            f"different results for one question. Correct one, or add to {option} the column "
            "that tells them apart."
        )
    return chosen
