"""The best trade over any number of bands.

The problem is concave, and two numbers tie its bands together: what the trader pays, and what cash
is worth to it. `clipping` finds the order for any guess at them. They are right when the order
costs what is paid and the maker's asks sum to 1. Where Newton's method does not find them, two
nested searches do: the inner for the worth of cash, and the outer for the payment.
"""

import math
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.compiler import bundled
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import kernel, subroutine
from msrlab.exchange.rules.room import LOSS_LIMIT, MAX_ORDER, POSITION_LIMIT, Room
from msrlab.exchange.search.clipping import Cash, Problem, aim, fit
from msrlab.exchange.search.curves import ask, outlay
from msrlab.exchange.search.line import best_on_line
from msrlab.exchange.search.net_bids import net_bid
from msrlab.exchange.search.preferences import Preferences, bid, depth, has_wealth_effect
from msrlab.exchange.search.prices import amount, constant, log_ratio, log_slope, plus
from msrlab.exchange.search.roots import EPSILON, secant, start
from msrlab.exchange.vectors import copy_into, spread

# The rounding in an amount of cash, relative to the depth and to the amount.
ROUNDING = 1e-14
# Where the search for the worth of cash gives up, in nats.
FURTHEST = 1e20
# Newton's method gives up after so many steps, and is done once the asks sum this close to 1.
NEWTON_STEPS, CLOSE, UNSOLVED = 16, 1e-12, -1
# An order this close to a limit, for its size, was held back by it.
AT_LIMIT = 1e-9


class Memory(NamedTuple):
    """Working vectors, at least as wide as the market."""

    first_of_two: Vector  # Always (1, 0): what the first band's share pays.
    target: Vector
    trial: Vector
    cheap: Vector
    dear: Vector


class Orders(NamedTuple):
    trial: Vector
    cheap: Vector  # The latest trials that cost less, and more, than is paid.
    dear: Vector


class Trial(NamedTuple):
    log_worth: float
    steepness: float  # Of the inner search, to start the next one with.
    sets: float
    affordable: bool


@kernel
def best_response(
    maker: Any, trader: Preferences, room: Room, order: Vector, memory: Memory
) -> int:
    """Fill `order` with the best trade, given that the fixed fee is paid. Return what cut it."""
    if len(order) == 2:
        return best_on_line(maker, trader, room, memory.first_of_two, order)
    span = (0, len(order))
    problem = bundled((Problem(maker, trader, room, front(memory.target, span)),))[0]
    trial, cheap, dear = (
        front(memory.trial, span),
        front(memory.cheap, span),
        front(memory.dear, span),
    )
    return _best_of_many(problem, order, Orders(trial, cheap, dear))


@subroutine
def _best_of_many(problem: Problem, order: Vector, orders: Orders) -> int:
    cut = _by_newton(problem, _first_guess(problem), order)
    return _by_search(problem, _first_guess(problem), order, orders) if cut == UNSOLVED else cut


@kernel
def _first_guess(problem: Problem) -> Cash:
    """No trade. It starts the targets there too."""
    bids = constant(0.0)
    for j in range(len(problem.target)):
        problem.target[j], bids = 0.0, plus(bids, bid(problem.trader, j, 0.0, 0.0))
    return Cash(log_ratio(bids, constant(1.0)), problem.room.fee)


