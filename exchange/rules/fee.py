"""A fee on each trade, and one on each share of its size."""

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import Key, Room, Rule
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import spread

BIT = 64
KEYS = (
    Key("fee", 0.0, "amount", "Fee for a trade", "Charged on each trade.", "fee"),
    Key(
        "size_fee",
        0.0,
        "fraction",
        "Fee for a share",
        "Charged on each share of a trade's size.",
        "size fee",
        most=1.0,
    ),
)


@kernel
def _charge(
    exchange: Exchange, ticket: Ticket, room: Room, order: Vector, fraction: float, cost: float
) -> float:
    return room.fee + room.size_fee * fraction * spread(order)


RULE = Rule(
    "fee", "fee", BIT, KEYS, charge=_charge, needs_search=lambda on, bands: "size_fee" in on
)
