"""Surveillance sees the tape and nothing else, so it can flag honest accounts too."""

from typing import NamedTuple

import numpy as np

from msrlab.exchange.operator import Operator
from msrlab.exchange.tape.quotes import quote_path


class Watch(NamedTuple):
    window: float
    move: float
    fine: float


def investigate(operator: Operator, time: float, market: int, watch: Watch) -> None:
    """Fine each account whose own trades in the window raised some price by more than `move`."""
    trades = operator.tape.trades
    path = quote_path(trades, market, operator.listings[market])
    first = int(np.searchsorted(path.time[1:], time - watch.window))
    steps = np.diff(np.exp(path.log_quote[first:]), axis=0)
    accounts, whose = np.unique(trades.account[path.rows[first:]], return_inverse=True)
    moves = np.max([np.bincount(whose, step, len(accounts)) for step in steps.T], axis=0)
    flagged = moves > watch.move
    if flagged.any():
        operator.exchange.ledger.accounts["fines"][accounts[flagged]] += watch.fine
        operator.journal.append(
            "flags",
            time=time,
            market=market,
            account=accounts[flagged],
            move=moves[flagged],
            fine=watch.fine,
        )
