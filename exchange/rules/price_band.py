"""A band around a reference quote. An order stops at its edge, and trading then halts."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import Key, Rule
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import copy_into

BIT, HALT_BIT = 16, 32
WIDTH = Key(
    "price_band",
    math.inf,
    "limit",
    "Price band",
    "How far a price may move from the opening, or from the latest halt, before trading halts.",
    least=1e-6,
)
PAUSE = Key("halt", 0.0, "limit", "Length of a halt", "How long a halt lasts.")


@kernel
def is_halted(exchange: Exchange, ticket: Ticket) -> bool:
    halted: bool = ticket.time < market_of(exchange, ticket).resumes
    return halted


@kernel
def leaves_band(exchange: Exchange, ticket: Ticket) -> bool:
    """Whether the previewed quote lies outside the band."""
    width = market_of(exchange, ticket).price_band
    if width >= 1:
        return False
    reference = bands(exchange.markets.reference, ticket)
    after: Vector = front(exchange.scratch.quote_after, ticket)
    outside = False
    for j in range(len(after)):
        # An order aimed at the edge itself must halt too, or the quote would stick there.
        outside |= abs(after[j] - reference[j]) > width * (1 - 1e-11)
    return outside


@kernel
def halt(exchange: Exchange, ticket: Ticket) -> None:
    """Stop trading for a while, and centre the next band on the quote."""
    market, markets = market_of(exchange, ticket), exchange.markets
    market.resumes = ticket.time + market.halt
    copy_into(bands(markets.quote, ticket), bands(markets.reference, ticket))


RULE = Rule(WIDTH.name, "price band", BIT, market_keys=(WIDTH,))
HALT = Rule(
    PAUSE.name,
    "halt",
    HALT_BIT,
    market_keys=(PAUSE,),
    market_state=(("resumes", "f8"),),
    bars=is_halted,
)
