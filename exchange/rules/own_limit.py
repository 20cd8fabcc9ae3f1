"""An agent's own limit on its position, which no exemption lifts."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import lesser, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import Room, Rule, at_cap, under_ceiling
from msrlab.exchange.state import Exchange, Ticket, terms_of

BIT = 128


@kernel
def remaining(exchange: Exchange, ticket: Ticket) -> float:
    holder = exchange.ledger.accounts[ticket.account]
    limit: float = holder.own_limit
    if rarely(terms_of(exchange, ticket).count_deals > 0):
        limit = max(0.0, limit - holder.dealt)
    return limit


@kernel
def sets_cap(room: Room, band: int) -> bool:
    own: bool = room.own_limit <= room.caps[band] < math.inf
    return own and not under_ceiling(room, band)


@kernel
def _caps(exchange: Exchange, ticket: Ticket, caps: Vector) -> None:
    limit = remaining(exchange, ticket)
    for j in range(len(caps)):
        caps[j] = lesser(caps[j], limit)


@kernel
def _binds(exchange: Exchange, ticket: Ticket, room: Room) -> bool:
    binds = False
    for j in range(ticket.width):
        binds |= at_cap(room, j) and sets_cap(room, j)
    return binds


RULE = Rule("own_limit", "own limit", BIT, caps=_caps, binds=_binds)
