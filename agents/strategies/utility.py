"""The trader who makes the trade that most raises its certainty equivalent."""

import math
from typing import Any

from msrlab.agents.traders import Traders, taste_in
from msrlab.agents.utility.exponential import certainty_equivalent
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import front, rarely
from msrlab.exchange.compiled.kernel import implements, kernel, operation
from msrlab.exchange.rules.room import FEE, MAX_ORDER, POSITION_LIMIT, ROUNDING, Room, caps_met
from msrlab.exchange.search.trader import Trader, depth
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import highest, normalise, spread
from msrlab.exchange.venues.seam import Taste, best_order, preview

# Below this many shares for each unit of depth, a trade is not worth a row on the tape.
SMALLEST_TRADE = 1e-9


@kernel
def choose_trade(
    traders: Traders, exchange: Exchange, ticket: Ticket, room: Room, log_marginal: Vector
) -> tuple[bool, int]:
    """Draft the best order. Return whether it is worth sending, and what held it back."""
    taste = taste_in(traders, exchange, ticket, log_marginal)
    order = front(exchange.scratch.order, ticket)
    cut = best_order(exchange.venue, exchange, ticket, room, taste, order)
    return worth_sending(traders, exchange, ticket, room, taste, cut)


@kernel
def worth_sending(
    traders: Traders, exchange: Exchange, ticket: Ticket, room: Room, taste: Any, cut: int
) -> tuple[bool, int]:
    """Weigh the drafted order against the fees, scaled down to the largest allowed.

    Scaling is exact where only a size is to be chosen. Elsewhere the search has kept to the limit.
    """
    order = front(exchange.scratch.order, ticket)
    size = spread(order)
    if rarely(room.own_limit < math.inf) and cut & POSITION_LIMIT:
        cut = cut & ~POSITION_LIMIT | caps_met(room, order, 1.0)
    if _is_dust(size, depth(market_of(exchange, ticket).liquidity, taste.tolerance), room, cut):
        return False, cut
    scale = 1.0
    if rarely(size > room.max_order):
        # Unless this is rounding, the order now stops short of every other limit.
        scale = room.max_order / size
        cut = MAX_ORDER | (cut if scale > 1 - 1e-9 else cut & FEE)
    if rarely(room.fee > 0) and not _covers_fees(traders, exchange, ticket, room, taste, scale):
        scale, cut = 0.0, cut | FEE
    if rarely(scale < 1):
        for j in range(len(order)):
            order[j] *= scale
    return scale > 0, cut


@kernel
def _is_dust(size: float, scale: float, room: Room, cut: int) -> bool:
    if size > SMALLEST_TRADE * scale:
        return False
    # Against a very deep maker, all that a limit allows can be less than that. It is a real trade.
    return cut & ~FEE == 0 or size <= max(1e-3 * highest(room.held), 1e-13 * scale)


@kernel
def _covers_fees(
    traders: Traders, exchange: Exchange, ticket: Ticket, room: Room, taste: Any, scale: float
) -> bool:
    order, shares = (
        front(exchange.scratch.order, ticket),
        front(exchange.scratch.held_after, ticket),
    )
    for j in range(len(order)):
        shares[j] = scale * order[j]
    paid = preview(exchange.venue, exchange, ticket, order, scale) + room.fee
    return gains(taste, shares, paid + room.size_fee * spread(shares), traders.scratch.spare)


@operation
def gains(taste: Any, shares: Vector, paid: float, spare: Vector) -> bool:
    """Whether the trader would rather have these shares than what it pays for them."""
    raise NotImplementedError


@implements(gains, Taste)
def _exponential_gains(taste: Any, shares: Vector, paid: float, spare: Vector) -> bool:
    marginal = front(spare, (0, len(shares)))
    normalise(taste.log_marginal, marginal)
    return certainty_equivalent(taste.log_marginal, marginal, shares, taste.tolerance) > paid


@implements(gains, Trader)
def _any_gains(taste: Any, shares: Vector, paid: float, spare: Vector) -> bool:
    if not taste.is_kelly:
        return _exponential_gains(taste, shares, paid, spare)
    growth, rounding = 0.0, ROUNDING * (abs(paid) + spread(shares))
    for band in range(len(shares)):
        for k in range(taste.edges[band], taste.edges[band + 1]):
            if taste.wealth[k] + shares[band] - paid < -rounding:
                return False
            # Rounding may take the last of its wealth in an outcome that it all but rules out.
            change = max((shares[band] - paid) / taste.wealth[k], 1e-15 - 1)
            growth += taste.belief[k] * math.log1p(change)
    return growth > 0


@kernel
def note_trade(traders: Traders, exchange: Exchange, ticket: Ticket, fraction: float) -> None:
    """Update the marginal prices for the markets still to visit."""
    log_marginal, band_of = traders.scratch.log_marginal, exchange.markets.band_of[ticket.market]
    weight = fraction / traders.members[ticket.account].tolerance
    for k in range(len(log_marginal)):
        log_marginal[k] -= weight * exchange.scratch.order[band_of[k]]
