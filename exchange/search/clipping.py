"""The best order once the worth of cash is fixed, so that the bands meet only through the room.

Each band has a target at which the trader's bid meets the maker's ask. The order is

    Δ = clip(clip(target + sets, -held, caps - held), -largest sale, largest purchase).

The fee per share sets the two outer bounds: the bands at a bound must together be worth the fee.
Where that would pass the largest order, the bounds lie that far apart, and are worth the same.
`sets`, a number of complete sets, leaves the bands that it moves with equal bids and asks in sum.
"""

import math
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel, subroutine
from msrlab.exchange.rules.profit_fee import profit_in
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.curves import ask, worthless_below
from msrlab.exchange.search.net_bids import most_gross_loss, net_bid
from msrlab.exchange.search.preferences import Preferences, depth
from msrlab.exchange.search.prices import Price, constant, log_ratio, log_slope, plus
from msrlab.exchange.search.roots import EPSILON, Search, newton, start
from msrlab.exchange.vectors import lowest

# Gaps, in nats, from which one more Newton step is exact: on a smooth curve, and across kinks.
CLOSE, CLOSER = 1e-8, 1e-11
# A fee by price sets in over this many shares for each unit of depth, so that no ask jumps.
RAMP = 1e-10


class Problem(NamedTuple):
    maker: Any
    trader: Preferences
    room: Room
    target: Vector


class Cash(NamedTuple):
    """A guess at the two numbers that tie the bands together."""

    log_worth: float  # ln of the marginal utility of cash, which turns the bids into prices.
    paid: float  # For the order less its `sets`, fees included.


class Bound(NamedTuple):
    """The most shares that the fee lets an order buy, or sell, of any band."""

    shares: float
    free: bool  # False where it rests on zero or on a band's own limit.


class Balance(NamedTuple):
    bids: Price
    asks: Price


@kernel
def _with_band(total: Balance, problem: Problem, cash: Cash, band: int, shares: float) -> Balance:
    own = net_bid(problem.trader, problem.room, band, shares, cash.paid)
    price = Price(own.exponent - cash.log_worth, own.value, own.slope)
    return Balance(plus(total.bids, price), plus(total.asks, ask(problem.maker, band, shares)))


@kernel
def _fees(on_bids: float, on_asks: float) -> Balance:
    return Balance(constant(on_bids), constant(on_asks))


@kernel
def _step(search: Search, total: Balance, side: float, tolerance: float) -> Search:
    steepness = log_slope(total.bids) + log_slope(total.asks)
    return newton(search, side * log_ratio(total.bids, total.asks), steepness, tolerance)


@kernel
def aim(problem: Problem, cash: Cash) -> None:
    """Move each band's target from where it was to where the bid meets the ask."""
    maker, trader, target = problem.maker, problem.trader, problem.target
    stride = 8 * depth(maker.liquidity, trader.tolerance)
    for j in range(len(target)):
        least = max(worthless_below(maker, j), cash.paid - most_gross_loss(trader, problem.room, j))
        most, further = math.inf, problem.room.further
        if further.profit_fee > 0:
            profit = profit_in(problem.room, j)
            near = 4 * EPSILON * (abs(cash.paid) + abs(profit) + EPSILON * stride)
            least, most = _beside(problem, cash, j, cash.paid - profit, near, least, most)
        if further.price_fee > 0:
            least, most = _beside(problem, cash, j, 0.0, RAMP * stride / 8, least, most)
        search = start(target[j], least, most, stride, 0.0)
        while not search.done:
            prices = _with_band(_fees(0.0, 0.0), problem, cash, j, search.at)
            search = _step(search, prices, 1.0, CLOSE)
        target[j] = search.at
        if problem.room.has_losses:
            target[j] = max(search.at, cash.paid - problem.room.losses[j])


@subroutine
def _beside(
    problem: Problem, cash: Cash, band: int, bend: float, near: float, low: float, high: float
) -> tuple[float, float]:
    """Narrow the bracket on a target to one side of a bend in a fee, or to the bend itself."""
    for side in range(-1, 2, 2):
        shares = bend + side * near
        if low < shares < high:
            prices = _with_band(_fees(0.0, 0.0), problem, cash, band, shares)
            low, high = (shares, high) if log_ratio(prices.bids, prices.asks) > 0 else (low, shares)
    return low, high


@kernel
def _within_limits(problem: Problem, band: int, sets: float) -> float:
    held: float = problem.room.held[band]
    return max(-held, min(problem.target[band] + sets, problem.room.caps[band] - held))


@kernel
def _fee_bound(problem: Problem, cash: Cash, sets: float, side: float, least: float) -> Bound:
    """The largest purchase (`side` 1) or sale (-1), which is at least `least`."""
    low, high, largest = least, math.inf, 0.0
    # The balance jumps where a band meets its limit, so first find the stretch between two jumps.
    for j in range(len(problem.target)):
        shares = _within_limits(problem, j, sets)
        size, largest = side * shares, max(largest, side * shares)
        if low < size < high and shares != problem.target[j] + sets:
            total = _at_bound(problem, cash, sets, side, size, size * (1 - EPSILON))
            worth_the_fee = side * log_ratio(total.bids, total.asks) >= 0
            low, high = (size, high) if worth_the_fee else (low, size)
    forced = low == least > 0
    if low >= largest:
        return Bound(low, forced)
    search = start(low, low, min(high, largest), 0.0, EPSILON * abs(sets))
    while not search.done:
        total = _at_bound(problem, cash, sets, side, search.at, search.at)
        search = _step(search, total, side, CLOSER)
    return Bound(search.at, forced or search.low_value > 0)


