"""What counts toward an account's limits once its exempt hedge is taken off."""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.compiled.kernel import kernel

NO_MARKET = -1


class Holdings(NamedTuple):
    """One account's books."""

    share: float  # Of `exposure`, that it may insure.
    exposure: Vector
    shares: Vector
    paid: Vector
    claims: Vector
    counted: float  # 1 where its claims count toward its limits, and otherwise 0.
    collateral: float
    band_of: Indices
    starts: Indices


class Scale(NamedTuple):
    best: float  # Of the exposure that it may insure.
    worst: float
    least_claim: float


@kernel
def _scale(own: Holdings) -> Scale:
    best, worst, least = -math.inf, math.inf, math.inf
    for k in range(len(own.exposure)):
        best, worst = (
            max(best, own.share * own.exposure[k]),
            min(worst, own.share * own.exposure[k]),
        )
        least = min(least, own.claims[k])
    return Scale(best, worst, least)


@kernel
def _parts(own: Holdings, scale: Scale, market: int, outcome: int) -> tuple[float, float, float]:
    """In one outcome: its shares, its netted claims, and the full hedge."""
    shares = 0.0
    if market != NO_MARKET and own.band_of[market, outcome] >= 0:
        shares = own.shares[own.starts[market] + own.band_of[market, outcome]]
    claims = own.counted * (own.claims[outcome] - scale.least_claim)
    return shares, claims, scale.best - own.share * own.exposure[outcome]


@kernel
def counted_loss(own: Holdings, market: int) -> float:
    """Its worst loss, less the least by which its holdings and exposure beat the worst exposure."""
    scale = _scale(own)
    relief = swing = scale.best - scale.worst
    for outcome in range(len(own.exposure)):
        shares, claims, hedge = _parts(own, scale, market, outcome)
        if market == NO_MARKET or own.band_of[market, outcome] >= 0:
            relief = min(relief, swing - hedge + shares + claims)
    paid: float = 0.0 if market == NO_MARKET else own.paid[market]
    return paid + own.collateral - relief


@kernel
def counted_position(own: Holdings, market: int, band: int) -> float:
    """Its shares of a band and its deals together, beyond the hedge."""
    scale, dealt, counted = _scale(own), 0.0, -math.inf
    for outcome in range(len(own.exposure)):
        _, claims, hedge = _parts(own, scale, NO_MARKET, outcome)
        dealt = max(dealt, claims - hedge)
    for outcome in range(len(own.exposure)):
        if own.band_of[market, outcome] == band:
            shares, claims, hedge = _parts(own, scale, market, outcome)
            counted = max(counted, shares - hedge + max(claims, dealt))
    return counted


@kernel
def counted_shares(own: Holdings) -> float:
    """Its largest position beyond the hedge, in any market."""
    scale, counted = _scale(own), 0.0
    for market in range(len(own.paid)):
        for outcome in range(len(own.exposure)):
            shares, _, hedge = _parts(own, scale, market, outcome)
            counted = max(counted, shares - hedge)
    return counted


@kernel
def counted_deals(own: Holdings) -> float:
    """What its deals add to `counted_shares`."""
    scale, held, counted = _scale(own), counted_shares(own), 0.0
    for market in range(NO_MARKET, len(own.paid)):
        for outcome in range(len(own.exposure)):
            shares, claims, hedge = _parts(own, scale, market, outcome)
            counted = max(counted, claims - hedge + max(shares - held, 0.0))
    return counted
