"""Forecasts that were made more than once: what orders them, and which rows are the latest."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Indices, Vector
from msrlab.exchange.errors import InputError
from msrlab.tables.labels import first_rows, fold, numbered
from msrlab.tables.numbers import BLANKS, as_numbers
from msrlab.tables.sheet import Sheet
from msrlab.tables.times import Times, read_times, times_of_day

BY_ROW = "row"  # In place of a column of times.
SAMPLED_CELLS = 20
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"\d{4}[./-]\d\d?[./-]\d\d?(?!\d)|\d\d?[./-]\d\d?[./-](\d{4}|\d\d)(?!\d)"
    rf"|([a-z]+,? )?(\d\d?[ -]{MONTH}|{MONTH} \d\d?),?[ -]\d{{4}}\b|\d\d?-{MONTH}-\d\d$",
    re.IGNORECASE,
)
# Says when in some way, such as 14:00, Nov 8, 2022Q4 or week 3, though it may not be readable.
LIKE_A_TIME = re.compile(
    rf"\d:\d\d|(?<![a-z\d])((19|20)\d\d(\b|[qwm]\d)|(\d\d?)?{MONTH}[ -]?\d|\d\d?[ -]?{MONTH}$"
    r"|(day|week|month|round|wave)[ _-]?\d)|^\d\d?/\d\d?$",
    re.IGNORECASE,
)
CLOCK = r"^\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AaPp][Mm])?$"
WITH_AN_HOUR = r"\d:\d\d|\dT\d|^\d{9}"
# Seconds or milliseconds since 1970, from 2001 to 2033.
UNIX_TIME = re.compile(r"1\d{9}(\d{3})?(\.\d+)?$")


class Latest(NamedTuple):
    kept: Indices
    """The places of the rows of each forecast's last revision."""
    tied: int
    """How many forecasts had several revisions at their last time."""


class Revisions(NamedTuple):
    """Rows of forecasts in order of time."""

    forecast: Indices
    cell: Indices
    """What rows share if they state the same outcome of the same forecast."""
    column: str | None
    times: Vector
    newest_first: bool = False
    clock: str | None = None
    """The column with the time of day, where `column` has only the day."""

    def latest(self, stated: Flags | None = None) -> Latest:
        """A revision replaces the whole forecast. A row that states nothing revises nothing."""
        rows = np.arange(len(self.times)) if stated is None else np.flatnonzero(stated)
        rows = rows[::-1] if self.newest_first else rows
        count = self.forecast.max() + 1
        newest = np.full(count, -np.inf)
        np.maximum.at(newest, self.forecast[rows], self.times[rows])
        rows = rows[self.times[rows] == newest[self.forecast[rows]]]
        # Among rows of one time, the last revision starts where an outcome is last stated anew.
        cell = numbered(self.cell[rows])
        repeats = np.bincount(cell)
        last = np.zeros(len(repeats), np.int64)
        np.maximum.at(last, cell, np.arange(len(rows)))
        forecast = self.forecast[rows[last]]
        most, start = np.zeros(count, np.int64), np.full(count, len(rows))
        np.maximum.at(most, forecast, repeats)
        anew = repeats == most[forecast]
        np.minimum.at(start, forecast[anew], last[anew])
        tied = int(np.count_nonzero(most > 1)) if self.column else 0
        return Latest(np.sort(rows[last[last >= start[forecast]]]), tied)

    def described(self, tied: int) -> str:
        side = "higher" if self.newest_first else "lower"
        if self.column is None:
            return "the lowest row of each forecast is taken as its last revision"
        ties = f" (where times tie, as in {tied:,} of them, the {side} row)" if tied else ""
        clock = f" and {self.clock!r}" if self.clock else ""
        return f"each forecast's last revision by {self.column!r}{clock} is used{ties}"


def times_in(sheet: Sheet, column: str) -> Times:
    fix = "Say which with --day-first true or --day-first false."
    return read_times(sheet, column, day_first=sheet.day_first, fix=fix)


def when_known(
    sheet: Sheet, column: str, question: Indices, count: int, *, at_latest: bool = False
) -> Times:
    """When each of `count` questions' results became known; nan where no row of it says.

    A result that is dated by its day alone came, `at_latest`, at the end of that day.
    """
    said, known = np.flatnonzero(~sheet.labels(column).among(BLANKS)), np.full(count, np.nan)
    if not len(said):
        return Times(known, dated=True)
    values, dated = times_in(sheet.take(said), column)
    if at_latest and dated:
        codes, texts = sheet.encoded(column)
        timed = np.asarray(pc.match_substring_regex(texts, WITH_AN_HOUR))[codes[said]]
        values = np.where(timed | (values % 1 > 0), values, np.nextafter(values + 1, -np.inf))
    np.fmin.at(known, question[said], values)
    return Times(known, dated)


