"""Limits and fees, reduced to the room that an account has in a market.

Strategies choose within the room, and `submit` enforces it.
"""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.intrinsics import bands, front, greater, lesser, rarely
from msrlab.exchange.kernel import kernel
from msrlab.exchange.ledger import free_cash
from msrlab.exchange.state import Exchange, Ticket

# What can hold an order back. A set of them is a sum of these bits.
POSITION_LIMIT, LOSS_LIMIT, CASH, MAX_ORDER, PRICE_BAND, HALT, FEE = 1, 2, 4, 8, 16, 32, 64
RULE_BITS = {
    "position_limit": POSITION_LIMIT,
    "loss_limit": LOSS_LIMIT,
    "cash": CASH,
    "max_order": MAX_ORDER,
    "price_band": PRICE_BAND,
    "halt": HALT,
    "fee": FEE,
}
RULE_SETS = 2 ** len(RULE_BITS)

# How far past a limit rounding may carry an order, relative to the amounts involved.
ROUNDING = 1e-13


class Room(NamedTuple):
    held: Vector  # Netted shares by band.
    caps: Vector  # The most that it may hold of each.
    budget: float  # The most that it may pay now, fees included.
    budget_rule: int  # Which of the loss limit and cash sets the budget.
    max_order: float
    fee: float
    size_fee: float


@kernel
def room_for(exchange: Exchange, ticket: Ticket, spend_at_most: float) -> Room:
    """An account past a limit that has tightened may hold or reduce, so the room is never empty."""
    terms, holder = exchange.rulebook.terms[ticket.group], exchange.ledger.accounts[ticket.account]
    held, caps = (
        bands(exchange.ledger.shares[ticket.account], ticket),
        front(exchange.desk.caps, ticket),
    )
    limit, loss_limit = terms.position_limit, terms.loss_limit
    if rarely(terms.count_deals > 0):
        limit, loss_limit = max(0.0, limit - holder.dealt), max(0.0, loss_limit - holder.locked)
    for j in range(len(caps)):
        caps[j] = limit
    if rarely(terms.hedge_exemption > 0):
        exposure = exchange.ledger.exposure[ticket.group]
        band_of = exchange.markets.band_of[ticket.market]
        _exempt(caps, limit, terms.hedge_exemption * holder.exposure_scale, exposure, band_of)
    for j in range(len(caps)):
        caps[j] = greater(caps[j], held[j])

    spent = exchange.ledger.spent[ticket.account, ticket.market]
    by_limit = max(0.0, loss_limit - spent)
    by_cash = max(0.0, free_cash(exchange, ticket.account) + max(0.0, -spent))
    by_cash = min(by_cash, spend_at_most)
    rule = LOSS_LIMIT if by_limit <= by_cash else CASH
    return Room(
        held, caps, min(by_limit, by_cash), rule, terms.max_order, terms.fee, terms.size_fee
    )


@kernel
def _exempt(caps: Vector, limit: float, scale: float, exposure: Vector, band_of: Vector) -> None:
    """Raise each band's cap by what the account is sure to lose there, against its best outcome."""
    best = -math.inf
    for k in range(len(exposure)):
        best = max(best, scale * exposure[k])
    for j in range(len(caps)):
        caps[j] = math.inf
    for k in range(len(exposure)):
        band = int(band_of[k])
        caps[band] = min(caps[band], limit + (best - scale * exposure[k]))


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
