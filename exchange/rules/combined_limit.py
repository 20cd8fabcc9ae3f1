"""A limit on an account's position over related markets together: those in which it applies.

In no outcome may the netted shares that it holds in all of them pay more. Opposite positions do
not offset each other, so a sale is always allowed.
"""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.exemption import exempt_payoff, exemption_of
from msrlab.exchange.rules.rule import AT_MAKERS, Key, Room, Rule, at_cap, lower_ceiling
from msrlab.exchange.state import CALLED_OFF, Exchange, Ticket, terms_of

BIT = 4096
KEY = Key(
    "combined_limit",
    math.inf,
    "limit",
    "Combined limit",
    "The most that an account's shares in all markets under this limit may pay in one outcome.",
    "combined limit",
)


@kernel
def _ceilings(exchange: Exchange, ticket: Ticket, caps: Vector) -> None:
    markets, limit = exchange.markets, terms_of(exchange, ticket).combined_limit
    if limit == math.inf:
        return
    exemption = exemption_of(exchange, ticket.account)
    for k in range(markets.band_of.shape[1]):
        cap = limit + exempt_payoff(exemption, k)
        for other in range(len(markets.rows)):
            row, band = markets.rows[other], markets.band_of[other, k]
            related = exchange.rulebook.terms[row.terms_at + ticket.group].combined_limit < math.inf
            if related and other != ticket.market and band != CALLED_OFF and not row.settled:
                cap -= exchange.ledger.shares[ticket.account, row.first + band]
        if markets.band_of[ticket.market, k] != CALLED_OFF:
            lower_ceiling(exchange, caps, markets.band_of[ticket.market, k], cap, BIT)


@kernel
def _binds(exchange: Exchange, ticket: Ticket, room: Room) -> bool:
    binds = False
    for j in range(ticket.width if room.further.has_ceilings else 0):
        binds |= at_cap(room, j) and room.further.capped_by[j] == BIT
    return binds


RULE = Rule(
    KEY.name, "combined limit", BIT, (KEY,), ceilings=_ceilings, binds=_binds, venues=AT_MAKERS
)
