"""What a push earns a trader who is paid on the fixing, and the push that earns most."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msrlab.agents.utility.exponential import certainty_equivalent_from_python
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.operator import Operator
from msrlab.exchange.state import Exchange, ticket_for
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing, preview

EDGE = 1e-9  # No aim is nearer to 0 or 1, where a push would never end.
REACHED = 1e-9  # A fixing this close under a threshold is rounding, and reaches it.


def best_price(stake: float, liquidity: float, belief: float) -> float:
    """The larger root q of stake · q(1 - q) = b (q - p), in a form that does not cancel."""
    slope = liquidity - stake
    discriminant = slope**2 + 4 * stake * liquidity * belief
    if discriminant < 0 or stake == liquidity == 0:
        return 0.0
    root = math.sqrt(discriminant)
    return 2 * liquidity * belief / (slope + root) if slope > 0 else (root - slope) / (2 * stake)


def share_pays(listing: Listing, band: int) -> Vector:
    """What a share of `band` pays, by band. A square-loss claim pays in proportion."""
    if VENUES[listing.kind].quotes_every_band:
        return np.asarray(np.arange(len(listing.bands)) == band, float)
    assert listing.values is not None
    return np.asarray(1 - np.abs(listing.values - listing.values[band]) / np.ptp(listing.values))


class Prize(NamedTuple):
    """What the quote that it leaves is worth: `stake` times it, or all from a `threshold` on."""

    stake: float
    threshold: float | None

    def at(self, price: float) -> float:
        return self.stake * (price if self.threshold is None else price >= self.threshold - REACHED)


@dataclass
class Push:
    """Buying or selling one band now, on top of the order `beside`."""

    operator: Operator
    time: float
    accounts: Sequence[int]
    market: int
    band: int
    prize: Prize
    log_marginal: Vector  # Its marginal prices by band, which allow for what it holds.
    tolerance: float
    resold: float | None  # If it unwinds: how much of the push it will be able to sell back.
    beside: Vector
    stands: float  # Its marginal price of the trade's not being called off.

    @cached_property
    def _listing(self) -> Listing:
        return self.operator.listings[self.market]

    @cached_property
    def pays(self) -> Vector:
        return share_pays(self._listing, self.band)

    @cached_property
    def terms(self) -> np.void:
        group = self.operator.exchange.ledger.accounts["group"][self.accounts[0]]
        terms: np.void = self.operator.terms(self.market)[group]
        return terms

    @cached_property
    def _offers(self) -> list[tuple[float, float]]:
        """At a book: each price at which the band is on offer, with its shares."""
        return [(1 - bid, size) for bid, size in self.operator.bids(self.market, 1 - self.band)]

    @property
    def fee(self) -> float:
        return float(self.terms["fee"]) * (1 if self.resold is None else 2) * self.stands

    def order(self, shares: float) -> Vector:
        order = self.beside.copy()
        order[self.band] += shares
        return order

    def cost_and_price(self, shares: float) -> tuple[float, float]:
        if VENUES[self._listing.kind].has_maker:
            order = self.order(shares)
            return _preview(self.operator.exchange, self.accounts[0], self.market, order, self.band)
        cost, price = 0.0, float(self.operator.quote(self.market)[self.band])
        for asked, size in self._offers:
            if shares > self._listing.lot / 2:
                cost, price, shares = cost + asked * min(size, shares), asked, shares - size
        return cost, price

    def price_fee(self, shares: float, cost: float) -> float:
        """On the order for `shares`, which costs `cost`."""
        if not (rate := float(self.terms["price_fee"])):
            return 0.0
        b = self._listing.liquidity
        falls = np.expm1(np.minimum(self.order(shares) - cost, 0.0) / b)
        return -rate * b * float(self.operator.quote(self.market) @ falls)

    def _further_profit_fee(self, change: Vector) -> Vector | float:
        """By band, as if all its accounts were one."""
        if not (rate := float(self.terms["profit_fee"])):
            return 0.0
        spent = self.operator.exchange.ledger.spent
        profit = sum(
            self.operator.shares(a, self.market) - spent[a, self.market] for a in self.accounts
        )
        return np.asarray(rate * (np.maximum(profit + change, 0.0) - np.maximum(profit, 0.0)))

    def worth(self, shares: float) -> float:
        """The prize and the trade's certainty equivalent, before the fee for each trade."""
        cost, price = self.cost_and_price(shares)
        payoff = self.beside + shares * self.pays
        fees = float(self.terms["size_fee"] * np.ptp(payoff)) + self.price_fee(shares, cost)
        payoff = payoff - self._further_profit_fee(payoff - cost - fees)
        trading = certainty_equivalent_from_python(self.log_marginal, payoff, self.tolerance) - cost
        if self.resold is not None:
            trading, fees = (1 - self.resold) * trading, 2 * fees
        return self.prize.at(price) + self._unless_called_off(trading - fees)

    def _unless_called_off(self, gain: float) -> float:
        if self.stands == 1:
            return gain
        log_chances = np.log(np.maximum([self.stands, 1 - self.stands], 1e-300))
        return certainty_equivalent_from_python(log_chances, np.array([gain, 0.0]), self.tolerance)

    def candidates(self) -> list[float]:
        """Numbers of shares, among which is the best if no rule stops it."""
        if not VENUES[self._listing.kind].has_maker:
            # The quote is the last price, so one lot at a price moves it as far as all of them.
            ends = np.cumsum([0.0, *(size for _, size in self._offers)]).tolist()
            return [*ends[1:], *(end + self._listing.lot for end in ends[:-1])]
        stake, threshold = self.prize
        found = list(self._peaks(stake if threshold is None else 0.0))
        if threshold is not None and 0 < threshold <= 1:
            found.append(self.shares_to(threshold))
        return [shares for shares in found if shares > 0 or self.resold is None]

    def shares_to(self, price: float) -> float:
        price = min(max(price, EDGE), 1 - EDGE / 2)
        return self.operator.shares_to_reach(self.market, self.band, price)

    def _peaks(self, stake: float) -> Iterator[float]:
        """The best purchase and the best sale. A fee on size sets the two apart."""
        curved_fees = self.terms["price_fee"] or self.terms["profit_fee"]
        if self._listing.kind == "lmsr" and math.isinf(self.tolerance) and not curved_fees:
            depth, fee = self._listing.liquidity * self.stands, float(self.terms["size_fee"])
            if self.resold is not None:
                kept = max(1 - self.resold, EDGE)
                depth, fee = depth * kept, 2 * fee / kept
            belief = math.exp(self.log_marginal[self.band])
            for net in {belief - fee, belief + fee}:
                yield self.shares_to(best_price(stake, depth, net))
            return
        from scipy.optimize import minimize_scalar

        smooth = replace(self, prize=Prize(stake, None))
        for far in (self.shares_to(0), self.shares_to(1)):
            yield float(
                minimize_scalar(
                    lambda shares: -smooth.worth(shares),
                    bounds=(min(0.0, far), max(0.0, far)),
                    options={"xatol": 1e-11 * self._listing.liquidity},
                ).x
            )


@entry
def _preview(
    exchange: Exchange, account: int, market: int, order: Vector, band: int
) -> tuple[float, float]:
    ticket = ticket_for(exchange, 0.0, account, market)
    on_desk = front(exchange.scratch.order, ticket)
    for j in range(len(on_desk)):
        on_desk[j] = order[j]
    cost = preview(exchange.venue, exchange, ticket, on_desk, 1.0)
    return cost, exchange.scratch.quote_after[band]
