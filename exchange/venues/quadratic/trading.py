"""The quadratic maker at the exchange."""

import math
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.many_bands import best_response
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import copy_into
from msrlab.exchange.venues.quadratic.maker import QuadraticMaker, move
from msrlab.exchange.venues.seam import LOG_OF_ZERO


class Quadratic(NamedTuple):
    levels: Vector  # Side by side for all markets.
    levels_after: Vector  # What the latest preview would leave.


@kernel
def _maker_at(venue: Any, exchange: Exchange, ticket: Ticket) -> QuadraticMaker:
    return QuadraticMaker(
        bands(venue.quadratic.levels, ticket), market_of(exchange, ticket).liquidity
    )


@kernel
def show_price(exchange: Exchange, band: int, level: float) -> None:
    """Put one price of a previewed quote in `scratch`."""
    exchange.scratch.quote_after[band] = price = min(max(level, 0.0), 1.0)
    exchange.scratch.log_quote_after[band] = math.log(price) if price > 0 else LOG_OF_ZERO


@kernel
def cost(venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float) -> float:
    after = front(venue.quadratic.levels_after, ticket)
    charged = move(_maker_at(venue, exchange, ticket), order, fraction, after)
    for j in range(len(after)):
        show_price(exchange, j, after[j])
    return charged


@kernel
def keep_preview(venue: Any, ticket: Ticket) -> None:
    copy_into(venue.quadratic.levels_after, bands(venue.quadratic.levels, ticket))


@kernel
def respond(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences) -> int:
    order = front(exchange.scratch.order, ticket)
    return best_response(_maker_at(venue, exchange, ticket), trader, room, order, venue.memory)
