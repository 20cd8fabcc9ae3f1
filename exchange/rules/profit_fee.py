"""A share of each account's net profit in a market, which the exchange takes at settlement.

It is part of every payoff (see `ledger`), and a trader weighs each trade net of it.
"""

from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.rule import AT_MAKERS, Key, Room, Rule

BIT = 512
KEY = Key(
    "profit_fee",
    0.0,
    "fraction",
    "Fee on profit",
    "The share of an account's net profit in a market that is taken at settlement.",
    "fee on profit",
    most=0.99,
)


@kernel
def profit_in(room: Room, band: int) -> float:
    profit: float = room.held[band] - room.further.spent
    return profit


@kernel
def further_fee(room: Room, band: int, change: float) -> float:
    """How much more it owes in `band` if its payoff there rises by `change`."""
    profit = profit_in(room, band)
    taxed = max(change, -profit) if profit > 0 else max(0.0, profit + change)
    return room.further.profit_fee * taxed


RULE = Rule(
    KEY.name,
    "fee on profit",
    BIT,
    (KEY,),
    needs_search=lambda on, bands: KEY.name in on and (bands > 2 or "fee" in on),
    venues=AT_MAKERS,
)
