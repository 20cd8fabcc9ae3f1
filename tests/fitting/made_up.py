"""Logs of known crowds. They share no code with the engine, and their beliefs are not the fit's.

In log odds, a trader with τ and holdings h trades (τ (belief - z) - h) / (1 + τ), if b is 1.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from msrlab.fitting.crowd import Venue
from msrlab.fitting.draws import plausible_crowds
from msrlab.fitting.judging import interval
from msrlab.fitting.reading import read_markets
from msrlab.fitting.search import Search

COLUMNS: dict[str, Any] = {key: key for key in ("market", "trader", "time", "price")}
DURATION, PUSH = 10, 0.2


class Known(NamedTuple):
    trust: float
    tolerance: float = 0.2  # The median, as a share of the liquidity.
    sigma: float = 0.5
    whim: float = 0.0
    concentration: float = 12
    traders: int = 40
    uneven: float = 0.0
    trades: int = 100

    def market(self, random: np.random.Generator, push: float = 0.0) -> tuple[list[Any], float]:
        """A row for each trade, and the closing log odds."""
        count, centre = self.traders, random.uniform(0.15, 0.85)
        yes, no = self.concentration * centre, self.concentration * (1 - centre)
        own = logit(random.beta(yes, no, count))
        tolerance = self.tolerance * random.lognormal(0, self.sigma, count)
        rates = self.trades / count * random.lognormal(-(self.uneven**2) / 2, self.uneven, count)
        visitors = random.permutation(np.repeat(np.arange(count), random.poisson(rates)))
        times = np.sort(random.uniform(0, DURATION, len(visitors)))
        whims = self.whim * random.standard_normal(len(times))
        z, held, rows = 0.0, np.zeros(count), []
        for who, time, whim in zip(visitors, times, whims, strict=True):
            if time > DURATION / 2:
                z, push = z + push, 0.0
            belief = (1 - self.trust) * own[who] + self.trust * z + whim
            move = (tolerance[who] * (belief - z) - held[who]) / (1 + tolerance[who])
            z, held[who] = z + move, held[who] + move
            if abs(move) > 1e-9:
                rows.append((f"t{who}", time, expit(z), expit(own[who])))
        return rows, z + push

    def log(self, markets: int, seed: int) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        rows = [(f"m{at}", *row) for at in range(markets) for row in self.market(random)[0]]
        return pd.DataFrame(rows, columns=[*COLUMNS, "belief"])

    def push_left(self, pairs: int = 1000) -> float:
        def close(seed: int, push: float) -> float:
            return self.market(np.random.default_rng(seed), push)[1]

        return float(np.mean([close(seed, PUSH) - close(seed, 0) for seed in range(pairs)]) / PUSH)


def random_crowd(seed: int) -> Known:
    """Five seeds in a row have the five trusts, and every other five have whims."""
    random = np.random.default_rng([seed, 1])
    return Known(
        trust=[0, 0.5, 0.8, 0.9, 0.95][seed % 5],
        tolerance=float(np.exp(random.uniform(np.log(0.03), np.log(0.6)))),
        sigma=random.choice([0, 0.5, 1]),
        whim=[0, 0.2][seed // 5 % 2],
        concentration=random.choice([8, 15, 30]),
        traders=random.choice([25, 50, 80]),
        uneven=random.choice([0, 1]),
    )


def recovered(crowd: Known, seed: int) -> tuple[float, dict[str, float]]:
    """The true `push_left`, and a fit's to 20 markets, without the time that its halves take."""
    real = read_markets(crowd.log(20, seed), where={}, **COLUMNS)
    search = Search(real.paths, Venue(100, 0.5, real.duration), 0).run(lambda: None)
    typical, draws = plausible_crowds(search, lambda: None)
    return crowd.push_left(), interval(typical.push_left, [draw.push_left for draw in draws])