def after_result(sheet: Sheet, known: Times, time: str | None, resolved: str) -> Flags:
    """Which rows are dated after their time in `known`, by `time` or by dates that all agree."""
    dates = [] if is_by_row(sheet, time) else [time] if time else date_columns(sheet, [resolved])
    found = []
    for column in dates:
        made = times_in(sheet, column)
        if made.dated != known.dated and not np.isnan(known.values).all():
            raise InputError(
                f"{sheet.name}: of {column!r} and {resolved!r}, one holds dates and the other "
                "numbers. Write both in one way."
            )
        found.append(made.values > known.values)
    found = [late for late in found if not late.all()] or found  # Such as a day of payment.
    if not found or any((other != found[0]).any() for other in found):
        choice = f", {' or '.join(map(repr, dates[:8]))}," if dates else ""
        raise InputError(
            f"{sheet.name}: --resolved needs the dates of the forecasts. Name their "
            f"column{choice} with --time."
        )
    return np.asarray(found[0])


def is_by_row(sheet: Sheet, time: str | None) -> bool:
    return time == BY_ROW and not sheet.has(BY_ROW)


def order_revisions(
    sheet: Sheet, forecast: Indices, cell: Indices, time: str | None, used: Iterable[str]
) -> Revisions:
    """By `time`, or else by the dates that change between revisions, if they all agree.

    `used` are the columns that are known to hold something else.
    """
    forecast, cell = numbered(forecast), numbered(cell)
    by_row = Revisions(forecast, cell, None, np.zeros(len(cell)))
    groups = forecast if time else cell
    revised = np.zeros(forecast.max() + 1, bool)
    revised[forecast[np.bincount(groups)[groups] > 1]] = True
    rows = np.flatnonzero(revised[forecast])
    if not len(rows) or is_by_row(sheet, time):
        return by_row
    sheet = sheet.take(rows)
    if time:
        return _ordered(by_row, rows, sheet, time)
    changing = changing_columns(sheet, cell[rows], used)
    dates = [name for name, cells in changing.items() if _holds_times(cells)]
    if len(dates) == 1:
        return _ordered(by_row, rows, sheet, dates[0])
    names = dates or [name for name, cells in changing.items() if _may_order(cells)]
    try:
        orders = [] if dates else [by_row]
        orders += [_ordered(by_row, rows, sheet, name) for name in names]
        if len({order.latest().kept.tobytes() for order in orders}) == 1:
            return orders[0]
    except InputError:
        pass  # A column that cannot be read may be the one that was meant.
    raise InputError(
        f"{sheet.name}: which revision is the last depends on what orders them: "
        f"{' or '.join(map(repr, names[:8]))}{'' if dates else ' or the rows'}. Name the column "
        f"that says when a forecast was made with --time, or give --time {BY_ROW!r} if lower rows "
        "are later."
    )


def changing_columns(sheet: Sheet, keys: Indices, used: Iterable[str]) -> dict[str, Any]:
    """The columns that differ among rows of one key, each with the cells that differ."""
    keys = numbered(keys)
    firsts, found = first_rows(keys)[keys], {}
    for name, cells in _other_columns(sheet, used):
        differing = cells.filter(pc.not_equal(cells, cells.take(firsts)))
        if len(differing):
            found[name] = differing
    return found


def date_columns(sheet: Sheet, used: Iterable[str]) -> list[str]:
    return [name for name, cells in _other_columns(sheet, used) if _holds_times(cells)]


def _other_columns(sheet: Sheet, used: Iterable[str]) -> list[tuple[str, Any]]:
    known = {"", *map(fold, used)}
    return [
        pair for pair in zip(sheet.columns, sheet.cells, strict=True) if fold(pair[0]) not in known
    ]


def _sample(cells: Any) -> list[str]:
    texts = cells[:SAMPLED_CELLS].cast(pa.string()).fill_null("").to_pylist()
    return [text.strip() for text in texts if fold(text) not in BLANKS]


def _holds_times(cells: Any) -> bool:
    texts = _sample(cells)
    return bool(texts) and (bool(DATE.match(texts[0])) or all(map(UNIX_TIME.match, texts)))


def _may_order(cells: Any) -> bool:
    texts = _sample(cells)
    return not np.isnan(as_numbers(texts)).all() or all(map(LIKE_A_TIME.search, texts or [""]))


def _ordered(by_row: Revisions, rows: Indices, revised: Sheet, column: str) -> Revisions:
    own, dated = times_in(revised, column)
    clock = _clock(revised, by_row.cell[rows]) if dated and not (own % 1).any() else None
    if clock:
        own = own + times_of_day(revised, clock)
    times, forecast = np.zeros(len(by_row.times)), numbered(by_row.forecast[rows])
    times[rows] = own
    since_first = own - own[first_rows(forecast)][forecast]
    steps = since_first if since_first.any() else np.diff(own)
    newest_first = bool(steps.any() and (steps <= 0).all())
    return by_row._replace(column=column, times=times, newest_first=newest_first, clock=clock)


def _clock(sheet: Sheet, cell: Indices) -> str | None:
    """The column of times of day, if just one changes between revisions."""
    others = [
        name
        for name, cells in _other_columns(sheet, [])
        if not re.match(CLOCK, str(cells[0]).strip())
        or not pc.all(pc.match_substring_regex(sheet.text(name), CLOCK)).as_py()
    ]
    clocks = list(changing_columns(sheet, cell, others))
    return clocks[0] if len(clocks) == 1 else None
