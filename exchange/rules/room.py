"""Limits and fees, reduced to the room that an account has in a market.

Strategies choose within the room, and `submit` enforces it.
"""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front, greater, lesser, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import free_cash
from msrlab.exchange.rules.exemption import exempt_loss, exempt_payoff, exemption_of
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import highest, lowest

# What can hold an order back. A set of them is a sum of these bits.
POSITION_LIMIT, LOSS_LIMIT, CASH, MAX_ORDER, PRICE_BAND, HALT, FEE = 1, 2, 4, 8, 16, 32, 64
OWN_LIMIT = 128
RULE_BITS = {
    "position_limit": POSITION_LIMIT,
    "loss_limit": LOSS_LIMIT,
    "cash": CASH,
    "max_order": MAX_ORDER,
    "price_band": PRICE_BAND,
    "halt": HALT,
    "fee": FEE,
    "own_limit": OWN_LIMIT,
}
RULES = len(RULE_BITS)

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
    own_limit: float  # A cap that is as high as this is the agent's own.
    past_limit: bool  # Whether it stands to lose more than a loss limit that has tightened.
    # Under a hedge exemption the loss limit differs by band, and `budget` alone does not keep it.
    has_losses: bool
    losses: Vector  # Then, the most that this trade may lose net in each band.


@kernel
def room_for(exchange: Exchange, ticket: Ticket, spend_at_most: float) -> Room:
    """An account past a limit that has tightened may hold or reduce, so the room is never empty."""
    terms, holder = exchange.rulebook.terms[ticket.group], exchange.ledger.accounts[ticket.account]
    held, caps = (
        bands(exchange.ledger.shares[ticket.account], ticket),
        front(exchange.scratch.caps, ticket),
    )
    limit, loss_limit, own_limit = terms.position_limit, terms.loss_limit, holder.own_limit
    if rarely(terms.count_deals > 0):
        limit, loss_limit = max(0.0, limit - holder.dealt), max(0.0, loss_limit - holder.locked)
        own_limit = max(0.0, own_limit - holder.dealt)
    for j in range(len(caps)):
        caps[j] = lesser(limit, own_limit)
    spent = exchange.ledger.spent[ticket.account, ticket.market]
    by_limit, excess = loss_limit - spent, spent - loss_limit
    has_losses, losses = False, front(exchange.scratch.losses, ticket)
    if rarely(terms.hedge_exemption > 0):
        relief = _exempt(exchange, ticket, caps, losses)
        for j in range(len(caps)):
            caps[j] = lesser(caps[j], own_limit)
        has_losses = relief > 0 and loss_limit < math.inf
        if has_losses:
            by_limit = highest(losses) - spent
            excess = _take_off_losses(held, spent, losses)
    past_limit = rarely(excess > 0) and excess > 100 * ROUNDING * (abs(spent) + highest(held))
    by_limit = 0.0 if past_limit else max(0.0, by_limit)
    for j in range(len(caps)):
        caps[j] = greater(caps[j], held[j])

    by_cash = max(0.0, free_cash(exchange, ticket.account) + max(0.0, -spent))
    by_cash = min(by_cash, spend_at_most)
    rule = LOSS_LIMIT if by_limit <= by_cash else CASH
    return Room(
        held, caps, min(by_limit, by_cash), rule, terms.max_order, terms.fee, terms.size_fee,
        own_limit, past_limit, has_losses, losses,
    )  # fmt: skip


@kernel
def _exempt(exchange: Exchange, ticket: Ticket, caps: Vector, losses: Vector) -> float:
    """Fill in the position and loss limits by band, and return the most that is exempt.

    A band has the least exemption of its outcomes. Deals that count share it with the market.
    """
    terms, holder = exchange.rulebook.terms[ticket.group], exchange.ledger.accounts[ticket.account]
    exemption, deals = exemption_of(exchange, ticket.account), exchange.ledger.deals
    most, band_of = exemption.best - exemption.worst, exchange.markets.band_of[ticket.market]
    counted = terms.count_deals > 0 and len(deals) > 0
    least, unexempt = lowest(deals[ticket.account]) if counted else 0.0, 0.0
    for k in range(len(band_of) if counted else 0):
        unexempt = max(unexempt, deals[ticket.account, k] - least - exempt_payoff(exemption, k))
    for j in range(len(caps)):
        caps[j] = losses[j] = math.inf
    loss_limit = terms.loss_limit - (holder.locked if counted else 0.0)
    for k in range(len(band_of)):
        band, dealt = band_of[k], deals[ticket.account, k] - least if counted else 0.0
        cap = terms.position_limit + exempt_payoff(exemption, k) - max(dealt, unexempt)
        caps[band] = min(caps[band], cap)
        losses[band] = min(losses[band], loss_limit + min(most, exempt_loss(exemption, k) + dealt))
    return most


@kernel
def _take_off_losses(held: Vector, spent: float, losses: Vector) -> float:
    """Take what the account already stands to lose off `losses`, and return how far past it is.

    It may go that far past in any band, and no further.
    """
    for j in range(len(losses)):
        losses[j] += held[j] - spent
    excess = max(0.0, -lowest(losses))
    for j in range(len(losses)):
        losses[j] += excess
    return excess


@kernel
def cap_rule(room: Room, band: int) -> int:
    """Whose limit a band's cap is."""
    return OWN_LIMIT if room.own_limit <= room.caps[band] < math.inf else POSITION_LIMIT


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
