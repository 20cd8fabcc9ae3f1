"""The quadratic maker at the exchange."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.many_bands import Memory, best_response
from msrlab.exchange.search.trader import Trader
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import copy_into
from msrlab.exchange.venues.quadratic.maker import QuadraticMaker, move
from msrlab.exchange.venues.seam import LOG_OF_ZERO, Listing


class Quadratic(NamedTuple):
    levels: Vector  # Side by side for all markets.
    levels_after: Vector  # What the latest preview would leave.


def state(listings: Sequence[Listing]) -> Quadratic:
    levels = np.concatenate([np.zeros(0), *(listing.opening for listing in listings)])
    return Quadratic(levels, np.empty_like(levels))


@kernel
def _maker_at(venue: Quadratic, exchange: Exchange, ticket: Ticket) -> QuadraticMaker:
    return QuadraticMaker(bands(venue.levels, ticket), market_of(exchange, ticket).liquidity)


@kernel
def show_price(exchange: Exchange, band: int, level: float) -> None:
    """Put one price of a previewed quote in `scratch`."""
    exchange.scratch.quote_after[band] = price = min(max(level, 0.0), 1.0)
    exchange.scratch.log_quote_after[band] = math.log(price) if price > 0 else LOG_OF_ZERO


@kernel
def cost(
    venue: Quadratic, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float
) -> float:
    after = front(venue.levels_after, ticket)
    charged = move(_maker_at(venue, exchange, ticket), order, fraction, after)
    for j in range(len(after)):
        show_price(exchange, j, after[j])
    return charged


@kernel
def keep_preview(venue: Quadratic, ticket: Ticket) -> None:
    copy_into(venue.levels_after, bands(venue.levels, ticket))


@kernel
def respond(
    venue: Quadratic, exchange: Exchange, ticket: Ticket, room: Room, trader: Trader, memory: Memory
) -> int:
    order = front(exchange.scratch.order, ticket)
    return best_response(_maker_at(venue, exchange, ticket), trader, room, order, memory)
