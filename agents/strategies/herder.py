"""The utility trader who blends the quote of its first market into its belief."""

import math
from dataclasses import replace

from msrlab.agents.strategies import utility
from msrlab.agents.traders import Traders, into_bands
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import CALLED_OFF, Exchange
from msrlab.exchange.vectors import highest


@kernel
def herd(
    traders: Traders, exchange: Exchange, account: int, group: int, quotes: Vector, belief: Vector
) -> None:
    """Pool own belief and quote geometrically. The quote says nothing within a band."""
    trust, market = traders.members[account].trust, traders.groups[group].watches
    if trust > 0 and not exchange.markets.rows[market].overtaken:
        row = exchange.markets.rows[market]
        if row.disclosed:
            trust *= 1 - traders.groups[group].discount
        span = row.first, row.last - row.first
        log_quote, own = bands(quotes, span), front(traders.scratch.by_band, span)
        into_bands(exchange, market, belief, own, traders.scratch.spare)
        shift = math.nan
        for k in range(len(belief)):
            band = k if exchange.markets.direct else exchange.markets.band_of[market, k]
            if rarely(band == CALLED_OFF):
                shift = _change_of_total(own, log_quote, trust) if math.isnan(shift) else shift
                belief[k] += shift
            else:
                belief[k] += trust * (log_quote[band] - own[band])


@kernel
def _change_of_total(own: Vector, log_quote: Vector, trust: float) -> float:
    """What pooling does to the log of the bands' sum. A quote says nothing of its condition."""
    top, pooled_top, before, after = highest(own), -math.inf, 0.0, 0.0
    for j in range(len(own)):
        pooled_top = max(pooled_top, own[j] + trust * (log_quote[j] - own[j]))
    for j in range(len(own)):
        before += math.exp(own[j] - top)
        after += math.exp(own[j] + trust * (log_quote[j] - own[j]) - pooled_top)
    return pooled_top - top + math.log(after / before)


TRAITS = replace(
    utility.TRAITS,
    member_fields={"trust": "trust"},
    group_fields=(*utility.TRAITS.group_fields, "discount"),
    belief=herd,
    reads_quote=True,
    heeds_disclosure=True,
)
