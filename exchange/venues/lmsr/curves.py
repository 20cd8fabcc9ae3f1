"""The logarithmic maker's curves, for the trades that its closed form does not cover.

A fee by price adds `rate` to the ask on each band whose price rises, and takes the same `rebate`
off all, so that a complete set still costs 1. The right rebate depends on the order. Any other
understates the fee, so the order that is best under its own rebate is the best of all.
"""

import math
from typing import Any

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import implements, kernel, subroutine
from msrlab.exchange.rules.room import Room, further_fees
from msrlab.exchange.search.clipping import RAMP
from msrlab.exchange.search.curves import Sale, ask, outlay, sell, worthless_below
from msrlab.exchange.search.many_bands import best_response
from msrlab.exchange.search.preferences import Preferences, depth, has_wealth_effect
from msrlab.exchange.search.prices import Price, constant, log_ratio, log_slope, plus
from msrlab.exchange.search.roots import newton, secant, start
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.vectors import LARGE_EXPONENT, highest, lowest, spread
from msrlab.exchange.venues.lmsr.response import Maker, clipped_target, maker_at


@kernel
def best_within(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences
) -> int:
    order, fees = front(exchange.scratch.order, ticket), further_fees(room)
    in_closed_form = fees == 0 or (len(order) == 2 and room.fee == 0)
    if in_closed_form and not (has_wealth_effect(trader) or room.size_fee > 0 or room.has_losses):
        cut = clipped_target(venue.lmsr, exchange, ticket, room, trader)
        # Two bands leave only a size to choose, so there the order can be scaled down.
        if len(order) == 2 or spread(order) <= room.max_order:
            return cut
    plain, rate = maker_at(exchange, ticket), room.further.price_fee
    ramp, cut = RAMP * depth(plain.liquidity, trader.tolerance), 0
    search = start(0.5 * rate, 0.0, rate, 0.0, 1e-12 * rate)
    while not search.done:
        maker = Maker(plain.quote, plain.log_quote, plain.liquidity, rate, search.at, ramp)
        cut = best_response(maker, trader, room, order, venue.memory)
        if rate == 0 or len(order) == 2 or spread(order) <= 8 * ramp:
            break
        search = secant(search, _mismatch(maker, order), 1.0, 1e-10)
    return cut | fees


@subroutine
def _mismatch(maker: Maker, order: Vector) -> float:
    """About how far the rebate is from right, where the true prices sum to 1 as the asks do."""
    search = start(0.5 * (lowest(order) + highest(order)), lowest(order), highest(order), 0.0, 0.0)
    while not search.done:
        asks = constant(0.0)
        for j in range(len(order)):
            asks = plus(asks, _ask(maker, j, order[j] - search.at))
        search = newton(search, log_ratio(asks, constant(1.0)), log_slope(asks), 1e-13)
    unsold = 0.0
    for j in range(len(order)):
        unsold -= _area(maker, j, order[j] - search.at)
    return unsold / maker.liquidity


@implements(sell, Maker)
def _sell(maker: Maker, band: int, shares: float) -> Sale:
    bought, other = maker.log_quote[band] + shares / maker.liquidity, maker.log_quote[1 - band]
    if bought < LARGE_EXPONENT:
        growth = math.log1p(_area(maker, band, shares) / maker.liquidity)
    else:
        growth = bought + math.log1p(math.exp(other - bought))
    price, rate = math.exp(bought - growth), maker.price_fee
    cost, steeper = maker.liquidity * growth, (1 + rate * (1 - 2 * price)) / maker.liquidity
    if rate > 0:
        moved = price * maker.quote[1 - band] * -math.expm1(-shares / maker.liquidity)
        cost += rate * maker.liquidity * moved
    return Sale(
        cost,
        Price(bought - growth, 1 + rate * (1 - price), (1 - price) * steeper),
        Price(other - growth, 1 - rate * price, price * steeper),
    )


@implements(ask, Maker)
def _ask(maker: Maker, band: int, shares: float) -> Price:
    exponent = maker.log_quote[band] + shares / maker.liquidity
    if maker.price_fee == 0:
        return Price(exponent, 1.0, 1 / maker.liquidity)
    markup = (
        1 - maker.rebate + maker.price_fee * min(max(0.5 + 0.5 * shares / maker.ramp, 0.0), 1.0)
    )
    setting_in = 0.5 * maker.price_fee / maker.ramp if abs(shares) < maker.ramp else 0.0
    return Price(exponent, markup, markup / maker.liquidity + setting_in)


@implements(outlay, Maker)
def _outlay(maker: Maker, band: int, shares: float) -> float:
    return (1 - maker.rebate + maker.price_fee * (shares > 0)) * _area(maker, band, shares)


@kernel
def _area(maker: Maker, band: int, shares: float) -> float:
    exponent = shares / maker.liquidity
    if exponent < LARGE_EXPONENT:
        rise: float = maker.quote[band] * math.expm1(exponent)
    else:
        rise = math.exp(maker.log_quote[band] + exponent) - maker.quote[band]
    return maker.liquidity * rise


@implements(worthless_below, Maker)
def _never_worthless(maker: Maker, band: int) -> float:
    return -math.inf
