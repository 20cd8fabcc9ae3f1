"""The exact best trade of an exponential-utility trader against a logarithmic maker.

With s = bτ/(b+τ), the trader would like to hold t = h + s (ln r - ln π), plus any constant.
Under caps and a budget the optimum is clip(t - m, 0, caps) for one scalar m.
"""

import math
from typing import Any, NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.elementary import exp, expm1, log1p
from msrlab.exchange.compiled.intrinsics import bands, front, greater, lesser, plus, rarely
from msrlab.exchange.compiled.kernel import implements, kernel, operation
from msrlab.exchange.rules.room import POSITION_LIMIT, Room, further_fees
from msrlab.exchange.search.preferences import Preferences, depth
from msrlab.exchange.state import Exchange, Ticket, market_of
from msrlab.exchange.vectors import LARGE_EXPONENT, highest
from msrlab.exchange.venues.lmsr.pricing import Lmsr
from msrlab.exchange.venues.lmsr.two_bands import best_under_fees
from msrlab.exchange.venues.seam import best_order

MOST_STEPS = 200


class Maker(NamedTuple):
    quote: Vector
    log_quote: Vector
    liquidity: float
    # For the search under a fee by price, which `curves` explains.
    price_fee: float = 0.0
    rebate: float = 0.0
    ramp: float = 1.0


@kernel
def maker_at(exchange: Exchange, ticket: Ticket) -> Maker:
    markets, liquidity = exchange.markets, market_of(exchange, ticket).liquidity
    quote, log_quote = bands(markets.quote, ticket), bands(markets.log_quote, ticket)
    return Maker(quote, log_quote, liquidity, 0.0, 0.0, 1.0)


@operation
def logarithmic_order(
    venue: Any, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences
) -> int:
    """`best_order` in a market known to have this maker, which compiles no other."""
    raise NotImplementedError


@implements(logarithmic_order, Lmsr)
@implements(best_order, Lmsr)
def clipped_target(
    venue: Lmsr, exchange: Exchange, ticket: Ticket, room: Room, trader: Preferences
) -> int:
    order = front(exchange.scratch.order, ticket)
    maker, target = maker_at(exchange, ticket), front(venue.target, ticket)
    fees = further_fees(room)
    if len(order) == 2 and rarely(fees > 0):
        quote, log_quote = maker.quote, maker.log_quote
        return fees | best_under_fees(quote, log_quote, maker.liquidity, room, trader, order)
    s, low, high = depth(maker.liquidity, trader.tolerance), math.inf, -math.inf
    for j in range(len(target)):
        target[j] = room.held[j] + s * (trader.log_marginal[j] - maker.log_quote[j])
        low, high = lesser(low, target[j]), greater(high, target[j] - room.caps[j])

    binding = POSITION_LIMIT if high > low else 0
    if binding and len(target) > 2:
        _lower(target, _balancing_shift(maker, room, trader, target, low, high))
    else:  # With two bands, any shift between `low` and `high` clips both.
        for j in range(len(target)):
            target[j] = lesser(target[j] - low, room.caps[j])
    if room.budget < math.inf and _lower_to_budget(maker, room, target):
        binding = room.budget_rule
        for j in range(len(target)):
            binding |= POSITION_LIMIT if target[j] > room.caps[j] else 0
    for j in range(len(target)):
        order[j] = _clip(target[j], room.caps[j]) - room.held[j]
    return binding


@kernel
def _clip(shares: float, cap: float) -> float:
    return greater(0.0, lesser(shares, cap))


@kernel
def _lower(target: Vector, shift: float) -> None:
    for j in range(len(target)):
        target[j] -= shift


@kernel
def _same_clipping(target: Vector, caps: Vector, one: float, other: float) -> bool:
    same = True
    for j in range(len(target)):
        same &= (target[j] - one <= 0) == (target[j] - other <= 0)
        same &= (target[j] - one > caps[j]) == (target[j] - other > caps[j])
    return same


@kernel
def _balancing_shift(
    maker: Maker, room: Room, trader: Preferences, target: Vector, low: float, high: float
) -> float:
    """Solve m = s ln(Σ r exp(-Δ/τ) / Σ π exp(Δ/b)) by iterating on the set of clipped bands.

    Free bands add the same to both sides. Leaving them out keeps the digits at tiny probabilities.
    """
    s = depth(maker.liquidity, trader.tolerance)
    shift = _first_guess(room, target, low, high)
    for _ in range(MOST_STEPS):
        solved = s * _log_ratio(maker, room, trader, target, shift)
        if _same_clipping(target, room.caps, shift, solved):
            return solved
        low, high = (shift, high) if solved > shift else (low, shift)
        shift = solved if low < solved < high else 0.5 * (low + high)
        if not low < shift < high:
            break
    return shift


