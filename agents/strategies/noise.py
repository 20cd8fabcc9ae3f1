"""The trader who buys a fixed number of shares of a random outcome."""

import numpy as np

from msrlab.agents.streams import uniform_at
from msrlab.agents.traders import Traders
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import Exchange, Ticket


@kernel
def choose_noise(traders: Traders, exchange: Exchange, ticket: Ticket, draw: np.uint64) -> bool:
    order, size = front(exchange.scratch.order, ticket), traders.members[ticket.account].size
    chosen = int(uniform_at(draw, ticket.market) * len(order))
    for j in range(len(order)):
        order[j] = size if j == chosen else 0.0
    wants_any: bool = size > 0
    return wants_any
