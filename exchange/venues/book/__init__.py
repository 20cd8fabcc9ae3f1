"""A limit order book on two bands, with price-time priority and no maker.

An offer to sell one band at p is a bid for the other at 1 - p, so every order is a bid. A fill puts
two rows on the tape: the resting order's, and then the taker's. The quote is the last price.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.exchange.state import Exchange
from msrlab.exchange.venues.book.matching import cancel_from_python, limit_order
from msrlab.exchange.venues.book.queues import SLOTS, Book, depth_of, state
from msrlab.exchange.venues.seam import Limit, Listing, Venue, logarithms


class OrderBook(Venue):
    has_maker = False
    usual_rows = 8
    why_unexplained = "An order book's quote is its last price, so it has no steps."

    def checked(self, listing: Listing) -> Listing:
        if len(listing.bands) != 2:
            raise ValueError(
                f"an order book trades two outcomes, not {len(listing.bands)}: "
                "give the market two `bands`"
            )
        return replace(listing, liquidity=0.0)

    def state(self, listings: Sequence[Listing], here: Sequence[bool], accounts: int) -> Book:
        return state(listings, here, accounts)

    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        """A fill's price moves the quote on the taker's row."""
        (first, second), ticks = shares[1::2].T, round(1 / listing.tick)
        tick = np.rint(ticks * (cost[1::2] - second) / (first - second))
        quotes = np.concatenate(([listing.opening], np.stack((tick, ticks - tick), 1) / ticks))
        return logarithms(quotes).repeat(2, axis=0)[: len(shares) + 1]

    def loss_bound(self, listing: Listing) -> float:
        return 0.0

    def shares_to_reach(self, exchange: Exchange, market: int, band: int, price: float) -> float:
        """All that is on offer up to `price`, or that is bid down to it. It may fall short."""
        quote = exchange.markets.quote[exchange.markets.rows["first"][market] + band]
        if abs(quote - price) < 1e-9:
            return 0.0
        side, limit, sign = (1 - band, 1 - price, 1) if quote < price else (band, price, -1)
        prices, shares = depth_of(exchange.venue.book, market, side)
        return float(sign * shares[prices >= limit - 1e-9].sum())

    def resting_quote(self, listing: Listing, log_prices: Vector, tolerance: float) -> Vector:
        return probabilities(log_prices)

    def rows_per_order(self, accounts: int) -> int:
        return 2 * SLOTS * accounts

    def place(self, exchange: Exchange, time: float, account: int, market: int, bid: Limit) -> None:
        band, shares, price = bid if bid.shares > 0 else (1 - bid.band, -bid.shares, 1 - bid.price)
        limit_order(exchange, time, account, market, band, shares, price)

    def bids(self, exchange: Exchange, market: int, band: int) -> list[tuple[float, float]]:
        prices, shares = depth_of(exchange.venue.book, market, band)
        return list(zip(prices.tolist(), shares.tolist(), strict=True))

    def cancel(self, exchange: Exchange, market: int, accounts: Indices) -> None:
        cancel_from_python(exchange, market, accounts)
