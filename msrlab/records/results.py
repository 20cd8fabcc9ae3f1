"""What happened in each question, from the table of forecasts or from a second one."""

import re
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.errors import InputError
from msrlab.records.joining import Join, join
from msrlab.records.layout import Layout
from msrlab.records.questions import Questions
from msrlab.tables.forecasts import match_outcomes
from msrlab.tables.labels import fold, places_of
from msrlab.tables.numbers import BLANKS, as_numbers
from msrlab.tables.sheet import Sheet

YES, NO, OPEN, UNREADABLE = 0, 1, -1, -2
WORDS = {"yes": YES, "y": YES, "true": YES, "no": NO, "n": NO, "false": NO}
COMPARISONS = {"<=": np.less_equal, ">=": np.greater_equal, "<": np.less, ">": np.greater}
NO_RESULT = "If it means that there is no result, give it to --no-result."


def result_table(sheet: Sheet, layout: Layout) -> Sheet:
    if layout.result_file is None:
        return sheet
    needs = [*layout.result_columns, *layout.join]
    return layout.open(layout.result_file, needs, "the result DataFrame")


def marks_of_no_forecast(sheet: Sheet, table: Sheet, layout: Layout) -> list[str]:
    """`missing`, less any probability that marks a missing result, such as 0.5 for a tie."""
    marks = as_numbers(layout.missing)
    scored = layout.probability or layout.forecasters or {*sheet.columns} - {*layout.described, ""}
    in_percent = len(marks) and (layout.percent or any(map(sheet.in_percent, scored)))
    of_results = (marks > 0) & (marks != 1) & (marks < (100 if in_percent else 1))
    if of_results.any():
        found = [as_numbers(table.labels(column).names) for column in layout.result_columns]
        of_results &= np.isin(marks, np.concatenate(found))
    return [mark for mark, theirs in zip(layout.missing, of_results, strict=True) if not theirs]


def _marks_of_no_result(layout: Layout) -> list[str]:
    """0 and 1 are results, so in `missing` they can only mark forecasts."""
    pairs = zip(layout.missing, as_numbers(layout.missing), strict=True)
    return [*layout.no_result, *(mark for mark, number in pairs if number not in (0, 1))]


def read_questions(
    sheet: Sheet,
    of_row: Indices,
    outcomes: Sequence[str],
    layout: Layout,
    table: Sheet | None = None,
    used: Flags | None = None,
    asked: Flags | None = None,
) -> Questions:
    """Only the results of questions with a `used` row are read, from `asked` rows if they say."""
    used = np.ones(len(sheet), bool) if used is None else used
    if layout.result_file is None:
        table, joined = sheet, Join(of_row, np.arange(of_row.max() + 1), [])
    else:
        table = result_table(sheet, layout) if table is None else table
        table = table.where({c: value for c, value in layout.where.items() if table.has(c)})
        joined = join(sheet, of_row, used, table, layout.join)
    keys, count = joined.of_result, max(joined.of_result.max(), joined.of_question.max()) + 1
    if table is not sheet or not used.all():
        needed = _marked(joined.of_question[of_row[used]], count)[keys]
        if table is sheet and asked is not None:
            flags = _flags(table, layout.result_columns[0], layout)
            telling = asked & (flags != OPEN) & ((flags != NO) | (layout.outcome is None))
            needed &= asked | ~_marked(keys[telling], count)[keys]
        table, keys = table.take(np.flatnonzero(needed)), keys[needed]
    said = _outcomes_said(table, keys, outcomes, layout) if len(table) else keys
    if (said == OPEN).all():
        spelled = f"Its {', '.join(map(repr, layout.join))} must be spelled as in {sheet.name}."
        raise InputError(
            f"{table.name}: column {layout.result_columns[0]!r} gives no question's result. "
            + ("Fill it in." if layout.result_file is None else spelled)
        )
    rows = _agreed_rows(table, keys, said, count, layout)
    rows = rows if layout.result_file is None else rows[joined.of_question]
    results = np.where(rows < 0, OPEN, said.take(rows)).astype(np.int64, copy=False)
    notes = joined.notes + _pairing(outcomes, layout)
    return Questions(layout, sheet, of_row, table, rows, results, notes)


def _marked(keys: Indices, count: int) -> Flags:
    marked = np.zeros(count, bool)
    marked[keys] = True
    return marked


def _pairing(outcomes: Sequence[str], layout: Layout) -> list[str]:
    """Outcomes that are matched by order are spelled out, so that a slip shows."""
    several = layout.result_columns if len(layout.result_columns) > 1 else []
    given = several or layout.result_codes or layout.threshold
    pairs = [f"{text!r} is {name!r}" for text, name in zip(given, outcomes, strict=False)]
    return [f"In the results, {', '.join(pairs)}."] if pairs and not layout.outcome else []


