"""The one way for an order to reach a maker. It fills as much as the rules allow."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.booking import book_trade
from msrlab.exchange.compiled.intrinsics import bands, front, lesser, rarely
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.rules import invested_limit, price_fee
from msrlab.exchange.rules.price_band import halt, leaves_band
from msrlab.exchange.rules.registry import CUT_BITS, barred_by, charges
from msrlab.exchange.rules.room import (
    LOSS_LIMIT,
    MAX_ORDER,
    PRICE_BAND,
    ROUNDING,
    Room,
    caps_met,
    within_caps,
)
from msrlab.exchange.state import Exchange, Ticket, market_of, ticket_for
from msrlab.exchange.vectors import copy_into, highest, lowest, spread
from msrlab.exchange.venues.seam import execute, preview

MOST_CUTS = 1000
# What is left of a cut order is rounding, and no trade, below this share of the position.
DUST = 1e-9
NO_BAND = -1


@kernel
def is_open(exchange: Exchange, ticket: Ticket) -> bool:
    if ticket.time > market_of(exchange, ticket).closes:
        return False
    barred = barred_by(exchange, ticket)
    if rarely(barred > 0):
        count_cut(exchange, ticket, barred)
        return False
    return True


@kernel
def count_cut(exchange: Exchange, ticket: Ticket, cut: int) -> None:
    counts = exchange.rulebook.cuts[ticket.group]
    if cut <= 2:  # No rule, or one of the first two alone: the number is its own column.
        counts[cut] += 1
    else:
        for rule in range(CUT_BITS):
            counts[1 + rule] += cut >> rule & 1


@kernel
def submit(exchange: Exchange, ticket: Ticket, room: Room, order: Vector, cut: int) -> float:
    """Fill the largest allowed fraction of `order`, and return that fraction.

    `cut` holds the rules that the strategy has already bowed to, for the record.
    """
    size, fraction, held_after = spread(order), 1.0, front(exchange.scratch.held_after, ticket)
    if rarely(size > room.max_order * (1 + ROUNDING)):
        fraction, cut = room.max_order / size, cut | MAX_ORDER
    for _ in range(MOST_CUTS):
        capped = within_caps(room, order, fraction, held_after)
        if rarely(capped < fraction):
            fraction, cut = capped, cut | caps_met(room, order, capped)
        allowed = invested_limit.part_allowed(
            exchange.venue, exchange, ticket, room, order, fraction
        )
        if rarely(allowed < fraction):
            fraction, cut = allowed, cut | invested_limit.BIT
            continue
        if rarely(fraction < 1) and fraction * size <= max(DUST * highest(room.held), 1e-30 * size):
            break
        sets = lowest(held_after)
        whole = preview(exchange.venue, exchange, ticket, order, fraction)
        cost, fee = whole - sets, charges(exchange, ticket, room, order, fraction, whole)
        excess, tightest = cost + fee - room.budget, NO_BAND
        if rarely(room.has_losses):
            for j in range(len(order)):
                beyond = cost + sets + fee - fraction * order[j] - room.losses[j]
                if beyond > excess:
                    excess, tightest = beyond, j
        if rarely(excess > 0) and excess > ROUNDING * (
            abs(cost) + abs(sets) + fraction * abs(lowest(order)) + fee
        ):
            fraction = _towards_budget(exchange, ticket, room, order, fraction, excess, tightest)
            cut |= room.budget_rule if tightest == NO_BAND else LOSS_LIMIT
        elif rarely(leaves_band(exchange, ticket)):
            fraction, cut = _to_band_edge(exchange, ticket, order, fraction), cut | PRICE_BAND
        else:
            for j in range(len(order)):
                held_after[j] = lesser(held_after[j] - sets, room.caps[j])
            _complete(exchange, ticket, cost, fee, cut)
            return fraction
    count_cut(exchange, ticket, cut)
    return 0.0


@kernel
def _complete(exchange: Exchange, ticket: Ticket, cost: float, fee: float, cut: int) -> None:
    markets, scratch = exchange.markets, exchange.scratch
    book_trade(exchange, ticket, front(scratch.held_after, ticket), cost, fee, cut)
    copy_into(scratch.quote_after, bands(markets.quote, ticket))
    copy_into(scratch.log_quote_after, bands(markets.log_quote, ticket))
    count_cut(exchange, ticket, cut)
    if rarely(cut & PRICE_BAND > 0):
        halt(exchange, ticket)


@kernel
def _towards_budget(
    exchange: Exchange,
    ticket: Ticket,
    room: Room,
    order: Vector,
    fraction: float,
    excess: float,
    band: int,
) -> float:
    """A Newton step on the loss in `band`, or else on the worst loss.

    Either is convex in the fraction, so the steps never pass the root.
    """
    held_after, bottom, slope = exchange.scratch.held_after, 0, room.size_fee * spread(order)
    for j in range(len(order)):
        if held_after[j] < held_after[bottom]:
            bottom = j
    bottom = bottom if band == NO_BAND else band
    for j in range(len(order)):
        slope += exchange.scratch.quote_after[j] * (order[j] - order[bottom])
    if rarely(room.further.price_fee > 0):
        slope += price_fee.slope(exchange, ticket, room, order)
    return max(0.0, (fraction - excess / slope) * (1 - 1e-16)) if slope > 0 else 0.0


@kernel
def _to_band_edge(exchange: Exchange, ticket: Ticket, order: Vector, fraction: float) -> float:
    inside, outside = 0.0, fraction
    while outside - inside > 1e-14 * outside and outside > 1e-40:
        middle = 0.5 * (inside + outside)
        preview(exchange.venue, exchange, ticket, order, middle)
        inside, outside = (inside, middle) if leaves_band(exchange, ticket) else (middle, outside)
    return inside


@entry
def submit_from_python(
    exchange: Exchange, time: float, account: int, market: int, spend_at_most: float
) -> float:
    """Submit the drafted order."""
    ticket = ticket_for(exchange, time, account, market)
    order = front(exchange.scratch.order, ticket)
    if not (0 < spread(order) < math.inf and is_open(exchange, ticket)):
        return 0.0
    return execute(exchange.venue, exchange, ticket, order, spend_at_most)
