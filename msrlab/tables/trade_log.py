"""The log of a real market: who traded, when, and the price that each trade left."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Vector
from msrlab.tables.reader import read_csv
from msrlab.tables.times import read_times


class TradeLog(NamedTuple):
    traders: list[str]
    """The distinct names, in order of first trade."""
    trader: Indices
    time: Vector
    """Never negative and never decreasing. Dates count in days from the first."""
    price: Vector
    """Strictly between 0 and 1."""


def read_trade_log(
    data: bytes, name: str, *, where: Mapping[str, str], trader: str, time: str, price: str
) -> TradeLog:
    """The trades in file order, which is the only order that tied time stamps have."""
    sheet = read_csv(data, name, [trader, time, price, *where]).where(where)
    prices = sheet.probabilities(price)
    problem = "is not a price that a market maker can quote. Give one strictly between 0 and 1."
    sheet.refuse(~((prices > 0) & (prices < 1)), price, problem)
    stamps, dated = read_times(sheet, time)
    sheet.refuse(
        np.diff(stamps, prepend=stamps[0]) < 0,
        time,
        "is earlier than the trade before it. Put the oldest trade first, and use `where` to "
        "pick the rows of one market.",
    )
    times = stamps - stamps[0] if dated else stamps
    sheet.refuse(times < 0, time, "is before the run starts. Count time from 0.")
    people = sheet.people(trader)
    return TradeLog(people.names, people.codes, times.copy(), prices.copy())
