"""The utility trader who blends the quote of its first market into its belief."""

from dataclasses import replace

from msrlab.agents.strategies import utility
from msrlab.agents.traders import Traders, into_bands
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import Exchange


@kernel
def herd(
    traders: Traders, exchange: Exchange, account: int, group: int, quotes: Vector, belief: Vector
) -> None:
    """Pool own belief and quote geometrically. The quote says nothing within a band."""
    trust, market = traders.members[account].trust, traders.groups[group].watches
    if trust > 0:
        row = exchange.markets.rows[market]
        if row.disclosed:
            trust *= 1 - traders.groups[group].discount
        span = row.first, row.last - row.first
        log_quote, own = bands(quotes, span), front(traders.scratch.by_band, span)
        into_bands(exchange, market, belief, own, traders.scratch.spare)
        for k in range(len(belief)):
            band = k if exchange.markets.direct else exchange.markets.band_of[market, k]
            belief[k] += trust * (log_quote[band] - own[band])


TRAITS = replace(
    utility.TRAITS,
    member_fields={"trust": "trust"},
    group_fields=(*utility.TRAITS.group_fields, "discount"),
    belief=herd,
    reads_quote=True,
    heeds_disclosure=True,
)