@kernel
def _order_bounds(problem: Problem, cash: Cash, sets: float, least: float) -> tuple[Bound, Bound]:
    """Share the largest order between a purchase, of at least `least`, and a sale."""
    whole = problem.room.max_order
    low, high, free = min(least, whole), whole, least > 0
    # The balance jumps where a band meets its limit, so first find the stretch between two jumps.
    for j in range(len(problem.target)):
        shares = _within_limits(problem, j, sets)
        bought = shares if shares > 0 else whole + shares
        if low < bought < high and shares != problem.target[j] + sets:
            total = _at_both_bounds(problem, cash, sets, bought, -EPSILON * whole)
            if log_ratio(total.bids, total.asks) >= 0:
                low, free = bought, False
            else:
                high = bought
    for end, side in ((low, 1.0), (high, -1.0)):
        total = _at_both_bounds(problem, cash, sets, end, side * EPSILON * whole)
        if side * log_ratio(total.bids, total.asks) <= 0:
            free = free and side > 0
            return Bound(end, free), Bound(whole - end, free)
    search = start(0.5 * (low + high), low, high, 0.0, EPSILON * whole)
    while not search.done:
        search = _step(search, _at_both_bounds(problem, cash, sets, search.at, 0.0), 1.0, CLOSER)
    return Bound(search.at, True), Bound(whole - search.at, True)


@kernel
def _at_both_bounds(
    problem: Problem, cash: Cash, sets: float, bought: float, nudge: float
) -> Balance:
    """The prices of the bands that the two bounds would clip if they stood `nudge` higher."""
    total, sold = _fees(0.0, 0.0), bought - problem.room.max_order
    for j in range(len(problem.target)):
        shares = _within_limits(problem, j, sets)
        if not sold + nudge <= shares <= bought + nudge:
            bound = bought if shares > bought + nudge else sold
            total = _with_band(total, problem, cash, j, bound - sets)
    return total


@kernel
def _at_bound(
    problem: Problem, cash: Cash, sets: float, side: float, size: float, beyond: float
) -> Balance:
    """The fee, and the prices at `size` of the bands that would go further than `beyond`."""
    fee = problem.room.size_fee
    total = _fees(0.0, fee) if side > 0 else _fees(fee, 0.0)
    for j in range(len(problem.target)):
        if side * _within_limits(problem, j, sets) > beyond:
            total = _with_band(total, problem, cash, j, side * size - sets)
    return total


@kernel
def _clip(problem: Problem, cash: Cash, sets: float, order: Vector) -> Balance:
    """Fill `order`, and sum the prices of the bands whose net trade changes with `sets`."""
    fee, buy, sell = problem.room.size_fee, Bound(math.inf, False), Bound(math.inf, False)
    least = 0.0  # The bound on purchases must let through what keeps each loss within its limit.
    if problem.room.has_losses:
        least = max(0.0, (cash.paid - lowest(problem.room.losses)) + sets)
    if fee > 0:
        buy = _fee_bound(problem, cash, sets, 1.0, least)
        sell = _fee_bound(problem, cash, sets, -1.0, 0.0)
    if problem.room.max_order < math.inf:
        bought = sold = 0.0
        for j in range(len(order)):
            limited = _within_limits(problem, j, sets)
            bought, sold = max(bought, limited), max(sold, -limited)
        if min(bought, buy.shares) + min(sold, sell.shares) > problem.room.max_order:
            buy, sell = _order_bounds(problem, cash, sets, least)
    # At a free bound, bids and asks differ by just the fee. Two such differences cancel.
    total = _fees(fee * (buy.free > sell.free), fee * (sell.free > buy.free))
    for j in range(len(order)):
        limited = _within_limits(problem, j, sets)
        order[j] = max(-sell.shares, min(limited, buy.shares))
        at_free_bound = order[j] != limited and (buy.free if limited > 0 else sell.free)
        if order[j] != problem.target[j] + sets and not at_free_bound:
            total = _with_band(total, problem, cash, j, order[j] - sets)
    return total


@kernel
def fit(problem: Problem, cash: Cash, guess: float, order: Vector) -> float:
    """Fill `order` with the targets, clipped, and return its `sets`."""
    room, target = problem.room, problem.target
    low, high, netted, capped = math.inf, -math.inf, -math.inf, math.inf
    for j in range(len(target)):
        low, high = min(low, -target[j]), max(high, -target[j])
        netted = max(netted, -room.held[j] - target[j])
        capped = min(capped, room.caps[j] - room.held[j] - target[j])
    if room.size_fee == 0 and room.max_order == math.inf:
        low, high = min(capped, netted), netted
    # The budget pays for the sets as well.
    high = min(high, room.budget - cash.paid)
    for j in range(len(target) if room.has_losses else 0):
        most = min(room.caps[j] - room.held[j], room.max_order)
        high = min(high, most + room.losses[j] - cash.paid)
    search, sets = start(guess, min(low, high), high, 0.0, 0.0), math.nan
    while sets != search.at:
        sets = search.at
        total = _clip(problem, cash, sets, order)
        if not search.done:
            search = _step(search, total, -1.0, CLOSER)
    return sets
