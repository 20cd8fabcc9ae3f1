"""The limits on money invested, on traders and on markets together.

Few runs have them, and those have their trades entered a second time.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from msrlab.audit.books import Conditions, conditions, periods
from msrlab.audit.evidence import TOLERANCE, Evidence
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.tape.columns import Trades

BREACHES = {
    "invested_limit": "breaks the invested limit",
    "combined_limit": "breaks the combined limit",
    "max_traders": "takes a place in a full market",
}
INVESTED, COMBINED, TRADERS = range(len(BREACHES))


class Tally(NamedTuple):
    shares: Matrix  # By account, and by band of each market in turn.
    costs: Matrix
    logs: Vector  # Of each band's price, plus a constant for each market.
    exempt: Vector  # By band, for the trade in hand.
    liquidity: Vector  # By market.
    places: Vector
    holders: Indices
    breach: Indices


def past_holding_limits(evidence: Evidence) -> Iterator[str]:
    plan, trades = evidence.plan, evidence.tape.trades
    if not plan.scenario.rules.ever_on() & BREACHES.keys():
        return
    given, listings = conditions(evidence), plan.listings
    tally = Tally(
        np.zeros((plan.accounts, given.starts[-1])),
        np.zeros((plan.accounts, given.starts[-1])),
        plan.charter.log_opening.copy(),
        np.zeros(given.starts[-1]),
        np.array([listing.liquidity for listing in listings], float),
        np.array([plan.scenario.rules.in_market(m.name).max_traders for m in listings], float),
        np.zeros(len(listings), np.int64),
        np.full(len(BREACHES), -1),
    )
    done = 0
    for end in periods(evidence, given):
        first, done = done, int(np.searchsorted(trades.time, end))
        _enter(tally, given, trades, first, done)
    rows: Sequence[int] = tally.breach.tolist()
    for row, words in zip(rows, BREACHES.values(), strict=True):
        if row >= 0:
            yield f"{evidence.trade(row)} {words}"


@entry
def _enter(tally: Tally, given: Conditions, trades: Trades, first: int, last: int) -> None:
    for row in range(first, last):
        account, market = trades.account[row], trades.market[row]
        start, end = given.starts[market], given.starts[market + 1]
        held, change = tally.shares[account, start:end], trades.shares[row, : end - start]
        costs, exempt = tally.costs[account, start:end], tally.exempt[start:end]
        terms = given.terms[given.terms_at[market] + given.accounts[account].group]
        for band in range(len(held)):
            exempt[band] = math.inf
        best = _best(given, account)
        for outcome in range(given.band_of.shape[1]):
            band = given.band_of[market, outcome]
            if band >= 0:
                exempt[band] = min(exempt[band], best - _insured(given, account, outcome))
        dust, before = 1e-9 * min(1.0, tally.liquidity[market]), _invested(held, costs, exempt)
        had, was_beyond = _most(held, exempt, 0.0), _most(held, exempt, 1.0)
        _trade(held, costs, change, tally.logs[start:end], tally.liquidity[market])
        has = _most(held, exempt, 0.0)
        slack = TOLERANCE * max(had, has)
        if _invested(held, costs, exempt) > max(before, terms.invested_limit) + slack:
            _note(tally, INVESTED, row)
        others = tally.holders[market] - (had > dust)
        enters = was_beyond <= dust and _most(held, exempt, 1.0) > 2 * dust + slack
        if enters and others >= tally.places[market]:
            _note(tally, TRADERS, row)
        tally.holders[market] = others + (has > dust)
        for outcome in range(given.band_of.shape[1] if terms.combined_limit < math.inf else 0):
            band = given.band_of[market, outcome]
            paid = _paid_together(tally, given, account, outcome, trades.time[row])
            beyond = paid - terms.combined_limit - (best - _insured(given, account, outcome))
            if band >= 0 and min(change[band], beyond) > slack + TOLERANCE * paid:
                _note(tally, COMBINED, row)


@kernel
def _note(tally: Tally, kind: int, row: int) -> None:
    if tally.breach[kind] < 0:
        tally.breach[kind] = row


@kernel
def _insured(given: Conditions, account: int, outcome: int) -> float:
    holder = given.accounts[account]
    share = given.terms[holder.group].hedge_exemption * holder.exposure_scale
    return float(share * given.exposure[given.row_of[account], outcome])


@kernel
def _best(given: Conditions, account: int) -> float:
    best = -math.inf
    for outcome in range(given.band_of.shape[1]):
        best = max(best, _insured(given, account, outcome))
    return best


@kernel
def _most(held: Vector, exempt: Vector, weight: float) -> float:
    most = 0.0
    for band in range(len(held)):
        most = max(most, held[band] - weight * exempt[band])
    return most


@kernel
def _invested(held: Vector, costs: Vector, exempt: Vector) -> float:
    total = 0.0
    for band in range(len(held)):
        if held[band] > exempt[band]:
            total += costs[band] / held[band] * (held[band] - exempt[band])
    return total


@kernel
def _trade(held: Vector, costs: Vector, change: Vector, logs: Vector, liquidity: float) -> None:
    """The sales, at average cost, and then the purchases, at Hanson's cost function."""
    for band in range(len(held)):
        if change[band] < 0:
            costs[band] *= max(0.0, 1 + change[band] / held[band]) if held[band] > 0 else 0.0
            logs[band] += change[band] / liquidity
    top = bought_top = -math.inf
    for band in range(len(held)):
        top = max(top, logs[band])
        bought_top = max(bought_top, logs[band] + max(change[band], 0.0) / liquidity)
    total = added = 0.0
    for band in range(len(held)):
        total += math.exp(logs[band] - top)
        added += _added(logs[band] - bought_top, change[band] / liquidity)
    lift = bought_top - top
    growth = math.log1p(added / total * math.exp(min(lift, 600.0)))
    if lift > 600:
        growth = lift + math.log(added / total)
    for band in range(len(held)):
        if change[band] > 0 and added > 0:
            part = _added(logs[band] - bought_top, change[band] / liquidity) / added
            costs[band] += liquidity * growth * part
        logs[band] += max(change[band], 0.0) / liquidity - bought_top
        held[band] += change[band]


@kernel
def _added(log_weight: float, rise: float) -> float:
    return -math.exp(log_weight + rise) * math.expm1(-rise) if rise > 0 else 0.0


@kernel
def _paid_together(
    tally: Tally, given: Conditions, account: int, outcome: int, time: float
) -> float:
    paid = 0.0
    for market in range(len(tally.places)):
        terms = given.terms[given.terms_at[market] + given.accounts[account].group]
        band = given.band_of[market, outcome]
        if terms.combined_limit < math.inf and band >= 0 and time < given.settles[market]:
            paid += tally.shares[account, given.starts[market] + band]
    return paid