@kernel
def _first_guess(room: Room, target: Vector, low: float, high: float) -> float:
    """The shift that leaves the bands that were free last time where they are, on average."""
    total, count = 0.0, 0.0
    for j in range(len(target)):
        free = (room.held[j] > 0) & (room.held[j] < room.caps[j])
        total, count = plus(total, free * (target[j] - room.held[j])), plus(count, free)
    return total / count if low * count < total < high * count else 0.5 * (low + high)


@kernel
def _log_ratio(
    maker: Maker, room: Room, trader: Preferences, target: Vector, shift: float
) -> float:
    """ln(Σ r exp(-Δ/τ) / Σ π exp(Δ/b)) over the bands that `shift` clips."""
    trader_top = maker_top = -math.inf
    for j in range(len(target)):
        trader_term, maker_term = _log_terms(maker, room, trader, target[j] - shift, j)
        trader_top, maker_top = greater(trader_top, trader_term), greater(maker_top, maker_term)
    trader_sum = maker_sum = 0.0
    for j in range(len(target)):
        trader_term, maker_term = _log_terms(maker, room, trader, target[j] - shift, j)
        trader_sum = plus(trader_sum, exp(trader_term - trader_top))
        maker_sum = plus(maker_sum, exp(maker_term - maker_top))
    return trader_top - maker_top + math.log(trader_sum / maker_sum)


@kernel
def _log_terms(
    maker: Maker, room: Room, trader: Preferences, wanted: float, j: int
) -> tuple[float, float]:
    change = _clip(wanted, room.caps[j]) - room.held[j]
    left_out = 0.0 if (wanted <= 0) | (wanted > room.caps[j]) else -math.inf
    trader_term = trader.log_marginal[j] - change * (1 / trader.tolerance)
    return trader_term + left_out, maker.log_quote[j] + change * (1 / maker.liquidity) + left_out


@kernel
def _lower_to_budget(maker: Maker, room: Room, target: Vector) -> bool:
    """Lower `target` until its clipped trade costs no more than the budget; say if it had to.

    A trade costs the budget B when Σ π exp((Δ - B)/b) = 1: a closed form for each clipped set.
    """
    budget, dearest = room.budget - room.fee, -math.inf
    for j in range(len(target)):
        dearest = greater(dearest, _clip(target[j], room.caps[j]) - room.held[j])
    if dearest <= budget:
        return False
    low, high = 0.0, highest(target)  # A bracket on how much further to lower it.
    for attempt in range(MOST_STEPS):
        excess, shift = _excess_and_shift(maker, room, target, budget)
        if excess == 0 or (excess < 0 and attempt == 0):
            return attempt > 0
        low, high = (0.0, high) if excess > 0 else (low, 0.0)
        solved = excess < math.inf and low <= shift <= high
        solved = solved and _same_clipping(target, room.caps, 0.0, shift)
        if not (solved or low < shift < high):
            shift = 0.5 * (low + high)
        _lower(target, shift)
        low, high, left = low - shift, high - shift, highest(target)
        # A shift that dwarfs what is left has rounded it, so that takes one more step.
        if (solved and abs(shift) <= 100 * left) or high - low <= 1e-16 * abs(left):
            break
        if solved:
            low, high = -abs(shift), max(left, 0.0)
    return True


@kernel
def _excess_and_shift(
    maker: Maker, room: Room, target: Vector, budget: float
) -> tuple[float, float]:
    """Σ π exp((Δ - B)/b) - 1, and the shift that zeroes it if the clipped set stays as it is."""
    excess, free_after, overshoot, any_free = 0.0, 0.0, 0.0, False
    for j in range(len(target)):
        exponent = (_clip(target[j], room.caps[j]) - room.held[j] - budget) / maker.liquidity
        log_price = maker.log_quote[j] + exponent
        if log_price > LARGE_EXPONENT:  # No price can pass 1, which bounds the shift from below.
            beyond_cap = max(0.0, target[j] - room.caps[j])
            overshoot = max(overshoot, beyond_cap + maker.liquidity * log_price)
            continue
        if exponent < LARGE_EXPONENT:
            term = maker.quote[j] * expm1(exponent)
        else:
            term = math.exp(log_price) - maker.quote[j]
        excess += term
        free = 0 < target[j] <= room.caps[j]
        free_after += maker.quote[j] if free else -term
        any_free |= free
    if overshoot > 0:
        return math.inf, overshoot
    if not any_free or free_after <= 0 or excess <= -free_after:
        return excess, math.inf
    return excess, maker.liquidity * log1p(excess / free_after)
