"""Reading the ledger: what an account has free, and its wealth by outcome."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import bands, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import CALLED_OFF, Exchange, Ledger


@kernel
def free_cash(exchange: Exchange, account: int) -> float:
    """Cash less the worst loss of each market, resting orders included, and each deal.

    There is no cross-margining. A market that has settled counts at its profit or loss.
    """
    holder = exchange.ledger.accounts[account]
    free: float = holder.cash - holder.locked
    if not math.isinf(free):
        for market in range(len(exchange.markets.rows)):
            row, spent = exchange.markets.rows[market], exchange.ledger.spent[account, market]
            if not rarely(row.settled > 0):
                free -= max(0.0, spent)
            elif row.winner != CALLED_OFF:
                profit = exchange.ledger.shares[account, row.first + row.winner] - spent
                free += profit - profit_fee_rate(exchange, account, market) * max(0.0, profit)
    return free


@kernel
def add_exposure(exchange: Exchange, account: int, weight: float, out: Vector) -> None:
    """out += weight x what the account gains or loses outside the exchange, by outcome."""
    holder = exchange.ledger.accounts[account]
    scale = weight * holder.exposure_scale
    for k in range(len(out)):
        out[k] += scale * exchange.ledger.exposure[holder.group, k]
    if rarely(len(exchange.ledger.own_exposure) > 0):
        for k in range(len(out)):
            out[k] += scale * exchange.ledger.own_exposure[account, k]


@kernel
def unscaled_exposure(ledger: Ledger, account: int, outcome: int) -> float:
    shared: float = ledger.exposure[ledger.accounts[account].group, outcome]
    return shared + ledger.own_exposure[account, outcome] if len(ledger.own_exposure) else shared


@kernel
def profit_fee_rate(exchange: Exchange, account: int, market: int) -> float:
    row = exchange.markets.rows[market].terms_at + exchange.ledger.accounts[account].group
    rate: float = exchange.rulebook.terms[row].profit_fee
    return rate


@kernel
def add_payoff(exchange: Exchange, account: int, weight: float, out: Vector) -> None:
    """out += weight x the account's net payoff from trades, deals and fees, by outcome."""
    ledger, markets = exchange.ledger, exchange.markets
    for market in range(len(markets.rows)):
        first, spent = markets.rows[market].first, ledger.spent[account, market]
        rate = profit_fee_rate(exchange, account, market)
        if rarely(rate > 0):
            for k in range(len(out)):
                band = markets.band_of[market, k]
                if band != CALLED_OFF:
                    out[k] -= weight * rate * max(0.0, ledger.shares[account, first + band] - spent)
        if markets.direct:
            held = bands(ledger.shares[account], (market * len(out), len(out)))
            for k in range(len(out)):
                out[k] += weight * (held[k] - spent)
        else:
            for k in range(len(out)):
                band = markets.band_of[market, k]
                if band != CALLED_OFF:
                    out[k] += weight * (ledger.shares[account, first + band] - spent)
    if len(ledger.deals):
        for k in range(len(out)):
            out[k] += weight * ledger.deals[account, k]
