"""What an order costs at a logarithmic maker."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector, working_memory
from msrlab.exchange.compiled.elementary import (
    NEAR_ZERO,
    expm1,
    expm1_near_zero,
    log1p,
    log1p_near_zero,
)
from msrlab.exchange.compiled.intrinsics import bands, front, plus, rarely
from msrlab.exchange.compiled.kernel import implements, kernel
from msrlab.exchange.rules.room import Room, room_for
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.submit import submit
from msrlab.exchange.vectors import LARGE_EXPONENT, lowest, normalise, spread
from msrlab.exchange.venues.seam import Listing, execute, preview, send

# Below this a price is about to lose digits to underflow, so it is taken from its logarithm.
TINY_PRICE = 1e-280


class Lmsr(NamedTuple):
    target: Vector  # Working memory for best responses.


def lmsr_state(listings: Sequence[Listing]) -> Lmsr:
    widest = max((len(listing.bands) for listing in listings), default=0)
    return Lmsr(*working_memory(len(Lmsr._fields), widest))


@implements(execute, Lmsr)
def _execute(
    venue: Lmsr, exchange: Exchange, ticket: Ticket, order: Vector, spend_at_most: float
) -> float:
    return submit(exchange, ticket, room_for(exchange, ticket, spend_at_most), order, 0)


@implements(send, Lmsr)
def _send(venue: Lmsr, exchange: Exchange, ticket: Ticket, room: Room, cut: int) -> float:
    return submit(exchange, ticket, room, front(exchange.scratch.order, ticket), cut)


@implements(preview, Lmsr)
def cost(venue: Any, exchange: Exchange, ticket: Ticket, order: Vector, fraction: float) -> float:
    """b ln Σ π exp(Δ/b), which moves the quote to π' ∝ π exp(Δ/b)."""
    markets, scratch = exchange.markets, exchange.scratch
    quote, log_quote = bands(markets.quote, ticket), bands(markets.log_quote, ticket)
    after, log_after = front(scratch.quote_after, ticket), front(scratch.log_quote_after, ticket)
    liquidity: float = market_of(exchange, ticket).liquidity
    least, scale = lowest(order), fraction * (1 / liquidity)
    for j in range(len(order)):
        log_after[j] = log_quote[j] + scale * (order[j] - least)
    exponent = scale * spread(order)
    if rarely(exponent > LARGE_EXPONENT) or rarely(lowest(quote) < TINY_PRICE):
        growth = _growth_from_logs(log_quote, order, scale, log_after, after)
        return fraction * least + liquidity * growth

    is_small = exponent < NEAR_ZERO
    if is_small:
        for j in range(len(order)):
            after[j] = quote[j] * expm1_near_zero(scale * (order[j] - least))
    else:
        for j in range(len(order)):
            after[j] = quote[j] * expm1(scale * (order[j] - least))
    rise = 0.0
    for j in range(len(order)):
        rise = plus(rise, after[j])
    growth, shrink = log1p_near_zero(rise) if is_small else log1p(rise), 1 / (1 + rise)
    for j in range(len(order)):
        after[j] = (quote[j] + after[j]) * shrink
        log_after[j] -= growth
    return fraction * least + liquidity * growth


@kernel
def _growth_from_logs(
    log_quote: Vector, order: Vector, scale: float, log_after: Vector, after: Vector
) -> float:
    """ln Σ π exp(scale (Δ - min Δ)) where an exponent could overflow or a price underflow."""
    growth = normalise(log_after, after)
    if growth > 0.5:
        return growth
    least, rise = lowest(order), 0.0  # A small sum needs log1p to keep its digits.
    for j in range(len(order)):
        exponent = scale * (order[j] - least)
        rise -= math.exp(log_quote[j] + exponent) * math.expm1(-exponent)
    return math.log1p(rise)
