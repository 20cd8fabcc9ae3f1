"""Large positions are public: each market counts the accounts that hold one."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import Key, Rule
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import highest

KEY = Key(
    "disclose_above",
    math.inf,
    "limit",
    "Disclose above",
    "Positions above this are public, and learners discount them.",
)


@kernel
def _count(exchange: Exchange, ticket: Ticket, held_after: Vector, cost: float) -> None:
    market = market_of(exchange, ticket)
    if rarely(market.disclose_above < math.inf):
        held = bands(exchange.ledger.shares[ticket.account], ticket)
        market.disclosed += int(highest(held_after) > market.disclose_above)
        market.disclosed -= int(highest(held) > market.disclose_above)


RULE = Rule(
    "disclosure",
    "disclosure",
    market_keys=(KEY,),
    market_state=(("disclosed", "i8"),),
    on_trade=_count,
)
