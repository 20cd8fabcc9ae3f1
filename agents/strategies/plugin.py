"""Running a user's strategy, and saying what went wrong if it fails."""

import reprlib
import traceback
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from msrlab.agents.strategies.traits import Traits
from msrlab.agents.view import Cancel, LimitOrder, Seat, View, band_named
from msrlab.exchange.arrays import Vector
from msrlab.exchange.errors import InputError
from msrlab.exchange.venues.seam import Limit

LARGEST_ORDER = 1e15


class StrategyError(InputError):
    """A user's strategy or rule raised an exception, or gave an answer that is not allowed."""


class Plugin(NamedTuple):
    strategy: type[Any]  # Or a rule.
    # Code that has travelled to a worker no longer knows its file, so the name goes with it.
    written_in: str
    loaded_from: str | None = None  # The path that `--plugin` would take.


class PluggedIn:
    """One trader's own instance of a user's class."""

    def __init__(self, who: str, plugin: Plugin, seats: Sequence[Seat]) -> None:
        self._who, self._seats, self._file = who, seats, plugin.written_in
        try:
            self._strategy = plugin.strategy()
        except (Exception, SystemExit) as error:
            raise failure(self._who, 0.0, raised(error, self._file)) from error

    def arrive(self, time: float) -> None:
        for seat in self._seats:
            operator = seat.operator
            if time > operator.exchange.markets.rows["closes"][seat.market]:
                continue
            try:
                answer = self._strategy.decide(View(seat, time))
            except (Exception, SystemExit) as error:
                raise failure(self._who, time, raised(error, self._file)) from error
            if answer is not None:
                try:
                    _send(answer, seat, time)
                except ValueError as error:
                    raise failure(
                        self._who, time, f"returned {reprlib.repr(answer)}: {error}"
                    ) from None


def failure(who: str, time: float, what: str) -> StrategyError:
    return StrategyError(f"{who}, at simulated time {time:g}, {what}")


def raised(error: BaseException, written_in: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    theirs = [frame for frame in frames if frame.filename == frames[0].filename]
    place = ""
    if theirs:
        file = Path(theirs[-1].filename).name
        place = f" ({written_in if file.startswith('<') else file}, line {theirs[-1].lineno})"
    return f"raised {type(error).__name__}: {error}{place}"


def _send(answer: Any, seat: Seat, time: float) -> None:
    operator, bands = seat.operator, seat.operator.listings[seat.market].bands
    if type(answer) is Cancel:
        operator.cancel_own(seat.account, seat.market)
    elif type(answer) is LimitOrder:
        if not (isinstance(answer.price, Real) and 0 < float(answer.price) < 1):
            raise ValueError("a price lies strictly between 0 and 1")
        band = band_named(answer.outcome, bands)
        shares = float(as_order({answer.outcome: answer.shares}, bands)[band])
        limit = Limit(band, shares, float(answer.price))
        operator.submit_limit(time, seat.account, seat.market, limit)
    else:
        operator.submit(time, seat.account, seat.market, as_order(answer, bands))


def as_order(answer: Any, bands: tuple[str, ...]) -> Vector:
    if isinstance(answer, Mapping):
        amounts = [0.0] * len(bands)
        for name, shares in answer.items():
            amounts[band_named(name, bands)] = shares
    elif isinstance(answer, list | tuple) or (isinstance(answer, np.ndarray) and answer.ndim == 1):
        amounts = list(answer)
    else:
        raise ValueError(f"return None, or shares to buy such as {{{bands[0]!r}: 10}}")
    if len(amounts) != len(bands):
        raise ValueError(f"give one number for each of this market's {len(bands)} outcomes")
    for shares in amounts:
        is_number = isinstance(shares, (float, int, Real)) and not isinstance(shares, bool)
        if not (is_number and abs(shares) <= LARGEST_ORDER):
            raise ValueError(f"each amount of shares must be a number within ±{LARGEST_ORDER:g}")
    return np.array(amounts, float)


TRAITS = Traits(heeds_disclosure=True, random=True)
