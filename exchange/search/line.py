"""The best trade where a maker sells only a claim and its opposite, so only a size is to be found.

With two bands the claims are their shares. In general the first pays `pays` by band, from 0 to 1,
and the second pays the rest of 1.
"""

import math
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel, subroutine
from msrlab.exchange.rules.room import LOSS_LIMIT, POSITION_LIMIT, ROUNDING, Room
from msrlab.exchange.search.curves import sell
from msrlab.exchange.search.net_bids import net_bid
from msrlab.exchange.search.preferences import Preferences, depth
from msrlab.exchange.search.prices import Price, amount, constant, log_ratio, log_slope, plus
from msrlab.exchange.search.roots import EPSILON, newton, start

# A Newton step from a gap this small, in nats, leaves its square.
CLOSE = 1e-8
MOST_STEPS = 1000


class Claim(NamedTuple):
    pays: Vector
    side: int  # 0 for the first claim, 1 for its opposite.


@subroutine
def best_on_line(maker: Any, trader: Preferences, room: Room, pays: Vector, order: Vector) -> int:
    """Fill `order` with the best trade, given that the fixed fee is paid. Return what cut it."""
    gap, _ = _gap(maker, trader, room, Claim(pays, 0), 0.0)
    claim = Claim(pays, 0 if gap > 0 else 1)
    wanted = _wanted(maker, trader, room, claim)
    to_net = 0.0  # How many of the opposite claim it holds.
    for j in range(len(order)):
        if _paid_by(claim, j) == 0:
            to_net = room.held[j]
    allowed = min(wanted, _within_caps(room, claim, to_net))
    shares, rule = allowed, 0
    if room.budget < math.inf:
        shares, rule = _affordable(maker, room, claim, allowed, to_net)
    for j in range(len(order)):
        order[j] = shares * _paid_by(claim, j)
    if shares != allowed:
        return rule
    return POSITION_LIMIT if allowed < wanted else 0


@kernel
def _paid_by(claim: Claim, band: int) -> float:
    paid: float = 1 - claim.pays[band] if claim.side else claim.pays[band]
    return paid


@kernel
def _within_caps(room: Room, claim: Claim, to_net: float) -> float:
    most = math.inf
    for j in range(len(room.caps)):
        if _paid_by(claim, j) > 0:
            most = min(most, (room.caps[j] - room.held[j] + to_net) / _paid_by(claim, j))
    return most


@kernel
def _wanted(maker: Any, trader: Preferences, room: Room, claim: Claim) -> float:
    scale = depth(maker.liquidity, trader.tolerance)
    # Under a fee on profit, the gap can jump past zero at the very first share.
    resolution = EPSILON**2 * scale if room.further.profit_fee > 0 else 0.0
    search = start(0.0, 0.0, math.inf, 8 * scale, resolution)
    while not search.done:
        gap, steepness = _gap(maker, trader, room, claim, search.at)
        search = newton(search, gap, steepness, CLOSE)
    return search.at


@kernel
def _gap(
    maker: Any, trader: Preferences, room: Room, claim: Claim, shares: float
) -> tuple[float, float]:
    """How far the trader's log odds stand above the maker's, and how fast that gap closes."""
    cost, price, rest = sell(maker, claim.side, shares)
    if room.size_fee > 0:
        price, rest = plus(price, constant(room.size_fee)), plus(rest, constant(-room.size_fee))
    paid, each = cost + room.fee + room.size_fee * shares, amount(price)
    win = lose = constant(0.0)
    for j in range(len(claim.pays)):
        part = _paid_by(claim, j)
        exponent, value, slope = net_bid(trader, room, j, part * shares, paid)
        if part > 0:
            win = plus(win, Price(exponent, part * value, part * slope * (part - each)))
        if part < 1:
            lose = plus(
                lose, Price(exponent, (1 - part) * value, (1 - part) * slope * (each - part))
            )
    gap = log_ratio(win, lose) - log_ratio(price, rest)
    if lose.value == math.inf or math.isnan(gap):
        gap = -math.inf
    return gap, log_slope(win) + log_slope(lose) + log_slope(price) + log_slope(rest)


@kernel
def _affordable(
    maker: Any, room: Room, claim: Claim, wanted: float, to_net: float
) -> tuple[float, int]:
    """The size nearest to `wanted` that the budget allows, or zero, and the rule that sets it.

    Shares that complete sets bring cash in, so a trader short of the fee may buy more, not fewer.
    The payment is convex in the size, so Newton's steps turn back only if there is no root.
    """
    shares, last_step, rule = wanted, 0.0, 0
    for _ in range(MOST_STEPS):
        sale = sell(maker, claim.side, shares)
        paid, netted = sale.cost + room.fee + room.size_fee * shares, min(shares, to_net)
        excess, returns = paid - netted - room.budget, 1.0 if shares < to_net else 0.0
        rule = room.budget_rule
        for j in range(len(room.losses) if room.has_losses else 0):
            beyond = paid - shares * _paid_by(claim, j) - room.losses[j]
            if beyond > excess:
                excess, returns, rule = beyond, _paid_by(claim, j), LOSS_LIMIT
        if excess <= 0.1 * ROUNDING * (paid + netted):
            return shares, rule
        step = -excess / (amount(sale.price) + room.size_fee - returns)
        if shares + step == shares:
            return shares, rule
        shares += step
        if step * last_step < 0 or not 1e-30 * wanted < shares < math.inf:
            break
        last_step = step
    return 0.0, rule