def _outcomes_said(table: Sheet, keys: Indices, outcomes: Sequence[str], layout: Layout) -> Indices:
    """The outcome that each row says occurred, or `OPEN` where it names none."""
    if len(layout.result_columns) > 1:
        return _ticked_column(table, layout)
    (column,) = layout.result_columns
    if layout.threshold:
        return _by_threshold(table, column, layout)
    flags = _flags(table, column, layout)
    if layout.result_codes:
        problem = f"is not among --result-codes. {NO_RESULT}"
        table.refuse(flags == UNREADABLE, column, problem)
    if layout.outcome is None and (layout.result_codes or len(layout.probability) < 2):
        # A panel's outcomes have names, which outrank "yes" for the first. 1 stays the first.
        if not layout.result_codes and list(outcomes) != ["yes", "no"]:
            in_words = _naming(table, column, outcomes) & table.numbers(column, small=True)[1]
            if in_words.all(where=flags != OPEN):
                return match_outcomes(table, column, outcomes, in_words)
        problem = (
            f"is not a result. Write 1 or 0, or yes or no. {NO_RESULT} For other codes see "
            "--result-codes, for amounts --threshold, and for named outcomes --outcome."
        )
        table.refuse(flags == UNREADABLE, column, problem)
        return flags
    named = _naming(table, column, outcomes)
    if layout.outcome and table.has(layout.outcome) and (flags != UNREADABLE).all():
        also_ran = (flags == NO) & _marked(keys[flags == YES], keys.max() + 1)[keys]
        # Outcomes may themselves be called 0 and 1. Then a name is the same in all of its rows.
        if also_ran.any() or not named.all(where=flags != OPEN):
            problem = "and no row of its question has a 1. Mark the outcome that occurred."
            table.refuse((flags == NO) & ~also_ran, column, problem)
            return match_outcomes(table, layout.outcome, outcomes, flags == YES)
    coded = "" if layout.outcome else " For codes see --result-codes, and for amounts --threshold."
    return match_outcomes(table, column, outcomes, named | (flags != OPEN), NO_RESULT + coded)


def _naming(table: Sheet, column: str, outcomes: Sequence[str]) -> Flags:
    codes, names = table.coded(column)
    return np.take((places_of(names, outcomes) >= 0) & np.array([*map(bool, names)]), codes)


def _flags(table: Sheet, column: str, layout: Layout) -> Indices:
    """Each row as `YES`, `NO` or another place in the result codes, `OPEN` or `UNREADABLE`."""
    marks = _marks_of_no_result(layout)
    codes, texts = table.coded(column)
    values, blanks = as_numbers(texts), {*BLANKS, *map(fold, marks)}
    is_open = np.isin(values, as_numbers(marks)) | [fold(text) in blanks for text in texts]
    if layout.result_codes:
        places = places_of(texts, layout.result_codes)
        return np.select([places >= 0, is_open], [places, OPEN], UNREADABLE).take(codes)
    by_word = [WORDS.get(fold(text), UNREADABLE) for text in texts]
    flags = np.select([is_open, values == 1, values == 0], [OPEN, YES, NO], by_word)
    return flags.astype(np.int8).take(codes)  # Small, since each is gone through several times.


def _ticked_column(table: Sheet, layout: Layout) -> Indices:
    columns = layout.result_columns
    flags = np.array([_flags(table, column, layout) for column in columns])
    for column, own in zip(columns, flags, strict=True):
        table.refuse(own == UNREADABLE, column, f"is not 1 or 0. {NO_RESULT}")
    ticks = (flags == YES).sum(axis=0)
    for row in np.flatnonzero((ticks > 1) | (flags == NO).all(axis=0))[:1]:
        raise InputError(
            f"{table.name}, row {table.rows[row]}: {ticks[row]} of the columns of --result hold a "
            "1. Mark the one outcome that occurred, or leave them empty."
        )
    return np.where(ticks == 1, (flags == YES).argmax(axis=0), OPEN)


def _by_threshold(table: Sheet, column: str, layout: Layout) -> Indices:
    """The outcome of the first condition that holds, and otherwise the last outcome."""
    amounts, other = table.numbers(column, _marks_of_no_result(layout))
    table.refuse(other, column, f"is not an amount. {NO_RESULT}")
    signed = any("%" in text for text in table.labels(column).names)
    conditions = [_condition(text, column, signed) for text in layout.threshold]

    def outcomes_of(values: Vector) -> Indices:
        holds = [np.isnan(values), *(compare(values, bound) for compare, bound in conditions)]
        return np.select(holds, range(OPEN, len(conditions)), len(conditions))

    bounds = np.array([bound for _, bound in conditions])
    around = np.concatenate([bounds, *(np.nextafter(bounds, way) for way in (-np.inf, np.inf))])
    if len(np.unique(outcomes_of(around))) <= len(conditions):
        raise InputError(
            f"--threshold {','.join(layout.threshold)!r} leaves an outcome that no amount can "
            "give. The first condition that holds counts, so put the narrowest first."
        )
    return outcomes_of(amounts)


def _condition(text: str, column: str, signed: bool) -> tuple[np.ufunc, float]:
    """`signed` amounts have a percent sign. With one on one side only, 3 could be 3% or 300%."""
    parts = re.fullmatch(r"\s*([<>]=?)([^,]+)", text)
    if parts is None or np.isnan(bound := as_numbers([parts[2]])[0]):
        raise InputError(
            f"--threshold {text!r}: write <, <=, > or >= and a number, such as '<=0.2'."
        )
    if signed != ("%" in text):
        raise InputError(
            f"--threshold {text!r}: write the number as the cells of {column!r} are written, "
            f"{'with' if signed else 'without'} a percent sign."
        )
    return COMPARISONS[parts[1]], bound


def _agreed_rows(table: Sheet, keys: Indices, said: Indices, count: int, layout: Layout) -> Indices:
    """For each key, a row that gives its result, or -1. Rows of one key must not disagree."""
    given, chosen = said != OPEN, np.full(count, -1)
    rows = np.flatnonzero(given)
    chosen[keys if given.all() else keys[rows]] = rows
    if layout.key and (faulty := (said.take(chosen).take(keys) != said) & given).any():
        row = faulty.argmax()
        option = "--question" if layout.result_file is None else "--on"
        ticks = "" if layout.outcome else " If each row is of one outcome, add --outcome."
        raise InputError(
            f"{table.name}, rows {table.rows[row]} and {table.rows[chosen[keys[row]]]} give "
            f"different results for one question. Correct one, or add to {option} the column "
            f"that tells them apart.{ticks}"
        )
    return chosen
