"""The trader who buys a fixed number of shares of a random outcome."""

import numpy as np

from msrlab.agents.strategies.traits import Traits
from msrlab.agents.streams import uniform_at
from msrlab.agents.traders import Traders
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import Room
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.venues.seam import make_tradable


@kernel
def random_order(
    traders: Traders, exchange: Exchange, ticket: Ticket, room: Room, draw: np.uint64
) -> tuple[bool, int]:
    order, size = front(exchange.scratch.order, ticket), traders.members[ticket.account].size
    chosen = int(uniform_at(draw, ticket.market) * len(order))
    for j in range(len(order)):
        order[j] = size if j == chosen else 0.0
    make_tradable(exchange.venue, ticket, order)
    return size > 0, 0


TRAITS = Traits(member_fields={"size": "size"}, order=random_order, compiled=True, random=True)
