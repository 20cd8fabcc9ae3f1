"""Paying out once the result is known."""

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.exchange.operator import Operator

DEALS = -1  # In the `market` column of a payment that settles an account's deals.


def settle(operator: Operator, time: float, recorded: int, happened: int) -> None:
    """Pay on the `recorded` outcome. It differs from what `happened` only in a falsified record."""
    operator.journal.append("result", time=time, outcome=recorded, happened=happened)
    ledger, band_of = operator.exchange.ledger, operator.exchange.markets.band_of
    for market, columns in enumerate(operator.columns):
        _pay(operator, time, market, ledger.shares[:, columns.start + band_of[market, recorded]])
    if len(ledger.deals):
        _pay(operator, time, DEALS, ledger.deals[:, recorded])


def _pay(operator: Operator, time: float, market: int, due: Vector) -> None:
    paid = np.flatnonzero(due != 0)
    if len(paid):
        operator.journal.append(
            "payments", time=time, market=market, account=paid, amount=due[paid]
        )
