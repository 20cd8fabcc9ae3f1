"""What a fit compares: statistics of the trades, and their bootstrap over markets.

z is the quote's log odds and d a trade's change in z. A market's first trade has no d, since a
log does not say where the market opened.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.fitting.paths import Paths

FACTS = (
    *("log_median_trade", "log_large_trade"),
    *("persistence_1", "persistence_3", "persistence_10"),
    "log_closing_spread",
)
LOGARITHMS = ("log_median_trade", "log_large_trade", "log_closing_spread")
# The facts say little about how fast a push fades. These say more, if a crowd can match them.
CLUES = {
    "paths": ("first_pull", "pull", "early_share", "late_move", "late_drift"),
    "returns": ("answer", "answer_sign", "repeat", "repeat_sign", "return_size", "same_size"),
    "beliefs": ("stated_spread", "stated_level", "stated_pull"),
}
NAMES = (*FACTS, "lean", *(name for names in CLUES.values() for name in names))
SIZES = {"log_median_trade": 0.5, "log_large_trade": 0.9}
LAGS = (1, 3, 10)
RESAMPLES = 600
GRID = np.linspace(0, 1, 101)  # A resample's quantiles are read off these of the whole sample.
TINY = 1e-6  # In log odds. Logarithms of sizes stop here.

Sums = dict[str, NDArray[Any]]


class Moments:
    """Each statistic is a function of sums over markets, so resampling them is cheap."""

    def __init__(self, paths: Paths) -> None:
        self.paths, self._edges = paths, paths.edges
        self._d = np.diff(paths.log_odds, prepend=0.0)
        self._moved = np.diff(paths.market, prepend=-1) == 0
        self._sums = dict(self._by_market())

    def values(self) -> Vector:
        """In the order of NAMES; nan where the trades do not define one."""
        sizes = np.abs(self._d[self._moved])
        quantiles = np.quantile(sizes, list(SIZES.values())) if len(sizes) else np.full(2, np.nan)
        return _statistics({key: each.sum() for key, each in self._sums.items()}, quantiles)

    def resampled(self, markets: int, random: np.random.Generator) -> Matrix:
        """One row of values for each sample of so many markets, drawn with replacement."""
        have = self.paths.markets
        counts = random.multinomial(markets, np.full(have, 1 / have), RESAMPLES).astype(float)
        sizes = np.abs(self._d[self._moved])
        grid = np.quantile(sizes if len(sizes) else np.zeros(1), GRID)
        cells = self.paths.market[self._moved] * len(grid) + np.searchsorted(grid, sizes)
        below = np.bincount(cells, minlength=have * len(grid)).reshape(have, -1).cumsum(axis=1)
        levels = np.array(list(SIZES.values()))
        quantiles = np.array([np.interp(levels * row[-1], row, grid) for row in counts @ below])
        return _statistics({key: counts @ each for key, each in self._sums.items()}, quantiles.T).T

    def errors(self, random: np.random.Generator) -> Vector:
        """The standard errors of `values`."""
        return spread_of(self.resampled(self.paths.markets, random))

    def _total(self, values: Any, rows: Flags | Indices) -> Vector:
        weights = np.broadcast_to(values, self.paths.market[rows].shape)
        return np.bincount(self.paths.market[rows], weights, self.paths.markets).astype(float)

    def _by_market(self) -> Iterator[tuple[str, Vector]]:
        paths, d = self.paths, self._d
        for lag in LAGS:
            rows = np.flatnonzero(self._moved[:-lag] & (paths.market[lag:] == paths.market[:-lag]))
            kept = np.sign(d[rows]) * (paths.log_odds[rows + lag] - paths.log_odds[rows - 1])
            yield f"kept {lag}", self._total(kept, rows)
            yield f"moved {lag}", self._total(np.abs(d[rows]), rows)
        seats = paths.seats()
        order, last = np.argsort(seats, kind="stable"), np.full(len(d), -1)
        again = np.diff(seats[order]) == 0
        last[order[1:][again]] = order[:-1][again]  # The same trader's last trade in the market.
        newcomers = np.flatnonzero(self._moved & (last < 0))
        yield from self._shape()
        yield from self._pull("first", newcomers)
        yield from self._pull("any", np.flatnonzero(self._moved))
        yield from self._returns(last, newcomers)
        yield from self._beliefs(newcomers[~np.isnan(paths.belief[newcomers])])

    def _shape(self) -> Iterator[tuple[str, Vector]]:
        first, trades = self._edges[:-1], np.diff(self._edges)
        early, middle, close = (
            self.paths.log_odds[first + (share * (trades - 1)).astype(int)]
            for share in (0.15, 0.5, 1)
        )
        yield "markets", np.ones(len(first))
        yield from (("close", close), ("close²", close**2), ("early", early * close))
        yield from (("late²", (close - middle) ** 2), ("late", (close - middle) * middle))

    def _centred(self, values: Vector, rows: Indices) -> Vector:
        means = self._total(values, rows) / np.maximum(self._total(1.0, rows), 1)
        return np.asarray(values - means[self.paths.market[rows]])

    def _pull(self, name: str, rows: Indices) -> Iterator[tuple[str, Vector]]:
        """For the slope of d on the z that it met, within markets."""
        met = self._centred(self.paths.log_odds[rows - 1], rows)
        yield f"{name} pull", self._total(met * self._d[rows], rows)
        yield f"{name} met²", self._total(met**2, rows)

    def _returns(self, last: Indices, newcomers: Indices) -> Iterator[tuple[str, Vector]]:
        """A returning trader answers what others did meanwhile, and repeats or undoes its own."""
        rows = np.flatnonzero((last >= 0) & self._moved[last])
        d, own = self._d[rows], self._d[last[rows]]
        others = self.paths.log_odds[rows - 1] - self.paths.log_odds[last[rows]]
        size, own_size = np.log(np.abs(d) + TINY), np.log(np.abs(own) + TINY)
        for name, values in {
            "returns": 1.0,
            "others d": np.sign(others) * d,
            "others others": np.abs(others),
            "others own": np.sign(others) * own,
            "own d": np.sign(own) * d,
            "own own": np.abs(own),
            "own others": np.sign(own) * others,
            "d others": np.sign(d) * others,
            "same way": np.sign(d) * np.sign(own),
            "return size": size,
            "size gap": np.abs(size - own_size),
        }.items():
            yield name, self._total(values, rows)
        yield "newcomers", self._total(1.0, newcomers)
        yield "first size", self._total(np.log(np.abs(self._d[newcomers]) + TINY), newcomers)

    def _beliefs(self, rows: Indices) -> Iterator[tuple[str, Vector]]:
        belief = self.paths.belief[rows]
        apart, gap = self._centred(belief, rows), belief - self.paths.log_odds[rows - 1]
        yield "stated", self._total(1.0, rows)
        yield "stated apart", self._total(np.abs(apart), rows)
        yield "stated level²", self._total((belief - apart) ** 2, rows)
        yield "stated d", self._total(np.sign(gap) * self._d[rows], rows)
        yield "stated gap", self._total(np.abs(gap), rows)


def _statistics(s: Sums, quantiles: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        # A regression of d on both moves, with their signs as instruments: sizes have long tails.
        both = s["others others"] * s["own own"] - s["others own"] * s["own others"]
        found = {
            **dict(zip(SIZES, np.log(quantiles), strict=True)),
            **{f"persistence_{lag}": s[f"kept {lag}"] / s[f"moved {lag}"] for lag in LAGS},
            "log_closing_spread": np.log(s["close²"] / s["markets"]) / 2,
            "lean": s["close"] / np.sqrt(s["close²"] * s["markets"]),
            "first_pull": s["first pull"] / s["first met²"],
            "pull": s["any pull"] / s["any met²"],
            "early_share": s["early"] / s["close²"],
            "late_move": np.log(s["late²"] / s["close²"]) / 2,
            "late_drift": s["late"] / np.sqrt(s["late²"] * s["close²"]),
            "answer": (s["others d"] * s["own own"] - s["others own"] * s["own d"]) / both,
            "answer_sign": s["d others"] / s["others others"],
            "repeat": (s["own d"] * s["others others"] - s["own others"] * s["others d"]) / both,
            "repeat_sign": s["same way"] / s["returns"],
            "return_size": s["return size"] / s["returns"] - s["first size"] / s["newcomers"],
            "same_size": s["size gap"] / s["returns"],
            "stated_spread": np.log(s["stated apart"] / s["stated"]),
            "stated_level": np.log(s["stated level²"] / s["stated"]) / 2,
            "stated_pull": s["stated d"] / s["stated gap"],
        }
    values = np.array([found[name] for name in NAMES])
    return np.where(np.isfinite(values), values, np.nan)


def spread_of(resamples: Matrix) -> Vector:
    """The standard deviation of each column, over the rows that define it."""
    return np.asarray(np.ma.masked_invalid(resamples).std(axis=0).filled(np.nan))
