"""Serving the crowd: every arrival between two SimPy events, in one compiled call."""

import math
from typing import Any

from msrlab.agents.crowd.arrivals import Queue
from msrlab.agents.crowd.meetings import meet
from msrlab.agents.crowd.visit import arrive
from msrlab.agents.traders import Traders
from msrlab.agents.unrolling import unrolled
from msrlab.exchange.arrays import CACHE_LINE
from msrlab.exchange.compiled.intrinsics import assume, prefetch
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.state import Exchange
from msrlab.exchange.tape.columns import free_rows
from msrlab.exchange.venues.seam import load_account

# In a large crowd, waiting for an account's rows to load would take longer than its trade.
LOOK_AHEAD = 8


@entry
@unrolled
def burst(
    traders: Traders, exchange: Exchange, meetings: Any, queue: Queue, until: float, rows: int
) -> float:
    """Serve the waiting arrivals before `until`, while the tape has `rows` free for each.

    Returns the time of the first one left waiting, or NaN if the queue ran out.
    """
    last = queue.span[1] - 1
    assume(exchange.trades.shares.shape[1] == len(exchange.scratch.order))
    for index in range(queue.span[0], last + 1):
        assume(index >= 0)
        time, account, draw = queue.time[index], queue.account[index], queue.draw[index]
        no_room = free_rows(exchange.trades) < rows or (
            account < 0 and not free_rows(exchange.deals)
        )
        if time >= until or no_room:
            queue.span[0] = index
            return float(time)
        _load_ahead(traders, exchange, queue.account[min(index + LOOK_AHEAD, last)])
        if account < 0:
            meet(meetings, traders, exchange, -1 - account, time, draw)
        else:
            arrive(traders, exchange, time, account, draw)
    queue.span[0] = last + 1
    return math.nan


@kernel
def _load_ahead(traders: Traders, exchange: Exchange, account: int) -> None:
    prefetch(traders.members, account, 0)
    prefetch(traders.members, account + 1, -1)
    prefetch(exchange.ledger.accounts, account, 0)
    prefetch(exchange.ledger.accounts, account + 1, -1)
    prefetch(exchange.ledger.spent, account, 0)
    for offset in range(0, 8 * min(len(traders.scratch.spare), 64), CACHE_LINE):
        prefetch(traders.log_belief, account, offset)
        prefetch(exchange.ledger.shares, account, offset)
    prefetch(traders.log_belief, account + 1, -1)
    prefetch(exchange.ledger.shares, account + 1, -1)
    load_account(exchange.venue, account)
