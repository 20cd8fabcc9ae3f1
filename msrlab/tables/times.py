"""Columns that say when: dates, Unix times, or plain numbers."""

import re
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.tables.sheet import Sheet

YEAR_LAST = re.compile(r"(?<![\d./:-])\d{1,2}([./-])\d{1,2}\1(\d{4}|\d\d)(?!\d)")
AS_IN_EXCEL = re.compile(r"\d\d?-[A-Za-z]{3}-\d\d")
# pandas gives GMT+0200 the opposite sign, as POSIX does. Browsers add the zone's name after it.
ZONE_BEFORE_OFFSET = re.compile(r"\s*(GMT|UTC?)\s*(?=[+-]\d)", re.IGNORECASE)
ZONE_AFTER_OFFSET = re.compile(r"([+-]\d\d:?\d\d|Z)\s*(\(.*\)|\[.*\])$")
ISO = "Write dates as 2024-03-31, 2024-03-31T14:30 or 2024-03-31T14:30+02:00."
SECONDS_A_DAY = 86_400
UNIX_DAYS = 3_652, 47_482  # From 1980 to 2100: a thousandfold unit cannot be taken for another.
DIGITS_ONLY = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class Times(NamedTuple):
    values: Vector
    """Days since 1970 for dates and Unix times, and otherwise the numbers as written."""
    dated: bool


def read_times(
    sheet: Sheet,
    column: str,
    *,
    numbers_as_dates: bool = True,
    day_first: bool | None = None,
    fix: str = ISO,
) -> Times:
    """`fix` tells the user how to say whether the day or the month is first."""
    values, other = sheet.numbers(column)
    if not other[0]:
        sheet.refuse(~np.isfinite(values), column, "is not a time. Give every row a number.")
        days = _numbers_as_days(values) if numbers_as_dates else None
        return Times(values, dated=False) if days is None else Times(days, dated=True)
    labels = sheet.labels(column)
    readings = [days[labels.codes] for days in _readings(labels.names, day_first)]
    readings.sort(key=lambda days: int(np.isnan(days).sum()))
    sheet.refuse(np.isnan(readings[0]), column, f"is not a date. {ISO}")
    if not np.isnan(readings[-1]).any():
        problem = f"could have the day or the month first. {fix}"
        sheet.refuse(readings[0] != readings[-1], column, problem)
    return Times(readings[0], dated=True)


def times_of_day(sheet: Sheet, column: str) -> Vector:
    """In fractions of a day."""
    codes, texts = sheet.labels(column)
    days = _days([f"1970-01-01 {text}" for text in texts], "mixed")[codes]
    sheet.refuse(np.isnan(days), column, "is not a time of day. Write it as 14:30.")
    return days


def _numbers_as_days(values: Vector) -> Vector | None:
    """Dates such as 20240331, or Unix times in any unit from seconds to nanoseconds."""
    first = str(int(values[0]))
    if (style := DIGITS_ONLY.get(len(first))) and first[:2] in ("19", "20"):
        distinct, places = np.unique(values, return_inverse=True)
        texts = [f"{value:.15g}" for value in distinct]
        days = _days([text if len(text) == len(first) else "" for text in texts], style)
        if not np.isnan(days).any():
            return days[places]
    if values.min() < UNIX_DAYS[0] * SECONDS_A_DAY:
        return None
    thousands = np.log10(values / (UNIX_DAYS[0] * SECONDS_A_DAY)) // 3
    days = values / 1000 ** np.minimum(thousands, 3) / SECONDS_A_DAY
    return days if days.max() < UNIX_DAYS[1] else None


def _readings(texts: list[str], day_first: bool | None) -> list[Vector]:
    """The texts as days since 1970, in each way that they can be read; nan where that fails."""
    if AS_IN_EXCEL.fullmatch(texts[0]):
        return [_days(texts, "%d-%b-%y")]
    if not (match := YEAR_LAST.search(texts[0])):
        days = _days(texts, "ISO8601")
        others = [texts[place] for place in np.flatnonzero(np.isnan(days))]
        days[np.isnan(days)] = _spelled_out(["" if YEAR_LAST.search(t) else t for t in others])
        return [days]
    orders = [day_first] if day_first is not None else [True] if match[1] == "." else [True, False]
    return [_spelled_out([_year_first(text, order) for text in texts]) for order in orders]


def _spelled_out(texts: list[str]) -> Vector:
    def readable(text: str) -> str:
        text, zones = ZONE_BEFORE_OFFSET.subn(" ", ZONE_AFTER_OFFSET.sub(r"\1", text))
        # pandas completes a partial date from today's, and takes a lone offset for an hour.
        whole = re.search(r"\d{4}", text) and (not zones or re.search(r"\d:\d\d.* [+-]\d", text))
        return text if whole else ""

    return _days([readable(text) for text in texts], "mixed")


def _days(texts: list[str], style: str) -> Vector:
    import pandas as pd

    stamps = pd.to_datetime(texts, format=style, utc=True, errors="coerce")
    return np.array((stamps - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1))


def _year_first(text: str, day_first: bool) -> str:
    """31/03/2024 as 2024-03-31, keeping any time of day; empty where it is no such date."""
    if not (match := YEAR_LAST.search(text)):
        return ""
    first, second, year = map(int, match[0].split(match[1]))
    day, month = (first, second) if day_first else (second, first)
    if year < 100:
        year += 2000 if year < 69 else 1900
    date = f"{year}-{month:02}-{day:02}"
    return text[: match.start()] + date + text[match.end() :] if month <= 12 else ""