@kernel
def _by_newton(problem: Problem, cash: Cash, order: Vector) -> int:
    """Move both numbers at once, as if no band were clipped. It is quick, but need not converge."""
    maker, trader, room = problem.maker, problem.trader, problem.room
    scale, sets = depth(maker.liquidity, trader.tolerance), 0.0
    for _ in range(NEWTON_STEPS):
        aim(problem, cash)
        sets = fit(problem, cash, sets, order)
        excess, surplus = room.fee + room.size_fee * spread(order) - cash.paid, -1.0
        # How the cost and the asks fall with the worth of cash, and rise with the payment.
        cost_falls = asks_fall = cost_rises = asks_rise = 0.0
        for j in range(len(order)):
            asked = ask(maker, j, order[j] - sets)
            own = net_bid(trader, room, j, order[j] - sets, cash.paid)
            price, rising, falling = amount(asked), log_slope(asked), log_slope(own)
            excess, surplus = excess + outlay(maker, j, order[j] - sets), surplus + price
            give = price / (rising + falling) if price > 0 else 0.0
            poorer = give * falling * (has_wealth_effect(trader) or room.further.profit_fee > 0)
            cost_falls, asks_fall = cost_falls + give, asks_fall + give * rising
            cost_rises, asks_rise = cost_rises + poorer, asks_rise + poorer * rising
        balanced = surplus**2 * maker.liquidity <= CLOSE**2 * scale
        if balanced and abs(excess) <= ROUNDING * (scale + abs(cash.paid)):
            return _cut(problem, sets, cash.paid, order)
        ratio = cost_falls / asks_fall
        more = (excess - ratio * surplus) / (1 - cost_rises + ratio * asks_rise)
        dearer = (surplus + asks_rise * more) / asks_fall
        if sets >= room.budget - cash.paid or not abs(dearer) < 5:
            break
        cash = Cash(cash.log_worth + dearer, cash.paid + more)
    return UNSOLVED


@kernel
def _by_search(problem: Problem, guess: Cash, order: Vector, orders: Orders) -> int:
    room, liquidity, cheap = problem.room, problem.maker.liquidity, orders.cheap
    scale, cut = depth(liquidity, problem.trader.tolerance), room.budget_rule
    for j in range(len(order)):
        order[j] = 0.0
    search = start(guess.paid, -math.inf, math.inf, 8 * scale + room.fee, EPSILON * scale)
    trial = first = Trial(guess.log_worth, scale, 0.0, False)
    while not search.done:
        trial, asks = _spend(problem, search.at, trial, orders), constant(0.0)
        for j in range(len(order)):
            asks = plus(asks, ask(problem.maker, j, cheap[j] - trial.sets))
        if trial.affordable:
            copy_into(cheap, order)
            cut = _cut(problem, trial.sets, search.at, order)
        else:
            trial = first
        shortfall = log_ratio(constant(1.0), asks)
        search = secant(search, shortfall, 1 / liquidity, ROUNDING * scale / liquidity)
    return cut


@kernel
def _spend(problem: Problem, paid: float, last: Trial, orders: Orders) -> Trial:
    """Fill `cheap` with the best order that costs `paid`, or else with the cheapest."""
    maker, room, (order, cheap, dear) = problem.maker, problem.room, orders
    tolerance = ROUNDING * (depth(maker.liquidity, problem.trader.tolerance) + abs(paid))
    search = start(last.log_worth, -math.inf, math.inf, 1.0, EPSILON)
    sets = cheap_sets = dear_sets = last.sets
    while not search.done and abs(search.at) < FURTHEST:
        cash = Cash(search.at, paid)
        aim(problem, cash)
        sets = fit(problem, cash, sets, order)
        excess = room.fee + room.size_fee * spread(order) - paid
        for j in range(len(order)):
            excess += outlay(maker, j, order[j] - sets)
        search = secant(search, excess, last.steepness, tolerance)
        if excess <= tolerance or math.isnan(search.high_value):
            copy_into(order, cheap)
            cheap_sets = sets
        if abs(excess) <= tolerance:
            return Trial(cash.log_worth, search.steepness, sets, True)
        if excess > 0:
            copy_into(order, dear)
            dear_sets = sets
    # Where only the fee prices a share, the cost jumps with the worth of cash: meet in between.
    part = search.high_value / (search.high_value - search.low_value)
    if part > 0:
        for j in range(len(cheap)):
            cheap[j] += part * (dear[j] - cheap[j])
        cheap_sets += part * (dear_sets - cheap_sets)
    return Trial(search.at, last.steepness, cheap_sets, search.high_value <= 0)


@kernel
def _cut(problem: Problem, sets: float, paid: float, order: Vector) -> int:
    room, size = problem.room, spread(order)
    cut = room.budget_rule if sets >= room.budget - paid else 0
    cut |= MAX_ORDER if size >= room.max_order * (1 - AT_LIMIT) else 0
    for j in range(len(order)):
        if problem.target[j] + sets > order[j] == room.caps[j] - room.held[j]:
            cut |= POSITION_LIMIT
        if room.has_losses and sets + paid - order[j] >= room.losses[j] - AT_LIMIT * size:
            cut |= LOSS_LIMIT
    return cut
