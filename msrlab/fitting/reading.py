"""A log of many markets, and its traders' stated beliefs, as the paths that a fit takes."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import logit

from msrlab.exchange.arrays import Vector
from msrlab.exchange.errors import InputError
from msrlab.fitting.paths import Paths
from msrlab.scenario.shipped import shipped_tables
from msrlab.scenario.source import read_file
from msrlab.tables import LARGEST_FILE
from msrlab.tables.log_prices import read_prices
from msrlab.tables.reader import read_csv
from msrlab.tables.trade_log import Contents, read_trade_log

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

FEWEST_TRADES, FEWEST_A_MARKET, MOST_A_MARKET = 20, 4, 10_000
MOST_MARKETS = 20_000
SUREST = 0.99  # A stated belief counts as no surer than this, since 1 has no log odds.


class RealMarkets(NamedTuple):
    name: str
    paths: Paths
    contents: Contents
    duration: float  # The median time from a market's first trade to its last.


def read_markets(table: Table, market: str | None, **options: Any) -> RealMarkets:
    """The options are those of `read_trade_log`."""
    name, data = _content(table)
    log = read_trade_log(data, name, market=market, **options)
    markets = log.contents.markets
    codes = np.zeros(len(log.time), np.int64) if markets is None else markets.codes
    paths = Paths(codes, log.trader, log.time, logit(log.price), np.full(len(codes), np.nan))
    edges = paths.edges
    duration = float(np.median(paths.time[edges[1:] - 1] - paths.time[edges[:-1]]))
    _require_usable(name, paths, duration)
    return RealMarkets(name, paths, log.contents, duration)


def _require_usable(name: str, paths: Paths, duration: float) -> None:
    trades, markets = len(paths.market), paths.markets
    moves = np.diff(paths.log_odds)[np.diff(paths.market) == 0]
    if trades < max(FEWEST_TRADES, FEWEST_A_MARKET * markets):
        raise InputError(
            f"{name}: has {trades:,} trades in {markets:,} market(s), too few to fit a crowd to. "
            f"That takes {FEWEST_TRADES}, and {FEWEST_A_MARKET} a market: check `market`."
        )
    if trades > MOST_A_MARKET * markets or markets > MOST_MARKETS:
        raise InputError(
            f"{name}: has {trades:,} trades in {markets:,} market(s). A fit takes at most "
            f"{MOST_MARKETS:,} markets, of {MOST_A_MARKET:,} trades on average: "
            "keep some with `where`."
        )
    if duration == 0:
        raise InputError(f"{name}: most markets' trades all have one time: check `time`.")
    if (moves == 0).mean() >= 0.4:
        raise InputError(
            f"{name}: {(moves == 0).mean():.0%} of the trades leave the price as it was, and each "
            "trade with a market maker moves it. Give the price after each trade, with more digits."
        )


def with_beliefs(
    real: RealMarkets,
    table: Table,
    columns: tuple[str | None, str, str],
    where: Mapping[str, str],
    decimal: str | None,
) -> RealMarkets:
    """`columns` name the market, the trader and the belief. A trader's last row counts."""
    (name, data), (market, trader, belief) = _content(table), columns
    sheet = read_csv(data, name, list(filter(None, columns)), decimal)
    sheet = sheet.where({column: text for column, text in where.items() if sheet.has(column)})
    chances = np.clip(read_prices(sheet, belief, cents=False), 1 - SUREST, SUREST)
    markets = sheet.text(market).to_pylist() if market else [""] * len(sheet)
    rows = zip(markets, sheet.text(trader).to_pylist(), logit(chances).tolist(), strict=True)
    stated = {(place, who): odds for place, who, odds in rows if not np.isnan(odds)}
    places = real.contents.markets.names if real.contents.markets else [""]
    seats = zip(real.paths.market.tolist(), real.paths.trader.tolist(), strict=True)
    beliefs: Vector = np.array(
        [stated.get((places[place], real.contents.traders[who]), np.nan) for place, who in seats]
    )
    if np.isnan(beliefs).all():
        raise InputError(
            f"{name}: no row gives a belief for a market and a trader of {real.name}. "
            "Name them alike in both files."
        )
    return real._replace(paths=real.paths._replace(belief=beliefs))


def _content(table: Table) -> tuple[str, bytes]:
    if not isinstance(table, str | os.PathLike):
        from msrlab.tables.frames import frame_as_csv

        return "the DataFrame", frame_as_csv(table)
    name = os.fspath(table)
    path = Path(name) if os.path.lexists(name) else shipped_tables().get(name, Path(name))
    return name, read_file(path, LARGEST_FILE)


@contextmanager
def keys_as_options() -> Iterator[None]:
    """Words a refusal for the command line, where `day_first = true` is --day-first true."""

    def as_option(found: re.Match[str]) -> str:
        value = "" if found[1] == "cents" else found[2] or ""
        return f"--{found[1].replace('_', '-')} {value}".strip()

    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"`([a-z_]+)(?: = ([^`]+))?`", as_option, str(error))) from None
