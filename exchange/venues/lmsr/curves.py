"""The logarithmic maker's curves, for the trades that its closed form does not cover."""

import math
from typing import Any

from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import implements, kernel
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.curves import Sale, ask, outlay, sell, worthless_below
from msrlab.exchange.search.many_bands import best_response
from msrlab.exchange.search.preferences import Preferences, has_wealth_effect
from msrlab.exchange.search.prices import Price
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import LARGE_EXPONENT, spread
from msrlab.exchange.venues.lmsr.response import Maker, clipped_target, maker_at


@kernel
def respond(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences) -> int:
    order = front(exchange.scratch.order, ticket)
    if not (has_wealth_effect(trader) or room.size_fee > 0 or room.has_losses):
        cut = clipped_target(venue.lmsr, exchange, ticket, room, trader)
        # Two bands leave only a size to choose, so there the order can be scaled down.
        if len(order) == 2 or spread(order) <= room.max_order:
            return cut
    return best_response(maker_at(exchange, ticket), trader, room, order, venue.memory)


@implements(sell, Maker)
def _sell(maker: Maker, band: int, shares: float) -> Sale:
    bought, other = maker.log_quote[band] + shares / maker.liquidity, maker.log_quote[1 - band]
    if bought < LARGE_EXPONENT:
        growth = math.log1p(_outlay(maker, band, shares) / maker.liquidity)
    else:
        growth = bought + math.log1p(math.exp(other - bought))
    price = math.exp(bought - growth)
    return Sale(
        maker.liquidity * growth,
        Price(bought - growth, 1.0, (1 - price) / maker.liquidity),
        Price(other - growth, 1.0, price / maker.liquidity),
    )


@implements(ask, Maker)
def _ask(maker: Maker, band: int, shares: float) -> Price:
    return Price(maker.log_quote[band] + shares / maker.liquidity, 1.0, 1 / maker.liquidity)


@implements(outlay, Maker)
def _outlay(maker: Maker, band: int, shares: float) -> float:
    exponent = shares / maker.liquidity
    if exponent < LARGE_EXPONENT:
        rise: float = maker.quote[band] * math.expm1(exponent)
    else:
        rise = math.exp(maker.log_quote[band] + exponent) - maker.quote[band]
    return maker.liquidity * rise


@implements(worthless_below, Maker)
def _never_worthless(maker: Maker, band: int) -> float:
    return -math.inf
