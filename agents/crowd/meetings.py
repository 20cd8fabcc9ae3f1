"""Random meetings, which the crowd's kernel serves among its arrivals.

Two members write the claim h ln(r₀/r₁), with h = τ₀τ₁/(τ₀+τ₁), which leaves their marginal
prices equal. The fee splits the surplus evenly.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from msrlab.agents.strategies.registry import believe
from msrlab.agents.streams import uniform_at
from msrlab.agents.traders import Traders
from msrlab.agents.utility.exponential import certainty_equivalent, marginal_prices
from msrlab.exchange.arrays import Indices, Matrix, Records, Vector
from msrlab.exchange.booking import book_deal
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import implements, kernel, operation
from msrlab.exchange.rules.deal_room import DealRoom, Leeway, deal_room, room_given
from msrlab.exchange.rules.room import ROUNDING
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import highest, lowest, normalise, spread, sum_into_bands

# One bilateral market. Its members are `members[first : first + count]`.
MEETING_MARKET = np.dtype([("first", "i8"), ("count", "i8"), ("bands", "i8"), ("source", "i8")])
# Below this much for each unit of joint tolerance, a claim is not worth a row on the tape.
SMALLEST_CLAIM = 1e-9
MOST_STEPS = 64
FAR_OVER = 1e6  # Stands for the share used of a room of zero.
BUYER, SELLER = 0, 1
Rooms: TypeAlias = tuple[DealRoom, DealRoom]


class Meetings(NamedTuple):
    rows: Records
    members: Indices
    band_of: Indices  # By bilateral market and outcome.
    # Working memory for the pair in hand, as long as there are outcomes.
    log_prices: Matrix  # By side.
    prices: Matrix
    exempt_position: Matrix
    exempt_loss: Matrix
    claim: Vector
    after: Vector
    payoff: Vector


class Pair(NamedTuple):
    buyer: int
    seller: int
    market: int
    bands: int


@operation
def meet(
    meetings: Any, traders: Traders, exchange: Exchange, index: int, time: float, draw: np.uint64
) -> None:
    """Hold one meeting of the kind numbered `index`. It may book one deal."""
    raise NotImplementedError


@implements(meet, type(None))
def _no_meetings(
    meetings: None, traders: Traders, exchange: Exchange, index: int, time: float, draw: np.uint64
) -> None:
    """A run without meetings compiles none of their code."""


@implements(meet, Meetings)
def _meet_at_random(
    meetings: Meetings, traders: Traders, exchange: Exchange, index: int, time: float, draw: Any
) -> None:
    market = meetings.rows[index]
    one = int(uniform_at(draw, 0) * market.count)
    other = int(uniform_at(draw, 1) * (market.count - 1))
    other += other >= one
    buyer, seller = meetings.members[market.first + one], meetings.members[market.first + other]
    if _is_present(traders, exchange, buyer, time) and _is_present(traders, exchange, seller, time):
        _strike(meetings, traders, exchange, Pair(buyer, seller, index, market.bands), time)


@kernel
def _is_present(traders: Traders, exchange: Exchange, account: int, time: float) -> bool:
    group = traders.groups[exchange.ledger.accounts[account].group]
    present: bool = group.enters <= time <= group.leaves
    return present


@kernel
def _strike(
    meetings: Meetings, traders: Traders, exchange: Exchange, pair: Pair, time: float
) -> None:
    """Book the efficient claim, or the largest part of it for which both have room."""
    for side in range(2):
        _read_prices(meetings, traders, exchange, pair, side)
    members, claim = traders.members, front(meetings.claim, pair)
    joint = 1 / (1 / members[pair.buyer].tolerance + 1 / members[pair.seller].tolerance)
    for j in range(pair.bands):
        claim[j] = joint * (meetings.log_prices[BUYER, j] - meetings.log_prices[SELLER, j])
    part, rooms = (
        1.0,
        (
            deal_room(exchange, pair.buyer, _leeway(meetings, BUYER)),
            deal_room(exchange, pair.seller, _leeway(meetings, SELLER)),
        ),
    )
    for side in range(2):
        part = _within_position(meetings, exchange, pair, side, part, rooms[side])
    smallest = SMALLEST_CLAIM * joint / spread(claim)
    if part > smallest:
        part = _within_collateral(meetings, traders, exchange, pair, part, rooms)
    if part > smallest:
        source = meetings.rows[pair.market].source
        book_deal(exchange, time, pair.buyer, pair.seller, source, meetings.payoff)


@kernel
def _leeway(meetings: Meetings, side: int) -> Leeway:
    return Leeway(meetings.exempt_position[side], meetings.exempt_loss[side])


@kernel
def _read_prices(
    meetings: Meetings, traders: Traders, exchange: Exchange, pair: Pair, side: int
) -> None:
    account, scratch = pair.seller if side else pair.buyer, traders.scratch
    believe(
        traders, exchange, account, exchange.ledger.accounts[account].group, scratch.log_marginal
    )
    marginal_prices(traders, exchange, account, scratch.log_marginal)
    log_prices = front(meetings.log_prices[side], pair)
    sum_into_bands(scratch.log_marginal, meetings.band_of[pair.market], log_prices, scratch.spare)
    normalise(log_prices, front(meetings.prices[side], pair))


@kernel
def _within_position(
    meetings: Meetings, exchange: Exchange, pair: Pair, side: int, part: float, room: DealRoom
) -> float:
    """The largest part of the claim, up to `part`, that this side's position limits allow."""
    account, sign = (pair.seller, -1.0) if side else (pair.buyer, 1.0)
    dealt, exempt = exchange.ledger.deals[account], meetings.exempt_position[side]
    band_of, claim = meetings.band_of[pair.market], meetings.claim
    if min(room.position_limit, room.own_limit) == math.inf:
        return part
    for _ in range(MOST_STEPS):
        top, bottom, most, least, limit = 0, 0, -math.inf, math.inf, 0.0
        for k in range(len(dealt)):
            after = dealt[k] + sign * part * claim[band_of[k]]
            cap = min(room.position_limit + exempt[k], room.own_limit)
            if after - cap > most - limit:
                top, most, limit = k, after, cap
            if after < least:
                bottom, least = k, after
        if most - least - limit <= ROUNDING * (abs(most) + abs(least)):
            return part
        # The two outcomes that break the limit most meet it exactly at this smaller part.
        growth = sign * (claim[band_of[top]] - claim[band_of[bottom]])
        part = max(0.0, (limit - dealt[top] + dealt[bottom]) / growth) if growth > 0 else 0.0
    return 0.0


