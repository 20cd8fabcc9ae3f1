"""Paying out once the result is known."""

from collections.abc import Container

import numpy as np

from msrlab.exchange.arrays import Flags, Vector
from msrlab.exchange.operator import Operator
from msrlab.exchange.state import CALLED_OFF

DEALS = -1  # In the `market` column of a payment that settles an account's deals.


def settle(operator: Operator, time: float, recorded: int, happened: int) -> None:
    """Pay on the `recorded` outcome. It differs from what `happened` only in a falsified record."""
    operator.journal.append("result", time=time, outcome=recorded, happened=happened)
    ledger, band_of = operator.exchange.ledger, operator.exchange.markets.band_of
    for market, settled in enumerate(operator.exchange.markets.rows["settled"].tolist()):
        if not settled:
            _pay_market(operator, time, market, band_of[market, recorded])
    if len(ledger.deals):
        _pay(operator, time, DEALS, ledger.deals[:, recorded])


def settle_early(
    operator: Operator, time: float, resolved: Container[str], possible: Flags
) -> None:
    """Pay out in each market whose payoff the questions `resolved` so far leave in no doubt."""
    for market in mark_resolved(operator, resolved, possible):
        _pay_market(operator, time, market, operator.exchange.markets.rows["winner"][market])


def mark_resolved(operator: Operator, resolved: Container[str], possible: Flags) -> list[int]:
    """Returns the markets that are now settled, and were not before."""
    settled, rows = [], operator.exchange.markets.rows
    for market, (row, listing) in enumerate(zip(rows, operator.listings, strict=True)):
        bands = listing.band_of[possible]
        if not row["settled"] and bands.min() == bands.max():
            row["settled"], row["winner"], row["closes"] = 1, bands[0], -np.inf
            settled.append(market)
        row["overtaken"] = row["settled"] or any(name in resolved for name in listing.on)
    return settled


def _pay_market(operator: Operator, time: float, market: int, band: int) -> None:
    ledger, column = operator.exchange.ledger, operator.columns[market].start + band
    due = ledger.spent[:, market]
    if band != CALLED_OFF:
        due = ledger.shares[:, column] - profit_fees_due(operator, market, band)
    _pay(operator, time, market, due)


def profit_fees_due(operator: Operator, market: int, band: int) -> Vector:
    """By account, should `band` win."""
    ledger, column = operator.exchange.ledger, operator.columns[market].start + band
    rates: Vector = operator.terms(market)["profit_fee"][ledger.accounts["group"]]
    return rates * np.maximum(ledger.shares[:, column] - ledger.spent[:, market], 0.0)


def _pay(operator: Operator, time: float, market: int, due: Vector) -> None:
    paid = np.flatnonzero(due != 0)
    if len(paid):
        operator.journal.append(
            "payments", time=time, market=market, account=paid, amount=due[paid]
        )
