"""A limit on the gap between an account's best and worst payoff in a market."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import lesser, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules import own_limit
from msrlab.exchange.rules.exemption import (
    exempt_payoff,
    exemption_of,
    netted_deals,
)
from msrlab.exchange.rules.rule import Key, Room, Rule, at_cap, under_ceiling
from msrlab.exchange.state import CALLED_OFF, Exchange, Ticket, terms_of

BIT = 1
KEY = Key(
    "position_limit",
    math.inf,
    "limit",
    "Position limit",
    "The largest gap between an account's best and worst payoff.",
    "position limit",
)


@kernel
def _caps(exchange: Exchange, ticket: Ticket, caps: Vector) -> None:
    terms = terms_of(exchange, ticket)
    limit = terms.position_limit
    if rarely(terms.hedge_exemption > 0):
        _exempt_caps(exchange, ticket, limit, caps)
        return
    if rarely(terms.count_deals > 0):
        limit = max(0.0, limit - exchange.ledger.accounts[ticket.account].dealt)
    for j in range(len(caps)):
        caps[j] = lesser(caps[j], limit)


@kernel
def _exempt_caps(exchange: Exchange, ticket: Ticket, limit: float, caps: Vector) -> None:
    """A band has the least exemption of its outcomes. Deals that count share it with the market."""
    exemption = exemption_of(exchange, ticket.account)
    band_of, unexempt = exchange.markets.band_of[ticket.market], 0.0
    for k in range(len(band_of) if exemption.counts_deals else 0):
        unexempt = max(unexempt, netted_deals(exemption, k) - exempt_payoff(exemption, k))
    for k in range(len(band_of)):
        cap = limit + exempt_payoff(exemption, k) - max(netted_deals(exemption, k), unexempt)
        if band_of[k] != CALLED_OFF:
            caps[band_of[k]] = min(caps[band_of[k]], cap)


@kernel
def _binds(exchange: Exchange, ticket: Ticket, room: Room) -> bool:
    binds = False
    for j in range(ticket.width):
        binds |= at_cap(room, j) and not (own_limit.sets_cap(room, j) or under_ceiling(room, j))
    return binds


RULE = Rule(KEY.name, "position limit", BIT, (KEY,), caps=_caps, binds=_binds)
