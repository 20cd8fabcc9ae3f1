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
)
from msrlab.exchange.rules.registry import lower_budget, lower_caps
from msrlab.exchange.rules.rule import ROUNDING as ROUNDING
from msrlab.exchange.rules.rule import Room as Room
from msrlab.exchange.state import Exchange, Ticket, terms_of

# The bits that searches for a best order report, and venues.
POSITION_LIMIT, OWN_LIMIT, LOSS_LIMIT = position_limit.BIT, own_limit.BIT, loss_limit.BIT
CASH, MAX_ORDER, PRICE_BAND, FEE = cash.BIT, max_order.BIT, price_band.BIT, fee.BIT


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
    for j in range(len(caps)):
        caps[j] = greater(caps[j], held[j])
    return Room(
        held, caps, budget, rule, terms.max_order, terms.fee, terms.size_fee,
        own, past_limit, has_losses, losses,
    )  # fmt: skip


@kernel
def cap_rule(room: Room, band: int) -> int:
    """Whose limit a band's cap is."""
    return OWN_LIMIT if own_limit.sets_cap(room, band) else POSITION_LIMIT


@kernel
def caps_met(room: Room, order: Vector, fraction: float) -> int:
    """Whose limits this part of an order meets, given that it meets some cap."""
    if not rarely(room.own_limit < math.inf):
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
