"""The best trade under an invested limit on more than two bands, where the limit is no cap."""

import math
from typing import Any

from msrlab.exchange.compiled.intrinsics import front, rarely
from msrlab.exchange.compiled.kernel import kernel, subroutine
from msrlab.exchange.rules import invested_limit
from msrlab.exchange.rules.registry import charges
from msrlab.exchange.rules.room import Room, with_limits
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.search.roots import secant, start
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.venues.lmsr.curves import best_within
from msrlab.exchange.venues.lmsr.pricing import cost


@kernel
def respond(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences) -> int:
    if rarely(invested_limit.applies_across_bands(exchange, ticket)):
        return _within_limit(venue, exchange, ticket, room, trader)
    return best_within(venue, exchange, ticket, room, trader)


@subroutine
def _best(venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences) -> int:
    """One copy of it for the calls below."""
    return best_within(venue, exchange, ticket, room, trader)


@subroutine
def _within_limit(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences
) -> int:
    """Lower its budget until the best order keeps the limit."""
    order = front(exchange.scratch.order, ticket)
    cut = _best(venue, exchange, ticket, room, trader)
    most = invested_limit.most_counted(exchange, ticket, room)
    spare = most - invested_limit.counted_after(exchange, ticket, room, order, 1.0)
    if spare >= -1e-12 * most:
        return cut
    dearest = _payment(venue, exchange, ticket, room)
    for j in range(len(order)):
        order[j] = -room.held[j]
    cheapest = _payment(venue, exchange, ticket, room)
    search = start(dearest + spare, cheapest, dearest, 0.0, 0.0)
    while not search.done:
        poorer = with_limits(room, room.caps, search.at, invested_limit.BIT, room.has_losses)
        cut = _best(venue, exchange, ticket, poorer, trader)
        spare = most - invested_limit.counted_after(exchange, ticket, room, order, 1.0)
        search = secant(search, spare, 1.0, 5e-13 * most)
    return cut | invested_limit.BIT


@kernel
def _payment(venue: Any, exchange: Exchange, ticket: Ticket, room: Room) -> float:
    order, sets = front(exchange.scratch.order, ticket), math.inf
    for j in range(len(order)):
        sets = min(sets, room.held[j] + order[j])
    whole = cost(venue, exchange, ticket, order, 1.0)
    paid: float = whole - sets + charges(exchange, ticket, room, order, 1.0, whole)
    return paid
