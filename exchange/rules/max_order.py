"""A limit on the size of one order: the gap between its best and worst payoff."""

import math

from msrlab.exchange.rules.rule import Key, Rule

BIT = 8
KEY = Key(
    "max_order",
    math.inf,
    "limit",
    "Largest order",
    "The largest order, in shares.",
    "limit on an order's size",
)
RULE = Rule(
    KEY.name,
    "largest order",
    BIT,
    (KEY,),
    needs_search=lambda on, bands: KEY.name in on and bands > 2,
)
