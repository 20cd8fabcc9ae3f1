"""The trader who makes the trade that most raises its certainty equivalent."""

import math

import numpy as np

from msrlab.agents.crowd.book_trader import take_and_post
from msrlab.agents.strategies.traits import Traits
from msrlab.agents.traders import Traders
from msrlab.agents.utility.registry import preferences_in, prefers, prudent_room
from msrlab.exchange.compiled.intrinsics import front, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules import invested_limit
from msrlab.exchange.rules.profit_fee import further_fee
from msrlab.exchange.rules.registry import charges
from msrlab.exchange.rules.room import (
    ANY_FEE,
    FEE,
    LOSS_LIMIT,
    MAX_ORDER,
    POSITION_LIMIT,
    Room,
    caps_met,
    has_other_caps,
)
from msrlab.exchange.search.preferences import Preferences, depth, has_wealth_effect
from msrlab.exchange.state import Exchange, Ticket, market_of, terms_of
from msrlab.exchange.vectors import highest, spread
from msrlab.exchange.venues.seam import best_order, has_maker, preview

# Below this many shares for each unit of depth, a trade is not worth a row on the tape.
SMALLEST_TRADE = 1e-9


@kernel
def best_trade(
    traders: Traders, exchange: Exchange, ticket: Ticket, room: Room, draw: np.uint64
) -> tuple[bool, int]:
    venue = exchange.venue
    trader = preferences_in(venue, traders, exchange, ticket)
    if has_wealth_effect(trader) and trader.tolerance == 0:
        return False, 0
    if not has_maker(venue, ticket):
        return False, take_and_post(venue, traders, exchange, ticket, trader)
    cut = best_order(venue, exchange, ticket, prudent_room(trader.utility, trader, room), trader)
    if has_wealth_effect(trader) and terms_of(exchange, ticket).loss_limit == math.inf:
        cut &= ~LOSS_LIMIT  # Its own prudence is no rule.
    return worth_sending(traders, exchange, ticket, room, trader, cut)


@kernel
def worth_sending(
    traders: Traders, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences, cut: int
) -> tuple[bool, int]:
    """Weigh the drafted order against the fees, scaled down to the largest allowed.

    Scaling is exact where only a size is to be chosen. Elsewhere the search has kept to the limit.
    """
    order = front(exchange.scratch.order, ticket)
    size = spread(order)
    if has_other_caps(room) and cut & POSITION_LIMIT:
        cut = cut & ~POSITION_LIMIT | caps_met(room, order, 1.0)
    if _is_dust(size, depth(market_of(exchange, ticket).liquidity, trader.tolerance), room, cut):
        return False, cut
    scale = 1.0
    if rarely(size > room.max_order):
        # Unless this is rounding, the order now stops short of every other limit.
        scale = room.max_order / size
        cut = MAX_ORDER | (cut if scale > 1 - 1e-9 else cut & ANY_FEE)
    # To keep an invested limit over many bands, it may have had to sell more than is worthwhile.
    in_doubt = rarely(room.fee > 0) or (len(order) > 2 and rarely(cut & invested_limit.BIT > 0))
    if in_doubt and not _covers_fees(traders, exchange, ticket, room, trader, scale):
        scale, cut = 0.0, cut | (FEE if room.fee > 0 else 0)
    if rarely(scale < 1):
        for j in range(len(order)):
            order[j] *= scale
    return scale > 0, cut


@kernel
def _is_dust(size: float, scale: float, room: Room, cut: int) -> bool:
    if size > SMALLEST_TRADE * scale:
        return False
    # Against a very deep maker, all that a limit allows can be less than that. It is a real trade.
    return cut & ~ANY_FEE == 0 or size <= max(1e-3 * highest(room.held), 1e-13 * scale)


@kernel
def _covers_fees(
    traders: Traders,
    exchange: Exchange,
    ticket: Ticket,
    room: Room,
    trader: Preferences,
    scale: float,
) -> bool:
    order, shares = (
        front(exchange.scratch.order, ticket),
        front(exchange.scratch.held_after, ticket),
    )
    for j in range(len(order)):
        shares[j] = scale * order[j]
    cost = preview(exchange.venue, exchange, ticket, order, scale)
    paid = cost + charges(exchange, ticket, room, order, scale, cost)
    for j in range(len(order)):
        shares[j] -= further_fee(room, j, shares[j] - paid)
    return bool(prefers(trader.utility, trader, shares, paid, traders.scratch.spare))


TRAITS = Traits(group_fields=("whim",), order=best_trade, compiled=True, optimises=True)
