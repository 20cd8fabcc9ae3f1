"""Limits and fees, reduced to the room that an account has in a market.

Strategies choose within the room, and `submit` enforces it.
"""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front, greater, lesser, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules import (
    cash,
    fee,
    loss_limit,
    max_order,
    own_limit,
    position_limit,
    price_band,
    price_fee,
    profit_fee,
)
from msrlab.exchange.rules.exemption import exempt_shares
from msrlab.exchange.rules.registry import lower_budget, lower_caps, lower_ceilings
from msrlab.exchange.rules.rule import ROUNDING as ROUNDING
from msrlab.exchange.rules.rule import Further, under_ceiling
from msrlab.exchange.rules.rule import Room as Room
from msrlab.exchange.state import Exchange, Ticket, market_of, terms_of

# The bits that searches for a best order report, and venues.
POSITION_LIMIT, OWN_LIMIT, LOSS_LIMIT = position_limit.BIT, own_limit.BIT, loss_limit.BIT
CASH, MAX_ORDER, PRICE_BAND, FEE = cash.BIT, max_order.BIT, price_band.BIT, fee.BIT
ANY_FEE = FEE | price_fee.BIT | profit_fee.BIT


@kernel
def room_for(exchange: Exchange, ticket: Ticket, spend_at_most: float) -> Room:
    """An account past a limit that has tightened may hold or reduce, so the room is never empty."""
    terms, held = terms_of(exchange, ticket), bands(exchange.ledger.shares[ticket.account], ticket)
    caps, losses = front(exchange.scratch.caps, ticket), front(exchange.scratch.losses, ticket)
    own = own_limit.remaining(exchange, ticket)
    budget, past_limit, has_losses = loss_limit.allowance(exchange, ticket, held, losses)
    budget, rule = lower_budget(exchange, ticket, budget, LOSS_LIMIT)
    if spend_at_most < budget:
        budget, rule = spend_at_most, CASH
    for j in range(len(caps)):
        caps[j] = math.inf
    lower_caps(exchange, ticket, caps)
    has_ceilings = market_of(exchange, ticket).has_ceilings > 0
    capped_by = front(exchange.scratch.capped_by, ticket)
    if rarely(has_ceilings):
        for j in range(len(caps)):
            capped_by[j] = 0
        exempt_shares(exchange, ticket, front(exchange.scratch.exempt, ticket))
        lower_ceilings(exchange, ticket, caps)
    spent = exchange.ledger.spent[ticket.account, ticket.market]
    further = Further(terms.price_fee, terms.profit_fee, spent, has_ceilings, capped_by)
    for j in range(len(caps)):
        caps[j] = greater(caps[j], held[j])
    return Room(
        held, caps, budget, rule, terms.max_order, terms.fee, terms.size_fee,
        own, past_limit, has_losses, losses, further,
    )  # fmt: skip


@kernel
def with_limits(room: Room, caps: Vector, budget: float, rule: int, has_losses: bool) -> Room:
    return Room(
        room.held, caps, budget, rule, room.max_order, room.fee, room.size_fee,
        room.own_limit, room.past_limit, has_losses, room.losses, room.further,
    )  # fmt: skip


@kernel
def further_fees(room: Room) -> int:
    """The bits of the fees by price and on profit, where they are on."""
    by_price, on_profit = room.further.price_fee > 0, room.further.profit_fee > 0
    return (price_fee.BIT if by_price else 0) | (profit_fee.BIT if on_profit else 0)


@kernel
def has_other_caps(room: Room) -> bool:
    """Whether a cap may be other than the position limit."""
    return rarely(room.own_limit < math.inf) or rarely(room.further.has_ceilings)


@kernel
def cap_rule(room: Room, band: int) -> int:
    """Whose limit a band's cap is."""
    if under_ceiling(room, band):
        return int(room.further.capped_by[band])
    return OWN_LIMIT if own_limit.sets_cap(room, band) else POSITION_LIMIT


@kernel
def caps_met(room: Room, order: Vector, fraction: float) -> int:
    """Whose limits this part of an order meets, given that it meets some cap."""
    if not has_other_caps(room):
        return POSITION_LIMIT
    least, met = math.inf, 0
    for j in range(len(order)):
        least = min(least, room.held[j] + fraction * order[j])
    for j in range(len(order)):
        if room.held[j] + fraction * order[j] - least >= room.caps[j] * (1 - 1e-9):
            met |= cap_rule(room, j)
    return met


@kernel
def within_caps(room: Room, order: Vector, fraction: float, held_after: Vector) -> float:
    """The largest part of `order`, up to `fraction`, that keeps the netted shares within the caps.

    Fills `held_after` with the shares that it leaves, not yet netted.
    """
    most, least = -math.inf, math.inf
    for j in range(len(order)):
        held_after[j] = room.held[j] + fraction * order[j]
        most = greater(most, held_after[j] - (1 + ROUNDING) * room.caps[j])
        least = lesser(least, held_after[j])
    return _cut_to_caps(room, order, fraction, held_after) if rarely(most > least) else fraction


@kernel
def _cut_to_caps(room: Room, order: Vector, fraction: float, held_after: Vector) -> float:
    for _ in range(len(order) + 64):
        top, bottom, most, least = 0, 0, -math.inf, math.inf
        for j in range(len(order)):
            held_after[j] = room.held[j] + fraction * order[j]
            if held_after[j] - room.caps[j] > most:
                top, most = j, held_after[j] - room.caps[j]
            if held_after[j] < least:
                bottom, least = j, held_after[j]
        if most - least <= ROUNDING * (room.caps[top] + room.held[bottom] + abs(least)):
            return fraction
        # The pair that breaks the cap most meets it exactly at this smaller fraction.
        spare = room.caps[top] - room.held[top] + room.held[bottom]
        fraction = max(0.0, spare / (order[top] - order[bottom]))
    return 0.0
