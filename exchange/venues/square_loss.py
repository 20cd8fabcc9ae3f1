"""The square-loss market on a bounded number (Vovk 2014): a quadratic maker of two claims.

With the number scaled to y in [0, 1], a long claim pays y and a short one 1 - y. A trade that
moves the long claim's price from m to m' then pays 2b ((y - m)² - (y - m')²). The ledger holds a
claim as what it pays in each outcome. The quote shows the two prices at the two ends of the range,
where a claim pays as a share does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.line import best_on_line
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import copy_into
from msrlab.exchange.venues.quadratic import quotes_after, shares_between
from msrlab.exchange.venues.quadratic.maker import QuadraticMaker, move
from msrlab.exchange.venues.quadratic.trading import show_price
from msrlab.exchange.venues.seam import Kernels, Listing, Venue, logarithms


def _long_pays(listing: Listing) -> Vector:
    assert listing.values is not None
    pays: Vector = (listing.values - listing.values.min()) / np.ptp(listing.values)
    return pays


def _ends(listing: Listing) -> list[int]:
    """The bands of the highest and the lowest number."""
    pays = _long_pays(listing)
    return [int(pays.argmax()), int(pays.argmin())]


def _at_ends(listing: Listing, prices: Matrix) -> Matrix:
    quotes = np.zeros((*prices.shape[:-1], len(listing.bands)))
    quotes[..., _ends(listing)] = prices
    return quotes


class SquareLoss(NamedTuple):
    pays: Vector  # What the long claim pays, side by side for all markets.
    ends: Indices  # By market.
    levels: Matrix  # By market and claim.
    claims: Vector  # An order as long and short claims.
    levels_after: Vector


@kernel
def _maker_at(venue: Any, exchange: Exchange, ticket: Ticket) -> QuadraticMaker:
    levels = front(venue.square_loss.levels[ticket.market], (0, 2))
    return QuadraticMaker(levels, market_of(exchange, ticket).liquidity)


@kernel
def as_claims(venue: Any, ticket: Ticket, order: Vector) -> None:
    """Take each share of an outcome y as y long claims and 1 - y short ones."""
    pays, long = bands(venue.square_loss.pays, ticket), 0.0
    for j in range(len(order)):
        long += order[j] * (2 * pays[j] - 1)
    for j in range(len(order)):
        order[j] = long * pays[j]


@kernel
def cost(venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float) -> float:
    own = venue.square_loss
    for claim in range(2):
        own.claims[claim] = order[own.ends[ticket.market, claim]]
    charged = move(_maker_at(venue, exchange, ticket), own.claims, fraction, own.levels_after)
    for j in range(len(order)):
        show_price(exchange, j, 0.0)
    for claim in range(2):
        show_price(exchange, own.ends[ticket.market, claim], own.levels_after[claim])
    return charged


@kernel
def keep_preview(venue: Any, ticket: Ticket) -> None:
    copy_into(venue.square_loss.levels_after, venue.square_loss.levels[ticket.market])


@kernel
def respond(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences) -> int:
    maker, order = _maker_at(venue, exchange, ticket), front(exchange.scratch.order, ticket)
    return best_on_line(maker, trader, room, bands(venue.square_loss.pays, ticket), order)


class SquareLossRule(Venue):
    quotes_every_band = False
    why_unexplained = "A square-loss market prices only the mean, and no outcome's probability."
    kernels = Kernels(cost, respond, keep_preview, as_claims)

    def state(self, listings: Sequence[Listing], here: Sequence[bool], accounts: int) -> SquareLoss:
        pays, ends = [np.zeros(0)], np.zeros((len(listings), 2), np.int64)
        levels = np.zeros(ends.shape)
        for market, listing in enumerate(listings):
            pays.append(_long_pays(listing) if here[market] else listing.opening)
            if here[market]:
                ends[market] = _ends(listing)
                levels[market] = listing.opening[ends[market]]
        return SquareLoss(np.concatenate(pays), ends, levels, np.empty(2), np.empty(2))

    def checked(self, listing: Listing) -> Listing:
        if listing.values is None or np.ptp(listing.values) == 0:
            raise ValueError(
                "a square-loss market needs outcomes that are numbers, such as "
                "{ from = 0, to = 100 }, and no `bands`"
            )
        pays = _long_pays(listing)
        return replace(listing, opening=_at_ends(listing, [pays, 1 - pays] @ listing.opening))

    def log_quotes(self, listing: Listing, shares: Matrix, cost: Vector) -> Matrix:
        ends = _ends(listing)
        prices = quotes_after(listing.opening[ends], shares[:, ends], listing.liquidity)
        return logarithms(_at_ends(listing, prices))

    def loss_bound(self, listing: Listing) -> float:
        return float(2 * listing.liquidity * listing.opening.max() ** 2)

    def shares_to_reach(self, exchange: Exchange, market: int, band: int, price: float) -> float:
        venue, liquidity = exchange.venue.square_loss, exchange.markets.rows["liquidity"][market]
        ends = venue.ends[market].tolist()
        if band not in ends:
            raise ValueError("a square-loss market prices only its lowest and highest outcome")
        return shares_between(venue.levels[market], ends.index(band), price, liquidity)

    def resting_quote(self, listing: Listing, log_prices: Vector, tolerance: float) -> None:
        """One claim cannot share every risk, so the traders do not act as one."""

    def figures(self, listing: Listing, quote: Vector, fixing: Vector | None) -> dict[str, Any]:
        """The numbers that the quote and the fixing stand for."""
        values = np.asarray(listing.values)
        return {"mean": quote @ values, "fixed_mean": None if fixing is None else fixing @ values}
