"""Logged traders, who move the quote to where a real market's log says it went."""

import math

import numpy as np

from msrlab.agents.strategies.traits import Traits
from msrlab.exchange.operator import Operator


def move_quote(operator: Operator, time: float, account: int, market: int, price: float) -> None:
    """Take the first band's price to `price`, as far as the rules allow."""
    shares = operator.shares_to_reach(market, 0, price)
    listing = operator.listings[market]
    if not math.isclose(shares, 0, abs_tol=1e-12 * listing.liquidity):
        order = np.zeros(len(listing.bands))
        order[0] = shares
        operator.submit(time, account, market, order)


TRAITS = Traits(replays=True)
