"""How many traders a market has, how unevenly they come, and when. The log says this directly."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, logsumexp

from msrlab.exchange.arrays import Vector
from msrlab.fitting.paths import Paths

MOST_PARTS, TRADES_A_PART = 10, 50  # A market's life is cut into an even number of equal parts.
MOST_UNEVEN = 2.0
MOST_UNSEEN = 10  # Traders, for each who is seen in a market.
NODES = np.linspace(-5, 5, 201)  # Of a standard normal law.
LOG_WEIGHTS = -(NODES**2) / 2 - logsumexp(-(NODES**2) / 2)


class Activity(NamedTuple):
    traders: int
    trades: float  # In a market, on average.
    sigma: float  # Of the logarithm of a trader's rate.
    profile: list[float]  # The relative rate in each part of a market's life.

    def keys(self, duration: float) -> dict[str, Any]:
        """As keys of the crowd's `[[agents]]` table."""
        median = self.trades / self.traders / duration * float(np.exp(-(self.sigma**2) / 2))
        rate = {"median": median, "sigma": self.sigma}
        return {"count": self.traders, "rate": rate, "activity": self.profile}


def activity_in(paths: Paths, weights: Vector | None = None) -> Activity:
    """`weights` say how often each market counts, in a bootstrap."""
    weights = np.ones(paths.markets) if weights is None else weights
    _, first, visits = np.unique(paths.seats(), return_index=True, return_counts=True)
    counts, which = np.unique(visits, return_inverse=True)
    traders_with = np.bincount(which, weights[paths.market[first]]) / weights.sum()
    trades, seen = float(counts @ traders_with), float(traders_with.sum())
    most = min(max(len(np.unique(paths.trader)), 2 * seen), MOST_UNSEEN * seen)

    def surprise(guess: Vector) -> float:
        """Less the log likelihood of Poisson counts at lognormal rates, the zeros being unseen."""
        everybody, sigma = seen * guess[0], guess[1]
        log_rate = np.log(trades / everybody) + sigma * NODES - sigma**2 / 2
        terms = np.append(0, counts)[:, None] * log_rate - np.exp(log_rate) + LOG_WEIGHTS
        chances, unseen = np.logaddexp.reduce(terms, axis=1), everybody - seen
        ways = gammaln(everybody * weights.sum() + 1) - gammaln(unseen * weights.sum() + 1)
        return -float(ways / weights.sum() + np.append(unseen, traders_with) @ chances)

    ratio, sigma = minimize(surprise, [1.5, 0.7], bounds=[(1, most / seen), (0, MOST_UNEVEN)]).x
    return Activity(max(1, round(seen * ratio)), trades, float(sigma), _profile(paths, weights))


def _profile(paths: Paths, weights: Vector) -> list[float]:
    """A market's first and last trades mark out its life, so they say nothing of its shape."""
    parts = min(MOST_PARTS, 2 * (len(paths.market) // (2 * TRADES_A_PART)) or 2)
    inside, edges = weights[paths.market], paths.edges
    inside[edges[:-1]] = inside[edges[1:] - 1] = 0
    counts = np.histogram(paths.share_of_life(), parts, (0, 1), weights=inside)[0] + 0.5
    return list((counts / counts.mean()).tolist())
