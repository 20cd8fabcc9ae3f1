"""The crowd that is fitted, as a scenario, and its runs on the engine."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from msrlab.exchange.arrays import Vector
from msrlab.exchange.tape.columns import filled
from msrlab.fitting.activity import Activity
from msrlab.fitting.paths import Paths
from msrlab.runs.simulate import simulate
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.source import Source

MARKET, GROUP = "main", "crowd"
PUSH = 0.2  # In log odds.


class Venue(NamedTuple):
    liquidity: float
    opening: float
    duration: float


class Crowd(NamedTuple):
    """Herders. Beliefs are in log odds, and `tolerance` is a share of the maker's liquidity."""

    tolerance: float
    tolerance_sigma: float
    trust: float
    bias: float
    shared_error: float
    private_view: float
    whim: float


class Model(NamedTuple):
    """All that is settled before the search for a crowd."""

    venue: Venue
    activity: Activity

    def keys(self, crowd: Crowd) -> dict[str, Any]:
        """Those of the `[[agents]]` table that are fitted."""
        tolerance = {
            "median": crowd.tolerance * self.venue.liquidity,
            "sigma": crowd.tolerance_sigma,
        }
        beliefs = dict(zip(crowd._fields[2:], crowd[2:], strict=True))
        return {"risk_tolerance": tolerance} | beliefs | self.activity.keys(self.venue.duration)

    def tables(self, crowd: Crowd) -> dict[str, Any]:
        liquidity, opening, duration = self.venue
        herders = {"name": GROUP, "strategy": "herder", "belief": [0.5, 0.5]}
        return {
            "duration": duration,
            "event": {"outcomes": ["yes", "no"]},
            "markets": [
                {"name": MARKET, "liquidity": liquidity, "opening": [opening, 1 - opening]}
            ],
            "agents": [herders | self.keys(crowd)],
        }

    def simulate(self, crowd: Crowd, seeds: range) -> Paths:
        """A market for each seed, unless nobody comes to it."""
        plan, markets = _plan(self.tables(crowd)), list[tuple[Any, ...]]()
        for seed in seeds:
            world = simulate(plan, seed)
            trades, traders = filled(world.exchange.trades), world.traders
            if len(trades.time):
                beliefs = traders.log_belief[trades.account] + traders.news[0]
                number = np.full(len(trades.time), len(markets))
                markets.append(
                    (number, trades.account, trades.time, trades.shares.cumsum(0), beliefs)
                )
        market, trader, time, held, beliefs = map(np.concatenate, zip(*markets, strict=True))
        log_odds = logit(self.venue.opening) + (held[:, 0] - held[:, 1]) / self.venue.liquidity
        return Paths(market, trader, time, log_odds, beliefs[:, 0] - beliefs[:, 1])

    def push_left(self, crowd: Crowd, seeds: range) -> Vector:
        """For each seed, the share of a push at half time that is left at the close.

        These traders' answers are linear in log odds, so a push fades alike whatever else goes on.
        One run therefore does for a pair: the crowd is at rest, and finds the quote pushed.
        """
        pushed = self._replace(venue=self.venue._replace(opening=float(expit(PUSH))))
        tables = pushed.tables(crowd._replace(bias=0, shared_error=0, private_view=0, whim=0))
        tables["agents"][0]["enters"] = self.venue.duration / 2
        plan = _plan(tables)
        closes = np.array([simulate(plan, seed).operator.log_quote(0) for seed in seeds])
        return np.asarray((closes[:, 0] - closes[:, 1]) / PUSH)


def _plan(tables: dict[str, Any]) -> Plan:
    return build_plan(Source.open(tables))


# The search moves in coordinates in which the statistics are nearly quadratic, and in which the
# size of trades is mostly one axis:
#   0 log tolerance    1 its sigma    2 log(1 - trust)
#   3 log of the r.m.s. of bias and shared error    4 the bias's part of that, as an angle
#   5 log of tolerance times the r.m.s. of what view and whim add    6 the whim's part, as an angle
LOWEST = np.array([-9.0, 0.0, math.log(0.005), -5.0, -math.pi / 2, -12.0, 0.0])
HIGHEST = np.array([4.0, 2.5, 0.0, 3.0, math.pi / 2, 2.0, math.pi / 2])
WIDEST = 50.0  # In log odds.


def crowd_at(point: Vector) -> Crowd:
    values = _parameters(point)
    return Crowd(*values[:5].tolist(), *np.minimum(values[5:], WIDEST).tolist())


def _parameters(points: Any) -> Any:
    tolerance, own, centre = np.exp(points[0]), np.exp(points[2]), np.exp(points[3])
    scatter = np.exp(points[5]) * (1 + 1 / tolerance)
    angle = points[6] ** 2 / HIGHEST[6]  # Small whims change the clues most.
    view, whim = scatter * np.abs(np.cos(angle)) / own, scatter * np.sin(angle)
    bias, shared = centre * np.sin(points[4]), centre * np.cos(points[4])
    return np.array([tolerance, points[1], 1 - own, bias, shared, view, whim])


def implausibility(points: Any) -> Any:
    """A weak prior, as standard normal residuals. It settles only what the log leaves open."""
    *_, view, whim = _parameters(points)
    apart = points[5] + np.log1p(np.exp(-points[0])) - points[2] - points[3]
    return np.array(
        [
            (points[0] - math.log(0.1)) / 2.5,
            (points[1] - 0.7) / 1.0,
            points[2] / 2.5,
            points[3] / 1.5,
            points[4] / 2.0,
            (points[6] - 1.0) / 1.5,
            np.minimum(apart + 1, 0),  # Traders hardly agree far better than markets do.
            np.log1p(view / 2),
            np.log1p(whim / 2),
        ]
    )
