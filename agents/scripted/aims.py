"""Where a manipulator takes the quote: to a set price, above its belief, or where it gains most."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from msrlab.agents.scripted.manipulator import Manipulator
from msrlab.agents.scripted.persistence import FixingRule, Responders
from msrlab.agents.scripted.push import EDGE, Prize, Push, share_pays
from msrlab.agents.scripted.witness import by_band
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.tape.quotes import quote_path


def _up_to(manipulator: Manipulator, price: float) -> Vector:
    shares = manipulator.operator.shares_to_reach(manipulator.market, manipulator.band, price)
    return manipulator.of_target(max(0.0, shares))


def _logit(price: float) -> float:
    price = min(max(price, 1e-300), 1 - 1e-16)
    return math.log(price) - math.log1p(-price)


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
        return normalised((log_quote - np.log(np.bincount(listing.band_of)))[listing.band_of])

    def _moved_by(self, manipulator: Manipulator, shares: float) -> float:
        """Exact at a logarithmic maker, and near even odds at a quadratic one."""
        liquidity = manipulator.operator.listings[manipulator.market].liquidity
        return shares / liquidity if liquidity else 0.0


Belief = Callable[[Manipulator, float], Vector]


@dataclass
class ToPrice:
    price: float

    def order(self, manipulator: Manipulator, time: float) -> Vector:
        return _up_to(manipulator, self.price)


@dataclass
class AboveBelief:
    belief: Belief
    log_odds: float

    def order(self, manipulator: Manipulator, time: float) -> Vector:
        listing = manipulator.operator.listings[manipulator.market]
        pays = share_pays(listing, manipulator.band)[listing.band_of]
        aim = _logit(float(np.exp(self.belief(manipulator, time)) @ pays)) + self.log_odds
        return _up_to(manipulator, min(max(1 / (1 + math.exp(min(-aim, 700))), EDGE), 1 - EDGE))


@dataclass
class BestTrade:
    """Weighs its stake, by how much of a push will count in the fixing, against the cost."""

    belief: Belief
    tolerance: float
    prize: Prize
    fixing: FixingRule
    responders: Responders
    set_times: Vector | None  # Those of its arrivals that come by the fixing.
    rate: float
    leaves: float

    def order(self, manipulator: Manipulator, time: float) -> Vector:
        push, later = self._push(manipulator, time), self._later_arrivals(time)
        if self._can_wait(manipulator, push, later):
            return manipulator.of_target(0.0)
        # A threshold can be neared in steps. Any other push must pay as it is made.
        arrivals = 1.0 if self.prize.threshold is None else 1.0 + later
        best, shares = max(
            [
                (push.worth(0.0), 0.0),
                *(_within_rules(manipulator, push, x, arrivals) for x in push.candidates()),
            ],
            key=lambda choice: choice[0],
        )
        if (wider := _with_other_bands(manipulator, push)) is not None:
            shares_beside = max(wider.candidates(), key=wider.worth)
            order = wider.order(shares_beside)
            if (
                wider.worth(shares_beside) - wider.fee > best
                and np.ptp(order) <= manipulator.slice
                and wider.fits(shares_beside, manipulator.unspent)
            ):
                return order
        return push.order(shares)

    def _push(self, manipulator: Manipulator, time: float) -> Push:
        operator, market, accounts = manipulator.operator, manipulator.market, manipulator.accounts
        log_marginal = self.belief(manipulator, time)
        if math.isfinite(self.tolerance):
            own = np.array(accounts)
            wealth = (operator.exposures(own) + operator.payoffs(own)).sum(axis=0)
            log_marginal = log_marginal - wealth / self.tolerance
        left = float(self.responders.left(time, self.fixing.moments(time)).mean())
        resold = None
        if manipulator.unwinds:
            resold = float(self.responders.left(time, np.array([self.fixing.fixes]))[0])
        return Push(
            operator,
            time,
            accounts,
            market,
            manipulator.band,
            self._prize_now(manipulator, time, left),
            by_band(log_marginal[None], operator.listings[market])[0],
            self.tolerance,
            resold,
            manipulator.of_target(0.0),
        )

    def _prize_now(self, manipulator: Manipulator, time: float, left: float) -> Prize:
        """The prize in terms of the quote that it leaves, of whose rise the share `left` counts."""
        (stake, threshold), to_come = self.prize, self.fixing.share_to_come(time)
        if threshold is None or to_come * left == 0:
            return Prize(stake * to_come * left, None)
        operator, market, band = manipulator.operator, manipulator.market, manipulator.band
        if to_come < 1:
            path = quote_path(operator.tape.trades, market, operator.listings[market])
            so_far = path.average(self.fixing.opens, time)[band]
            threshold = (threshold - (1 - to_come) * so_far) / to_come
        if self._later_arrivals(time) >= 1:  # It can come back to hold the quote there.
            return Prize(stake * left, threshold)
        quote = float(operator.quote(market)[band])
        return Prize(stake, max(threshold, quote + (threshold - quote) / left))

    def _later_arrivals(self, time: float) -> float:
        if self.set_times is not None:
            return float((self.set_times > time).sum())
        return self.rate * max(0.0, min(self.leaves, self.fixing.fixes) - time)

    def _can_wait(self, manipulator: Manipulator, push: Push, later: float) -> bool:
        """Before the quote counts, a push that a later visit can make only invites an answer."""
        if self.set_times is None or not later:
            return False
        in_time = int(((self.set_times > push.time) & (self.set_times <= self.fixing.opens)).sum())
        if not in_time or _band_width(manipulator) < 1:
            return False
        final = replace(push, prize=self.prize)
        shares = max(final.candidates(), key=final.worth, default=0.0)
        reach = _within_rules(manipulator, final, shares, in_time, always=True)[0]
        return reach >= _within_rules(manipulator, final, shares, in_time + 1, always=True)[0]


def _band_width(manipulator: Manipulator) -> float:
    return float(manipulator.operator.exchange.markets.rows["price_band"][manipulator.market])


def _within_rules(
    manipulator: Manipulator, push: Push, shares: float, arrivals: float, *, always: bool = False
) -> tuple[float, float]:
    """What going for `shares` is worth, as far as the rules let it, and what to order for that."""
    if not (always or push.fee or push.prize.threshold is not None):
        return push.worth(shares), shares  # Any part of the way pays, so the exchange may cut it.
    operator, market, band = manipulator.operator, manipulator.market, manipulator.band
    most = min(abs(shares), manipulator.slice * arrivals)
    if (width := _band_width(manipulator) * arrivals) < 1:
        centre = operator.exchange.markets.reference[operator.columns[market]][band]
        if 0 < (edge := centre + math.copysign(width, shares)) < 1:
            most = min(most, abs(operator.shares_to_reach(market, band, edge)))
    stops = push.stops(math.copysign(most, shares), manipulator.unspent, arrivals)
    # Going all the way, it asks for all that it wants, so that the tape shows what held it back.
    choices = [
        (push.worth(stop) - orders * push.fee, shares if orders == len(stops) else stop)
        for orders, stop in enumerate(stops, 1)
    ]
    return max(choices, default=(-math.inf, 0.0))


def _with_other_bands(manipulator: Manipulator, push: Push) -> Push | None:
    """The push beside the best trade among the other bands, which leaves the target's price."""
    operator, market = manipulator.operator, manipulator.market
    listing = operator.listings[market]
    if listing.kind != "lmsr" or len(listing.bands) < 3 or manipulator.unwinds:
        return None
    others, depth = np.arange(len(listing.bands)) != push.band, listing.liquidity
    log_quote = normalised(operator.log_quote(market)[others])
    wanted = (push.log_marginal[others] - log_quote) / (1 + depth / push.tolerance)
    beside = manipulator.of_target(0.0)
    beside[others] = depth * (normalised(log_quote + wanted) - log_quote)
    return replace(push, beside=beside) if np.ptp(beside) > EDGE * depth else None
