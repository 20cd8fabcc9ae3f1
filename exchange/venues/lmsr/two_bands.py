"""The best trade on two bands, under exponential utility, a fee by price and a fee on profit.

The search gives the same answer. This takes a few steps on plain numbers, and compiles quickly.
Utility bends where the profit in either band passes zero, so it goes from one bend to the next.
"""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.elementary import expm1, log, log1p
from msrlab.exchange.compiled.kernel import kernel, subroutine
from msrlab.exchange.rules.profit_fee import profit_in
from msrlab.exchange.rules.room import POSITION_LIMIT, Room
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.search.roots import newton, start
from msrlab.exchange.vectors import LARGE_EXPONENT

CLOSE = 1e-7  # A Newton step from a gap this small, in nats, leaves its square.
MOST_STEPS = 100


class Purchase(NamedTuple):
    """Of one band, which wins or loses."""

    price: float
    rest: float  # The other band's price.
    log_odds: float
    liquidity: float
    keenness: float  # The trader's log odds, less the maker's.
    aversion: float
    win: float  # Its profit so far, either way.
    lose: float
    price_fee: float
    profit_fee: float


class Point(NamedTuple):
    shares: float
    paid: float
    price: float
    rest: float


@kernel
def best_under_fees(
    quote: Vector,
    log_quote: Vector,
    liquidity: float,
    room: Room,
    trader: Preferences,
    order: Vector,
) -> int:
    """Fill `order`, and return the limit that cut it."""
    rate, share = room.further.price_fee, room.further.profit_fee
    log_odds = log_quote[0] - log_quote[1]
    keenness = trader.log_marginal[0] - trader.log_marginal[1] - log_odds
    # Any slope between those of the two sides of a bend points the right way.
    taxed = int(profit_in(room, 0) > 0) - int(profit_in(room, 1) > 0)
    j = 0 if keenness + taxed * log(1 - share) > 0 else 1
    sign, to_net = 1 - 2 * j, room.held[1 - j]
    purchase = Purchase(
        quote[j], quote[1 - j], sign * log_odds, liquidity, sign * keenness, 1 / trader.tolerance,
        profit_in(room, j), profit_in(room, 1 - j), rate, share,
    )  # fmt: skip
    wanted = _wanted(purchase)
    shares = allowed = min(wanted, room.caps[j] - room.held[j] + to_net)
    if room.budget < math.inf:
        shares = _affordable(purchase, allowed, to_net, room.budget)
    order[j], order[1 - j] = shares, 0.0
    return room.budget_rule if shares < allowed else POSITION_LIMIT if allowed < wanted else 0


@kernel
def _after(buy: Purchase, shares: float) -> Point:
    x = shares / buy.liquidity
    if x < LARGE_EXPONENT and buy.log_odds > -600:
        rise = buy.price * expm1(x)
        shrink = 1 / (1 + rise)
        growth, price, rest = log1p(rise), (buy.price + rise) * shrink, buy.rest * shrink
        moved = rise * rest
    else:
        odds = buy.log_odds + x
        price, rest = 1 / (1 + math.exp(-odds)), 1 / (1 + math.exp(odds))
        growth, moved = (
            _softplus(odds) - _softplus(buy.log_odds),
            price * buy.rest * -math.expm1(-x),
        )
    return Point(shares, buy.liquidity * (growth + buy.price_fee * moved), price, rest)


@kernel
def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


@kernel
def _each(buy: Purchase, at: Point) -> tuple[float, float]:
    """What one more share costs, and the rest of 1."""
    return at.price * (1 + buy.price_fee * at.rest), at.rest * (1 - buy.price_fee * at.price)


@kernel
def _gap(buy: Purchase, at: Point, keeps_win: float, keeps_lose: float) -> tuple[float, float]:
    """How far the trader's log odds stand above the maker's, and how fast that gap closes."""
    share, rate, (each, rest) = buy.profit_fee, buy.price_fee, _each(buy, at)
    won = keeps_win * (at.shares - at.paid) + (keeps_win - 1) * buy.win + share * max(buy.win, 0.0)
    lost = keeps_lose * at.paid - (keeps_lose - 1) * buy.lose - share * max(buy.lose, 0.0)
    dearer, cheaper = 1 + rate * at.rest, 1 - rate * at.price
    wedge = log(keeps_win * cheaper / (keeps_lose * dearer))
    gap = buy.keenness + wedge - buy.aversion * (won + lost) - at.shares / buy.liquidity
    bend = rate * rate * at.price * at.rest / (dearer * cheaper)
    return gap, buy.aversion * (keeps_win * rest + keeps_lose * each) + (1 + bend) / buy.liquidity


@subroutine
def _wanted(buy: Purchase) -> float:
    kept, at = 1 - buy.profit_fee, Point(0.0, 0.0, buy.price, buy.rest)
    keeps_win, keeps_lose = kept if buy.win >= 0 else 1.0, kept if buy.lose > 0 else 1.0
    while True:
        gap, steepness = _gap(buy, at, keeps_win, keeps_lose)
        if not gap > 0:
            return at.shares
        search = start(at.shares + gap / steepness, at.shares, math.inf, math.inf, 0.0)
        last = at
        while not search.done:
            last = _after(buy, search.at)
            gap, steepness = _gap(buy, last, keeps_win, keeps_lose)
            search = newton(search, gap, steepness, CLOSE)
        paid = last.paid + _each(buy, last)[0] * (search.at - last.shares)
        starts_to_win = keeps_win > kept and buy.win + search.at - paid > 0
        if starts_to_win:
            last = _break_even(buy, at, 1.0, buy.win)
            paid = last.paid
        if keeps_lose < 1 and buy.lose < paid:
            at, keeps_lose = _break_even(buy, last, 0.0, buy.lose), 1.0
        elif starts_to_win:
            at, keeps_win = last, kept
        else:
            return search.at


@subroutine
def _break_even(buy: Purchase, at: Point, pays: float, profit: float) -> Point:
    """Where `profit` + what the shares pay - their cost is zero, from a point where it is less.

    It is concave, so Newton's steps never pass the root.
    """
    for _ in range(MOST_STEPS):
        each, rest = _each(buy, at)
        short = at.paid - pays * at.shares - profit
        if short <= 1e-15 * (at.paid + abs(profit)):
            break
        at = _after(buy, max(0.0, at.shares + short / (rest if pays else -each)))
    return at


@kernel
def _affordable(buy: Purchase, shares: float, to_net: float, budget: float) -> float:
    if shares - to_net <= budget:  # No share costs more than 1.
        return shares
    return _break_even(buy, _after(buy, shares), 0.0, budget + to_net).shares
