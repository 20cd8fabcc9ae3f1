"""A fee of rate · p(1 - p) on each share, at the price p at which it trades.

A share moves a logarithmic maker's price by p(1 - p)/b, so an order pays rate · b · the price's
move. Where it moves several prices, that is the sum of the rises.
"""

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.elementary import expm1
from msrlab.exchange.compiled.intrinsics import rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import Key, Room, Rule
from msrlab.exchange.state import Exchange, Ticket, market_of

BIT = 1024
KEY = Key(
    "price_fee",
    0.0,
    "fraction",
    "Fee by price",
    "Each share pays this times p(1 - p), at the price p at which it trades.",
    "fee by price",
    most=0.99,
)


@kernel
def _charge(
    exchange: Exchange, ticket: Ticket, room: Room, order: Vector, fraction: float, cost: float
) -> float:
    if not rarely(room.further.price_fee > 0):
        return 0.0
    liquidity: float = market_of(exchange, ticket).liquidity
    # The prices that fall lose as much as the others gain. The cheaper side keeps more digits.
    rises = falls = risen = 0.0
    for j in range(len(order)):
        growth, after = (fraction * order[j] - cost) / liquidity, exchange.scratch.quote_after[j]
        before = exchange.markets.quote[ticket.first + j]
        moved = -expm1(-abs(growth)) * (after if growth > 0 else before)
        rises, falls = rises + moved * (growth > 0), falls + moved * (growth <= 0)
        risen += after * (growth > 0)
    return room.further.price_fee * liquidity * (rises if 0 < risen < 0.5 else falls)


@kernel
def slope(exchange: Exchange, ticket: Ticket, room: Room, order: Vector) -> float:
    """How fast the fee on the previewed order grows with the fraction filled."""
    after, mean, total = exchange.scratch.quote_after, 0.0, 0.0
    for j in range(len(order)):
        mean += after[j] * order[j]
    for j in range(len(order)):
        rose = exchange.scratch.log_quote_after[j] > exchange.markets.log_quote[ticket.first + j]
        total += after[j] * (order[j] - mean) * rose
    return room.further.price_fee * total


RULE = Rule(
    KEY.name,
    "fee by price",
    BIT,
    (KEY,),
    charge=_charge,
    needs_search=lambda on, bands: KEY.name in on and (bands > 2 or "fee" in on),
    venues=("lmsr",),
)
