"""The log of a real market: who traded, when, and the price that each trade left."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.errors import InputError
from msrlab.tables.labels import Labels
from msrlab.tables.log_prices import (
    on_other_side,
    read_prices,
    refuse_several_markets,
    refuse_unsaid_side,
)
from msrlab.tables.options import options_as_keys
from msrlab.tables.reader import read_csv
from msrlab.tables.selection import respelled, select
from msrlab.tables.sheet import Sheet
from msrlab.tables.times import SECONDS_A_DAY, read_times

EVERYBODY = "all traders"
TICKS_A_DAY = SECONDS_A_DAY * 100_000  # Days since 1970 are no finer, and 1 must not be 1.000…04.


class Contents(NamedTuple):
    traders: list[str]
    """The distinct names, in the file's order."""
    without_price: int
    """How many rows were left out for having none."""
    at_certainty: int
    """How many were left out for a price of 0 or 1, which no market maker quotes."""
    newest_first: bool
    dated: bool
    notes: list[str]
    markets: Labels | None
    """Each trade's, if a column of them was named."""


class TradeLog(NamedTuple):
    contents: Contents
    trader: Indices
    time: Vector
    """Never negative and never decreasing. Dates count in days from the first."""
    price: Vector
    """The first outcome's, strictly between 0 and 1."""

    @property
    def traders(self) -> list[str]:
        return self.contents.traders


@options_as_keys()
def read_trade_log(
    data: bytes,
    name: str,
    *,
    where: Mapping[str, str],
    time: str,
    price: str,
    trader: str | None = None,
    cents: bool = False,
    side: str | Literal[False] | None = None,
    sides: Sequence[str] = (),
    order: str | None = None,
    dates: bool = True,
    day_first: bool | None = None,
    decimal: str | None = None,
    any_case: bool = False,
    read_as: str | None = None,
    only_times: bool = False,
    market: str | None = None,
) -> TradeLog:
    """The trades, oldest first. The options are the keys of `[agents.log]`.

    With `only_times` it does not matter whose the prices are. With a column `market`, the
    trades come market after market, and times rise only within each.
    """
    used = [column for column in (trader, time, price, side, market) if column]
    sheet = read_csv(data, name, [*used, *where], decimal)
    sheet = respelled(sheet, filter(None, [*where, trader, market]), any_case, read_as, time)
    sheet, notes = select(sheet, where, trader)
    prices = read_prices(sheet, price, cents)
    priced = np.flatnonzero((prices > 0) & (prices < 1))
    blank, certain = int(np.isnan(prices).sum()), int(np.isin(prices, (0, 1)).sum())
    if not len(priced):
        held = "0, 1 or empty" if certain else "empty"
        raise InputError(f"{name}: column {price!r} is {held} in every row chosen.")
    sheet, prices = sheet.take(priced), prices[priced]
    if not only_times:
        other = on_other_side(sheet, side, sides) if side else np.zeros(len(sheet), bool)
        prices = np.where(other, 1 - prices, prices)
        sheet.refuse(prices >= 1, price, "is too near 0 to leave the first outcome a price.")
        if side is None:
            refuse_unsaid_side(sheet, sides, used, where)
        if not (read_as or market):
            refuse_several_markets(sheet, other, used)
    fix = "Set `day_first` to true or false."
    times, dated = read_times(sheet, time, numbers_as_dates=dates, day_first=day_first, fix=fix)
    markets = _markets(sheet, market) if market else None
    within = np.zeros(len(times), np.int64) if markets is None else markets.codes
    newest_first = (
        order == "newest_first" if order else _is_newest_first(sheet, time, times, within)
    )
    if dated:
        times = np.round((times - times.min()) * TICKS_A_DAY) / TICKS_A_DAY
    sheet.refuse(times < 0, time, "is before the run starts. Count time from 0.")
    # Trades with one time stamp have only the file's order, read from its oldest end.
    turn = np.lexsort((np.arange(len(times)) * (-1 if newest_first else 1), times, within))
    people = sheet.people(trader) if trader else Labels(np.zeros(len(times), np.int64), [EVERYBODY])
    markets = None if markets is None else Labels(within[turn], markets.names)
    contents = Contents(people.names, blank, certain, newest_first, dated, notes, markets)
    return TradeLog(contents, people.codes[turn], times[turn], prices[turn])


def _markets(sheet: Sheet, column: str) -> Labels:
    sheet.refuse(sheet.holds(column, [""]), column, "names no market. Give each trade's.")
    return sheet.labels(column)


def _is_newest_first(sheet: Sheet, column: str, times: Vector, markets: Indices) -> bool:
    rows, steps = np.argsort(markets, kind="stable"), np.zeros(len(times))
    steps[rows[1:]] = np.sign(np.diff(times[rows])) * (np.diff(markets[rows]) == 0)
    direction = steps[np.argmax(steps != 0)]
    sheet.refuse(
        steps * direction < 0,
        column,
        f"is {'earlier' if direction > 0 else 'later'} than the trade before it, unlike those "
        "above. If the file holds several markets, pick one with `where`. To sort it by time, set "
        '`order` to "oldest_first" or "newest_first", as trades with the same time are listed.',
    )
    return bool(direction < 0)
