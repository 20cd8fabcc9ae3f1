"""The trader with log utility (Kelly 1956).

It stakes a fraction f of its cash and sets the rest aside. As a price taker it then ends with
(1 - f) W + f W p/π, which is the fraction f of the full Kelly bet.
"""

import math
from dataclasses import replace

from msrlab.agents.strategies import herder, utility
from msrlab.agents.traders import Traders, into_bands
from msrlab.agents.utility import LOG
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import CALLED_OFF, Exchange
from msrlab.exchange.vectors import normalise


@kernel
def blend(
    traders: Traders, exchange: Exchange, account: int, group: int, quotes: Vector, belief: Vector
) -> None:
    """Pool own belief and quote linearly, so that the quote can move a belief of 0 or 1."""
    market = traders.groups[group].watches
    row = exchange.markets.rows[market]
    trust = traders.members[account].trust * (1 - row.disclosed * traders.groups[group].discount)
    if trust > 0 and not row.overtaken:
        span = row.first, row.last - row.first
        log_quote, own = bands(quotes, span), front(traders.scratch.by_band, span)
        into_bands(exchange, market, belief, own, traders.scratch.spare)
        normalise(own, traders.scratch.spare)
        kept, lent = math.log1p(-trust) if trust < 1 else -math.inf, math.log(trust)
        for k in range(len(belief)):
            band = k if exchange.markets.direct else exchange.markets.band_of[market, k]
            if band != CALLED_OFF:
                quoted = lent + log_quote[band] - own[band]
                belief[k] += max(kept, quoted) + math.log1p(math.exp(-abs(kept - quoted)))


TRAITS = replace(utility.TRAITS, member_fields={"size": "fraction"}, utility=LOG)
TRUSTING = replace(
    herder.TRAITS,
    member_fields={**TRAITS.member_fields, **herder.TRAITS.member_fields},
    belief=blend,
    utility=LOG,
)
