"""Which fees each row of the tape must bear. At a maker that is always both."""

import numpy as np

from msrlab.audit.evidence import Evidence
from msrlab.exchange.arrays import Indices, Matrix
from msrlab.exchange.venues.registry import VENUES

NO_FEE, SIZE_FEE, BOTH_FEES = 0, 1, 2


def fees_owed(evidence: Evidence) -> Indices:
    """At a book the resting side pays none, and an order's last fill bears the fixed fee."""
    trades = evidence.tape.trades
    owed = np.full(len(trades.time), BOTH_FEES, np.int8)
    for market, listing in enumerate(evidence.plan.listings):
        if not VENUES[listing.kind].has_maker:
            rows = np.flatnonzero(trades.market == market)
            takers = rows[1::2]
            goes_on = (np.diff(trades.account[takers]) == 0) & (np.diff(trades.time[takers]) == 0)
            owed[rows[::2]] = NO_FEE
            # Two orders at one instant cannot be told from one, so here either is allowed.
            owed[takers[:-1][goes_on]] = SIZE_FEE
    return owed


def price_moves(evidence: Evidence) -> Matrix:
    """By trade: b times all that the falling prices lose. Each moves by a factor exp(payoff/b).

    A second column says how far the rounding of earlier trades may have carried that.
    """
    plan, trades = evidence.plan, evidence.tape.trades
    moves = np.zeros((len(trades.time) if "price_fee" in plan.scenario.rules.ever_on() else 0, 2))
    for market, listing in enumerate(plan.listings if len(moves) else ()):
        if listing.kind == "lmsr":
            rows, b = np.flatnonzero(trades.market == market), listing.liquidity
            growth = (trades.shares[rows, : len(listing.bands)] - trades.cost[rows, None]) / b
            logs = np.vstack([np.log(listing.opening), growth]).cumsum(axis=0)[:-1]
            before = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
            moves[rows, 1] = 1e-13 * b * np.abs(growth).max(axis=1).cumsum()
            moves[rows, 0] = -b * (before * np.expm1(np.minimum(growth, 0))).sum(axis=1)
    return moves
