"""The most that an account may hold, as the exchange itself works it out."""

import math

from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.rules.room import room_for
from msrlab.exchange.state import Exchange, ticket_for


@entry
def cap_on_largest_holding(exchange: Exchange, account: int, market: int) -> float:
    """In the band that it holds most of. Of equal holdings, the highest cap counts."""
    room, best = room_for(exchange, ticket_for(exchange, 0.0, account, market), math.inf), 0
    for j in range(len(room.held)):
        if (room.held[j], room.caps[j]) > (room.held[best], room.caps[best]):
            best = j
    return float(room.caps[best])
