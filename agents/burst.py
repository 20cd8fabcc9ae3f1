"""Serving the crowd: every arrival between two SimPy events, in one compiled call."""

import math
from typing import Any, TypeAlias

import numpy as np

from msrlab.agents.arrivals import Queue
from msrlab.agents.crowd.arrival import arrive
from msrlab.agents.crowd.meetings import meet
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import CACHE_LINE
from msrlab.exchange.intrinsics import assume, prefetch
from msrlab.exchange.kernel import entry, implements, kernel, operation
from msrlab.exchange.state import Exchange
from msrlab.exchange.tape.columns import free_rows
from msrlab.exchange.venues.lmsr.pricing import Lmsr
from msrlab.exchange.venues.mixed import Mixed

# In a large crowd, waiting for an account's rows to load would take longer than its trade.
LOOK_AHEAD = 8
ANY_WIDTH = 0

Job: TypeAlias = tuple[Queue, float, int]  # The last three arguments of `burst`.


@entry
def burst(
    traders: Traders, exchange: Exchange, meetings: Any, queue: Queue, until: float, rows: int
) -> float:
    """Serve the waiting arrivals before `until`, while the tape has `rows` free for each.

    Returns the time of the first one left waiting, or NaN if the queue ran out.
    """
    return _serve_at(exchange.venue, traders, exchange, meetings, (queue, until, rows))


@operation
def _serve_at(venue: Any, traders: Traders, exchange: Exchange, meetings: Any, job: Job) -> float:
    raise NotImplementedError


@implements(_serve_at, Lmsr)
def _unrolled(venue: Any, traders: Traders, exchange: Exchange, meetings: Any, job: Job) -> float:
    # The same code three times over: told a small width, the compiler unrolls every loop.
    if _is_plain(exchange, np.int64(2)):
        return _serve(traders, exchange, meetings, job, np.int64(2))
    if _is_plain(exchange, np.int64(3)):
        return _serve(traders, exchange, meetings, job, np.int64(3))
    return _serve(traders, exchange, meetings, job, np.int64(ANY_WIDTH))


@implements(_serve_at, Mixed)
def _once(venue: Any, traders: Traders, exchange: Exchange, meetings: Any, job: Job) -> float:
    return _serve(traders, exchange, meetings, job, np.int64(ANY_WIDTH))


@kernel
def _is_plain(exchange: Exchange, width: Any) -> bool:
    """Whether there is just one market, on `width` outcomes in their order."""
    band_of = exchange.markets.band_of
    if band_of.shape[0] != 1 or band_of.shape[1] != width:
        return False
    in_order = True
    for k in range(width):
        in_order &= band_of[0, k] == k
    return in_order


@kernel
def _assume_plain(traders: Traders, exchange: Exchange, width: int) -> None:
    """What follows from `_is_plain`, so that rows are found by constant strides."""
    ledger, markets = exchange.ledger, exchange.markets
    assume(len(markets.rows) == 1)
    assume(ledger.spent.shape[1] == 1)
    assume(traders.visits.shape[1] == 1)
    assume(traders.log_belief.shape[1] == width)
    assume(traders.news.shape[1] == width)
    assume(ledger.shares.shape[1] == width)
    assume(ledger.exposure.shape[1] == width)
    assume(exchange.trades.shares.shape[1] == width)
    assume(len(traders.mind.log_marginal) == width)
    assume(markets.rows[0].first == 0)
    for k in range(width):
        assume(markets.band_of[0, k] == k)


@kernel
def _serve(traders: Traders, exchange: Exchange, meetings: Any, job: Job, width: Any) -> float:
    queue, until, rows = job
    if width:
        _assume_plain(traders, exchange, width)
    last = queue.span[1] - 1
    assume(queue.span[0] >= 0)
    for index in range(queue.span[0], last + 1):
        assume(index >= 0)
        time, account, luck = queue.time[index], queue.account[index], queue.luck[index]
        no_room = free_rows(exchange.trades) < rows or (
            account < 0 and not free_rows(exchange.deals)
        )
        if time >= until or no_room:
            queue.span[0] = index
            return float(time)
        _load_ahead(traders, exchange, queue.account[min(index + LOOK_AHEAD, last)], width)
        if account < 0:
            meet(meetings, traders, exchange, -1 - account, time, luck)
        else:
            arrive(traders, exchange, time, account, luck, width)
    queue.span[0] = last + 1
    return math.nan


@kernel
def _load_ahead(traders: Traders, exchange: Exchange, account: int, width: int) -> None:
    prefetch(traders.members, account, 0)
    prefetch(traders.members, account + 1, -1)
    prefetch(exchange.ledger.accounts, account, 0)
    prefetch(exchange.ledger.accounts, account + 1, -1)
    prefetch(exchange.ledger.spent, account, 0)
    for offset in range(0, 8 * min(width or len(traders.mind.spare), 64), CACHE_LINE):
        prefetch(traders.log_belief, account, offset)
        prefetch(exchange.ledger.shares, account, offset)
    prefetch(traders.log_belief, account + 1, -1)
    prefetch(exchange.ledger.shares, account + 1, -1)
