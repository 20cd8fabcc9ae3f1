"""Random meetings, which the crowd's kernel serves among its arrivals.

Two members write the claim h ln(r₀/r₁), with h = τ₀τ₁/(τ₀+τ₁), which leaves their marginal
prices equal. The fee splits the surplus evenly.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from msrlab.agents.streams import uniform_at
from msrlab.agents.traders import Traders, believe, weigh_by_wealth
from msrlab.agents.utility import sure_value
from msrlab.exchange.arrays import Indices, Matrix, Records, Vector
from msrlab.exchange.intrinsics import front
from msrlab.exchange.kernel import implements, kernel, operation, subroutine
from msrlab.exchange.ledger import book_deal
from msrlab.exchange.rules.deal_room import deal_room
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import highest, lowest, normalise, spread, sum_into_bands

# One bilateral market. Its members are `members[first : first + count]`.
CIRCLE = np.dtype([("first", "i8"), ("count", "i8"), ("bands", "i8"), ("source", "i8")])
# Below this much for each unit of joint tolerance, a claim is not worth a row on the tape.
SMALLEST_CLAIM = 1e-9
BUYER, SELLER = 0, 1


class Circles(NamedTuple):
    rows: Records
    members: Indices
    band_of: Indices  # By circle and outcome.
    # Working memory for the pair in hand, as long as there are outcomes.
    log_prices: Matrix  # By side.
    prices: Matrix
    claim: Vector
    payoff: Vector


class Pair(NamedTuple):
    buyer: int
    seller: int
    circle: int
    bands: int


@operation
def meet(
    meetings: Any, traders: Traders, exchange: Exchange, index: int, time: float, luck: np.uint64
) -> None:
    """Hold one meeting of the kind numbered `index`. It may book one deal."""
    raise NotImplementedError


@implements(meet, type(None))
def _no_meetings(
    meetings: None, traders: Traders, exchange: Exchange, index: int, time: float, luck: np.uint64
) -> None:
    """A run without meetings compiles none of their code."""


@implements(meet, Circles)
def _meet_in_circle(
    meetings: Circles, traders: Traders, exchange: Exchange, index: int, time: float, luck: Any
) -> None:
    circle = meetings.rows[index]
    one = int(uniform_at(luck, 0) * circle.count)
    other = int(uniform_at(luck, 1) * (circle.count - 1))
    other += other >= one
    buyer, seller = meetings.members[circle.first + one], meetings.members[circle.first + other]
    if _is_present(traders, exchange, buyer, time) and _is_present(traders, exchange, seller, time):
        _strike(meetings, traders, exchange, Pair(buyer, seller, index, circle.bands), time)


@kernel
def _is_present(traders: Traders, exchange: Exchange, account: int, time: float) -> bool:
    group = traders.groups[exchange.ledger.accounts[account].group]
    present: bool = group.enters <= time <= group.leaves
    return present


@subroutine
def _strike(
    circles: Circles, traders: Traders, exchange: Exchange, pair: Pair, time: float
) -> None:
    """Book the efficient claim, or the largest part of it for which both have room."""
    _read_prices(circles, traders, exchange, pair, BUYER)
    _read_prices(circles, traders, exchange, pair, SELLER)
    members, claim = traders.members, front(circles.claim, pair)
    joint = 1 / (1 / members[pair.buyer].tolerance + 1 / members[pair.seller].tolerance)
    for j in range(pair.bands):
        claim[j] = joint * (circles.log_prices[BUYER, j] - circles.log_prices[SELLER, j])
    smallest = SMALLEST_CLAIM * joint / spread(claim)
    if smallest >= 1:
        return
    if not _draft(circles, traders, exchange, pair, 1.0):
        if not _draft(circles, traders, exchange, pair, smallest):
            return
        fits, too_large = smallest, 1.0
        while too_large - fits > max(smallest / 16, 1e-15 * too_large):
            middle = (fits + too_large) / 2
            allowed = _draft(circles, traders, exchange, pair, middle)
            fits, too_large = (middle, too_large) if allowed else (fits, middle)
        _draft(circles, traders, exchange, pair, fits)
    source = circles.rows[pair.circle].source
    book_deal(exchange, time, pair.buyer, pair.seller, source, circles.payoff)


@subroutine
def _read_prices(
    circles: Circles, traders: Traders, exchange: Exchange, pair: Pair, side: int
) -> None:
    account, mind = pair.seller if side else pair.buyer, traders.mind
    believe(traders, exchange, account, exchange.ledger.accounts[account].group, mind.log_marginal)
    weigh_by_wealth(traders, exchange, account, mind.log_marginal)
    log_prices = front(circles.log_prices[side], pair)
    sum_into_bands(mind.log_marginal, circles.band_of[pair.circle], log_prices, mind.spare)
    normalise(log_prices, front(circles.prices[side], pair))


@subroutine
def _draft(circles: Circles, traders: Traders, exchange: Exchange, pair: Pair, part: float) -> bool:
    """Write the payoff of this `part` of the claim, less its fee. Say if both have room for it."""
    fee, received = 0.0, front(traders.mind.by_band, pair)
    for side in range(2):
        account, sign = (pair.seller, -1.0) if side else (pair.buyer, 1.0)
        for j in range(pair.bands):
            received[j] = sign * part * circles.claim[j]
        tolerance = traders.members[account].tolerance
        worth = sure_value(circles.log_prices[side], circles.prices[side], received, tolerance)
        fee += sign * worth / 2
    payoff = circles.payoff
    for k in range(len(payoff)):
        payoff[k] = part * circles.claim[circles.band_of[pair.circle, k]] - fee
    return _has_room(exchange, pair.buyer, 1.0, payoff, -lowest(payoff)) and _has_room(
        exchange, pair.seller, -1.0, payoff, highest(payoff)
    )


@kernel
def _has_room(
    exchange: Exchange, account: int, sign: float, payoff: Vector, worst_loss: float
) -> bool:
    room, least, most = deal_room(exchange, account), math.inf, -math.inf
    if worst_loss > min(room.cash, room.loss_limit):
        return False
    if room.position_limit < math.inf:
        for k in range(len(payoff)):
            after = exchange.ledger.deals[account, k] + sign * payoff[k]
            least, most = min(least, after), max(most, after)
    return most - least <= room.position_limit
