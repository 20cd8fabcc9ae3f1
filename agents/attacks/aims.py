"""Where a manipulator takes the quote: to a set price, or some way above its belief."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from msrlab.agents.attacks.persistence import Responders
from msrlab.agents.attacks.push import EDGE, share_pays
from msrlab.agents.inference.witness import by_band
from msrlab.agents.strategies.manipulator import Manipulator, Wanted
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.venues.seam import Listing


def _up_to(manipulator: Manipulator, price: float) -> Wanted:
    shares = manipulator.operator.shares_to_reach(manipulator.market, manipulator.band, price)
    return Wanted(manipulator.of_target(max(0.0, shares)))


def _logit(price: float) -> float:
    price = min(max(price, 1e-300), 1 - 1e-16)
    return math.log(price) - math.log1p(-price)


def _spread(listing: Listing, log_quote: Vector) -> Vector:
    """A log belief by outcome that agrees with the quote, and is even in all else."""
    even, stands = np.log(listing.as_law(np.ones(len(log_quote)))), listing.stands
    return normalised(even + np.where(stands, normalised(log_quote)[listing.band_of], 0.0))


@dataclass
class OwnBelief:
    traders: Traders
    account: int
    group: int

    def __call__(self, manipulator: Manipulator, time: float) -> Vector:
        """Its log belief by outcome, after the news that it has heard."""
        return normalised(self.traders.log_belief[self.account] + self.traders.news[self.group])


@dataclass
class QuoteAsBelief:
    """Takes the quote for the truth, less what is left of its own pushes. All is in log odds."""

    responders: Responders
    _time: float = 0.0
    _held: float = 0.0
    _found: float = 0.0  # The quote then, before it traded.
    _impact: float = 0.0

    def __call__(self, manipulator: Manipulator, time: float) -> Vector:
        operator, market, band = manipulator.operator, manipulator.market, manipulator.band
        listing, log_quote = operator.listings[market], operator.log_quote(market)
        holdings = operator.exchange.ledger.shares[manipulator.accounts, operator.columns[market]]
        held = float((holdings[:, band] - np.delete(holdings, band, 1).min(axis=1)).sum())
        found = float(log_quote[band] - np.logaddexp.reduce(np.delete(log_quote, band)))
        moved = self._moved_by(manipulator, held - self._held)
        pushed = max(0.0, self._impact + moved)
        # A fall is put down to its push wearing off, as far as that was to be expected.
        expected = pushed * float(self.responders.left(self._time, np.array([time]))[0])
        lasting = self.responders.least * self._moved_by(manipulator, held)
        fallen = max(0.0, self._found + moved - found)
        self._impact = max(pushed - fallen, expected, min(pushed, lasting))
        self._time, self._held, self._found = time, held, found
        log_quote[band] -= self._impact
        return _spread(listing, log_quote)

    def _moved_by(self, manipulator: Manipulator, shares: float) -> float:
        """Exact at a logarithmic maker, and near even odds at a quadratic one."""
        liquidity = manipulator.operator.listings[manipulator.market].liquidity
        return shares / liquidity if liquidity else 0.0


Belief = Callable[[Manipulator, float], Vector]


@dataclass
class ToPrice:
    price: float

    def wanted(self, manipulator: Manipulator, time: float) -> Wanted:
        return _up_to(manipulator, self.price)


@dataclass
class AboveBelief:
    belief: Belief
    log_odds: float

    def wanted(self, manipulator: Manipulator, time: float) -> Wanted:
        listing = manipulator.operator.listings[manipulator.market]
        belief = np.exp(by_band(self.belief(manipulator, time)[None], listing)[0])
        aim = _logit(float(belief @ share_pays(listing, manipulator.band))) + self.log_odds
        return _up_to(manipulator, min(max(1 / (1 + math.exp(min(-aim, 700))), EDGE), 1 - EDGE))