@kernel
def _within_collateral(
    meetings: Meetings, traders: Traders, exchange: Exchange, pair: Pair, part: float, rooms: Rooms
) -> float:
    """Draft the largest part of the claim, up to `part`, that both can secure, and return it.

    Each worst loss grows almost in proportion to the part, so false position is quick.
    """
    for room in rooms:
        if min(room.cash, room.loss_limit) <= 0:
            return 0.0
    fits, spare, excess = 0.0, 1.0, _draft(meetings, traders, exchange, pair, part, rooms) - 1
    if excess <= 0:
        return part
    for _ in range(MOST_STEPS):
        trial = fits + (part - fits) * spare / (spare + excess)
        over = _draft(meetings, traders, exchange, pair, trial, rooms) - 1
        if abs(over) <= ROUNDING:
            return trial
        # Shrinking the other end's weight keeps it from standing still.
        if over > 0:
            part, excess, spare = trial, over, spare * max(1 - over / excess, 0.5)
        else:
            fits, spare, excess = trial, -over, excess * max(1 + over / spare, 0.5)
    _draft(meetings, traders, exchange, pair, fits, rooms)
    return fits


@kernel
def _draft(
    meetings: Meetings, traders: Traders, exchange: Exchange, pair: Pair, part: float, rooms: Rooms
) -> float:
    """Write the payoff of this `part` of the claim, less its fee.

    Returns the share of its room for collateral that the harder-pressed side would use.
    """
    fee, received = 0.0, front(traders.scratch.by_band, pair)
    for side in range(2):
        account, sign = (pair.seller, -1.0) if side else (pair.buyer, 1.0)
        for j in range(pair.bands):
            received[j] = sign * part * meetings.claim[j]
        tolerance = traders.members[account].tolerance
        worth = certainty_equivalent(
            meetings.log_prices[side], meetings.prices[side], received, tolerance
        )
        fee += sign * worth / 2
    payoff = meetings.payoff
    for k in range(len(payoff)):
        payoff[k] = part * meetings.claim[meetings.band_of[pair.market, k]] - fee
    used = -math.inf
    for side in range(2):
        account, sign = (pair.seller, -1.0) if side else (pair.buyer, 1.0)
        room, locks = rooms[side], highest(payoff) if side else -lowest(payoff)
        if room.loss_limit < math.inf:
            for k in range(len(payoff)):
                meetings.after[k] = exchange.ledger.deals[account, k] + sign * payoff[k]
            room = room_given(room, _leeway(meetings, side), meetings.after)
        most = min(room.cash, room.loss_limit)
        used = max(used, locks / most if most > 0 else FAR_OVER)
    return used
