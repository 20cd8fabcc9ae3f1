"""Columns that say when: dates, or plain numbers."""

import re
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.tables.sheet import Sheet

# 1,234 is a thousand and more in one country, and little over one in the next.
GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")
YEAR_LAST = re.compile(r"\d{1,2}([./-])\d{1,2}\1(\d{4}|\d\d)\b")
ISO = "Write dates as 2024-03-31 or 2024-03-31T14:30."


class Times(NamedTuple):
    values: Vector
    """Days since 1970 for dates, and otherwise the numbers as written."""
    dated: bool


def read_times(sheet: Sheet, column: str) -> Times:
    values, other = sheet.numbers(column)
    if not other[0]:
        sheet.refuse(~np.isfinite(values), column, "is not a time. Give every row a number.")
        _refuse_grouped_digits(sheet, column)
        return Times(values, dated=False)
    labels = sheet.spellings(column)
    readings = [days[labels.codes] for days in _readings(labels.names)]
    readings.sort(key=lambda days: int(np.isnan(days).sum()))
    sheet.refuse(np.isnan(readings[0]), column, f"is not a date. {ISO}")
    if not np.isnan(readings[-1]).any():
        problem = f"could have the day or the month first. {ISO}"
        sheet.refuse(readings[0] != readings[-1], column, problem)
    return Times(readings[0], dated=True)


def _refuse_grouped_digits(sheet: Sheet, column: str) -> None:
    labels = sheet.spellings(column)
    commas = [code for code, name in enumerate(labels.names) if "," in name]
    if commas and all(GROUPED.fullmatch(labels.names[code]) for code in commas):
        problem = "could have a decimal comma or a thousands separator. Write it without a comma."
        raise sheet.error(labels.first_row(commas[0]), column, problem)


def _readings(texts: list[str]) -> list[Vector]:
    """The texts as days since 1970, in each way that they can be read; nan where that fails."""
    import pandas as pd

    def days(spelled: list[str], style: str) -> Vector:
        stamps = pd.to_datetime(spelled, format=style, utc=True, errors="coerce")
        return np.asarray((stamps - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1))

    # pandas completes a partial date from today's, so only texts with a year reach its guesser.
    def guessed(spelled: list[str]) -> Vector:
        return days([text if re.search(r"\d{4}", text) else "" for text in spelled], "mixed")

    if not YEAR_LAST.match(texts[0]):
        iso = days(texts, "ISO8601")
        if np.isnan(iso).any():
            return [guessed(["" if YEAR_LAST.match(text) else text for text in texts])]
        return [iso]
    orders = [True] if "." in texts[0][:3] else [True, False]
    return [guessed([_year_first(text, day_first) for text in texts]) for day_first in orders]


def _year_first(text: str, day_first: bool) -> str:
    """31/03/2024 as 2024-03-31, keeping any time of day; empty where it is no such date."""
    if not (match := YEAR_LAST.match(text)):
        return ""
    first, second, year = map(int, match[0].split(match[1]))
    day, month = (first, second) if day_first else (second, first)
    if year < 100:
        year += 2000 if year < 69 else 1900
    return f"{year}-{month:02}-{day:02}{text[match.end() :]}" if month <= 12 else ""
