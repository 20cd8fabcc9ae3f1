"""A cap on how many accounts hold a position in a market at once.

An account with a hedge exemption may enter a full market, but only to insure itself.
"""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import AT_MAKERS, Key, Rule, lower_ceiling
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import highest

BIT = 2048
KEY = Key(
    "max_traders",
    math.inf,
    "limit",
    "Most traders",
    "The most accounts that may hold a position in a market at once.",
    "cap on traders",
    whole=True,
)


@kernel
def _dust(exchange: Exchange, ticket: Ticket) -> float:
    """What rounding may leave of a position that was sold."""
    dust: float = 1e-9 * min(1.0, market_of(exchange, ticket).liquidity)
    return dust


@kernel
def _ceilings(exchange: Exchange, ticket: Ticket, caps: Vector) -> None:
    market, exempt = market_of(exchange, ticket), exchange.scratch.exempt
    if market.holders < market.max_traders:
        return
    held, dust = bands(exchange.ledger.shares[ticket.account], ticket), _dust(exchange, ticket)
    has_place = market.holders - (highest(held) > dust) < market.max_traders
    for j in range(len(held)):
        has_place |= held[j] > exempt[j] * (1 + 1e-9) + dust
    for j in range(0 if has_place else len(held)):
        lower_ceiling(exchange, caps, j, exempt[j], BIT)


@kernel
def _count(exchange: Exchange, ticket: Ticket, held_after: Vector, cost: float) -> None:
    market = market_of(exchange, ticket)
    if rarely(market.max_traders < math.inf):
        held, dust = bands(exchange.ledger.shares[ticket.account], ticket), _dust(exchange, ticket)
        market.holders += int(highest(held_after) > dust) - int(highest(held) > dust)


RULE = Rule(
    KEY.name,
    "cap on traders",
    BIT,
    market_keys=(KEY,),
    market_state=(("holders", "i8"),),
    ceilings=_ceilings,
    on_trade=_count,
    venues=AT_MAKERS,
)
