"""Every account's holdings, rebuilt entry by entry, with the rules checked at each step."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msrlab.audit.evidence import TOLERANCE, Evidence
from msrlab.audit.exemption import (
    NO_MARKET,
    Holdings,
    counted_deals,
    counted_loss,
    counted_position,
    counted_shares,
)
from msrlab.audit.fees import BOTH_FEES, NO_FEE, SIZE_FEE, fees_owed, price_moves
from msrlab.audit.rulings import ruled_changes
from msrlab.audit.settling import early_settlements
from msrlab.exchange.arrays import Flags, Indices, Matrix, Records, Vector
from msrlab.exchange.compiled.intrinsics import prefetch
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.tape.columns import Deals, Trades

BREACHES = (
    "leaves complete sets unnetted, or sells shares that it does not hold",
    "breaks the position limit",
    "breaks the loss limit",
    "locks more than its cash",
    "is larger than the largest order",
    "pays the wrong fee",
    "breaks the agent's own limit",
)
NETTING, POSITION, LOSS, CASH, SIZE, FEE, OWN = range(len(BREACHES))
DEAL_BREACHES = (
    "locks more than a party's cash",
    "breaks a party's position limit",
    "breaks a party's loss limit",
    "breaks a party's own limit",
)
DEAL_CASH, DEAL_POSITION, DEAL_LOSS, DEAL_OWN = range(
    len(BREACHES), len(BREACHES) + len(DEAL_BREACHES)
)
NONE = -1


class Books(NamedTuple):
    shares: Matrix  # By account, and by band of each market in turn.
    paid: Matrix  # By account and market.
    claims: Matrix  # From deals, by account and outcome.
    collateral: Vector
    turnover: Vector  # By account: the scale of the rounding in its balances.
    profit_fee: Matrix  # By market and group: the rate at the end.
    exempted: Flags  # By account: whether it has passed a limit that only a hedge could excuse.
    position: Vector  # By trade: the larger of its account's positions before and after.
    breach: (
        Indices  # The first trade with each of BREACHES, then the first deal with each of its own.
    )


class Conditions(NamedTuple):
    """What the entries are checked against."""

    accounts: Records
    terms: Records
    exposure: Matrix  # By group, or by account where some have their own.
    row_of: Indices  # Each account's row of `exposure`.
    band_of: Indices
    starts: Indices  # Each market's first column, and then the number of columns.
    pledged: Matrix  # By deal and side: collateral beyond the worst loss.
    fees_owed: Indices  # By trade.
    settles: Vector  # By market: when its collateral and its winnings become free.
    winners: Indices
    price_moves: Matrix  # By trade, for the fee by price; empty without one.
    terms_at: Indices  # By market: the row of `terms` at which its groups' terms start.


def conditions(evidence: Evidence) -> Conditions:
    plan = evidence.plan
    starts = np.cumsum([0, *(len(listing.bands) for listing in plan.listings)])
    charter, count = plan.charter, plan.accounts
    row_of, exposure = evidence.accounts["group"], charter.exposure.copy()
    if len(charter.own_exposure):
        exposure = exposure[row_of] + charter.own_exposure
        row_of = np.arange(count)
    return Conditions(
        evidence.accounts,
        charter.terms.copy(),
        exposure,
        np.array(row_of),
        charter.band_of,
        starts,
        _pledged(evidence),
        fees_owed(evidence),
        *early_settlements(evidence),
        price_moves(evidence),
        np.array(charter.markets["terms_at"]),
    )


def periods(evidence: Evidence, given: Conditions) -> Iterator[float]:
    """The end of each stretch of time over which `given` holds. It is then brought up to date."""
    plan, groups = evidence.plan, max(1, len(evidence.plan.groups))
    own_rows = len(plan.charter.own_exposure)
    group_of_row = evidence.accounts["group"] if own_rows else np.arange(len(given.exposure))
    # The terms come from the scenario, so a rule change forged on the tape excuses nothing.
    changes, shocks = defaultdict(list), defaultdict(list)
    for change in (*plan.term_changes, *ruled_changes(evidence)):
        changes[change.time].append(change)
    for shock in evidence.tape.journal.rows("shocks"):
        shocks[shock["time"]].append(shock)
    for time in [*sorted(changes.keys() | shocks.keys()), math.inf]:
        yield float(time)
        for change in changes[time]:
            for first in range(0, len(given.terms), groups):
                given.terms[change.rule][first + change.groups] = change.value
        for shock in shocks[time]:
            given.exposure[group_of_row == shock["group"]] += shock["change"]


def rebuild(evidence: Evidence) -> Books:
    plan, (trades, deals, journal) = evidence.plan, evidence.tape
    given, count = conditions(evidence), plan.accounts
    books = Books(
        np.zeros((count, given.starts[-1])),
        np.zeros((count, len(plan.listings))),
        np.zeros((count if len(deals.time) else 0, len(plan.outcomes))),
        np.zeros(count),
        np.zeros(count),
        np.zeros((len(plan.listings), len(plan.groups))),
        np.zeros(count, bool),
        np.zeros(len(trades.time)),
        np.full(len(BREACHES) + len(DEAL_BREACHES), NONE),
    )
    trade = deal = 0
    for end in periods(evidence, given):
        trade, deal = _enter(books, given, trades, deals, trade, deal, end)
    for rates, first in zip(books.profit_fee, given.terms_at, strict=True):
        rates[:] = given.terms["profit_fee"][first : first + len(rates)]
    for restated in journal.rows("restatements") if len(deals.time) else ():
        books.claims[restated["buyer"]] += restated["change"]
        books.claims[restated["seller"]] -= restated["change"]
    return books


def _pledged(evidence: Evidence) -> Matrix:
    deals = evidence.tape.deals
    pledged = np.zeros((len(deals.time), 2))
    for pledge in evidence.tape.journal.rows("pledges"):
        for row in np.flatnonzero(deals.source == pledge["source"])[:1]:
            pledged[row, int(pledge["account"] == deals.seller[row])] += pledge["amount"]
    return pledged


def breaches(evidence: Evidence, books: Books) -> list[str]:
    trades, deals = books.breach[: len(BREACHES)].tolist(), books.breach[len(BREACHES) :].tolist()
    found = [f"{evidence.trade(r)} {BREACHES[kind]}" for kind, r in enumerate(trades) if r != NONE]
    return found + [f"deal {r + 1:,} {DEAL_BREACHES[k]}" for k, r in enumerate(deals) if r != NONE]


@entry
def _enter(
    books: Books,
    given: Conditions,
    trades: Trades,
    deals: Deals,
    trade: int,
    deal: int,
    before: float,
) -> tuple[int, int]:
    """Enter all that comes `before` a time. At a tie deals go first, as they do in a run."""
    while True:
        trade_time = trades.time[trade] if trade < len(trades.time) else math.inf
        deal_time = deals.time[deal] if deal < len(deals.time) else math.inf
        if trade_time < deal_time and trade_time < before:
            soon = trades.account[min(trade + 8, len(trades.time) - 1)]
            prefetch(books.shares, soon, 0)
            prefetch(given.accounts, soon, 0)
            _enter_trade(books, given, trades, trade)
            trade += 1
        elif deal_time < before:
            _enter_deal(books, given, deals, deal, deals.buyer[deal], 1.0)
            _enter_deal(books, given, deals, deal, deals.seller[deal], -1.0)
            deal += 1
        else:
            return trade, deal


@kernel
def _require(books: Books, kind: int, row: int, holds: bool) -> None:
    if not holds and books.breach[kind] == NONE:
        books.breach[kind] = row


@kernel
def _enter_trade(books: Books, given: Conditions, trades: Trades, row: int) -> None:
    account, market = trades.account[row], trades.market[row]
    terms = given.terms[given.terms_at[market] + given.accounts[account].group]
    start = given.starts[market]
    limit, loss_limit = terms.position_limit, terms.loss_limit
    own_limit, own_excess = given.accounts[account].own_limit, 0.0
    if terms.count_deals and len(books.claims):
        dealt = _range_of(books.claims[account])
        limit, own_limit = limit - dealt, own_limit - dealt
        loss_limit -= books.collateral[account]
    lost_before = 0.0
    if terms.hedge_exemption and loss_limit < math.inf:
        lost_before = counted_loss(_holdings(books, given, account), market)
    bought, sold, least, most, excess = -math.inf, math.inf, math.inf, 0.0, 0.0
    for band in range(given.starts[market + 1] - start):
        change, old = trades.shares[row, band], books.shares[account, start + band]
        books.shares[account, start + band] = new = old + change
        bought, sold = max(bought, change), min(sold, change)
        least, most = min(least, new), max(most, old, new)
        own_excess = max(own_excess, min(change, new - own_limit))
        if change > 0 and new > limit:
            exempt = terms.hedge_exemption * _sure_loss(given, account, market, band)
            excess = max(excess, min(change, new - max(limit, 0.0) - exempt))
    size, payment = bought - sold, trades.cost[row] + trades.fee[row]
    books.paid[account, market] += payment
    books.turnover[account] += size + abs(payment)
    books.position[row] = most
    slack = TOLERANCE * (most + abs(books.paid[account, market])) + 1e-13 * books.turnover[account]
    within_loss = min(payment, books.paid[account, market] - max(loss_limit, 0.0)) <= slack
    if terms.hedge_exemption and (books.exempted[account] or excess > slack or not within_loss):
        books.exempted[account], holdings = True, _holdings(books, given, account)
        within_loss = counted_loss(holdings, market) <= max(lost_before, terms.loss_limit) + slack
        within_loss |= max(bought, payment) <= slack  # It only sells what it holds.
        excess = 0.0
        for band in range(given.starts[market + 1] - start):
            beyond = counted_position(holdings, market, band) - terms.position_limit
            excess = max(excess, min(trades.shares[row, band], beyond))
    owed = given.fees_owed[row]
    fee_due = 0.0 if owed == NO_FEE else terms.size_fee * size
    if owed == BOTH_FEES or (owed == SIZE_FEE and trades.fee[row] > fee_due + terms.fee / 2):
        fee_due += terms.fee
    fee_slack = terms.size_fee * slack
    if terms.price_fee > 0:
        fee_due += terms.price_fee * given.price_moves[row, 0]
        fee_slack += terms.price_fee * (slack + given.price_moves[row, 1])
    _require(books, NETTING, row, abs(least) <= slack)
    _require(books, POSITION, row, excess <= slack)
    _require(books, OWN, row, own_excess <= slack)
    _require(books, LOSS, row, within_loss)
    _require(books, CASH, row, _has_cash(books, given, account, trades.time[row]))
    _require(books, SIZE, row, size <= terms.max_order + slack)
    _require(
        books,
        FEE,
        row,
        abs(trades.fee[row] - fee_due) <= TOLERANCE * fee_due + fee_slack,
    )


@kernel
def _holdings(books: Books, given: Conditions, account: int) -> Holdings:
    holder = given.accounts[account]
    terms = given.terms[holder.group]
    counted = terms.count_deals and len(books.claims) > 0
    return Holdings(
        terms.hedge_exemption * holder.exposure_scale,
        given.exposure[given.row_of[account]],
        books.shares[account],
        books.paid[account],
        books.claims[account] if counted else given.exposure[given.row_of[account]],
        1.0 if counted else 0.0,
        books.collateral[account] if counted else 0.0,
        given.band_of,
        given.starts,
    )


@kernel
def _range_of(payoff: Vector) -> float:
    top = bottom = float(payoff[0])
    for outcome in range(len(payoff)):
        top, bottom = max(top, payoff[outcome]), min(bottom, payoff[outcome])
    return top - bottom


@kernel
def _sure_loss(given: Conditions, account: int, market: int, band: int) -> float:
    """How far the account's best outcome in this band falls short of its best of all."""
    holder, best, best_here = given.accounts[account], -math.inf, -math.inf
    for outcome in range(
        given.exposure.shape[1] if given.terms[holder.group].hedge_exemption else 0
    ):
        worth = holder.exposure_scale * given.exposure[given.row_of[account], outcome]
        best = max(best, worth)
        if given.band_of[market, outcome] == band:
            best_here = max(best_here, worth)
    return best - best_here if best > best_here else 0.0


@kernel
def _enter_deal(
    books: Books, given: Conditions, deals: Deals, row: int, account: int, side: float
) -> None:
    worst, before = 0.0, _range_of(books.claims[account])
    terms = given.terms[given.accounts[account].group]
    hedges = terms.count_deals and terms.hedge_exemption > 0
    counted_before = counted_deals(_holdings(books, given, account)) if hedges else 0.0
    for outcome in range(deals.payoff.shape[1]):
        books.claims[account, outcome] += side * deals.payoff[row, outcome]
        books.turnover[account] += abs(deals.payoff[row, outcome])
        worst = max(worst, -side * deals.payoff[row, outcome])
    locks = worst + given.pledged[row, int(side < 0)]
    books.collateral[account] += locks
    _require(books, DEAL_CASH, row, _has_cash(books, given, account, deals.time[row]))
    if terms.count_deals:
        dealt, held, lost = _range_of(books.claims[account]), 0.0, 0.0
        for column in range(books.shares.shape[1]):
            held = max(held, books.shares[account, column])
        for market in range(books.paid.shape[1]):
            lost = max(lost, books.paid[account, market])
        lost += books.collateral[account]
        slack = TOLERANCE * (dealt + held + lost) + 1e-12 * books.turnover[account]
        excess = min(dealt - before, dealt + held - terms.position_limit)
        overdrawn = min(locks, lost - terms.loss_limit)
        if hedges and (books.exempted[account] or max(excess, overdrawn) > slack):
            books.exempted[account], holdings = True, _holdings(books, given, account)
            excess = counted_deals(holdings) - max(
                counted_before, terms.position_limit - counted_shares(holdings)
            )
            for market in range(NO_MARKET, books.paid.shape[1]):
                lost = max(lost if market > NO_MARKET else 0.0, counted_loss(holdings, market))
            overdrawn = min(locks, lost - terms.loss_limit)
        own_excess = min(dealt - before, dealt + held - given.accounts[account].own_limit)
        _require(books, DEAL_POSITION, row, excess <= slack)
        _require(books, DEAL_LOSS, row, overdrawn <= slack)
        _require(books, DEAL_OWN, row, own_excess <= slack)


@kernel
def _has_cash(books: Books, given: Conditions, account: int, time: float) -> bool:
    cash, locked = given.accounts[account].cash, books.collateral[account]
    for market in range(books.paid.shape[1]):
        if time <= given.settles[market]:
            locked += max(books.paid[account, market], 0.0)
        elif given.winners[market] >= 0:
            won = books.shares[account, given.starts[market] + given.winners[market]]
            profit = won - books.paid[account, market]
            rate = given.terms[given.terms_at[market] + given.accounts[account].group].profit_fee
            locked -= min(profit, (1 - rate) * profit)
    enough: bool = locked <= cash * (1 + TOLERANCE) + 1e-12 * books.turnover[account]
    return enough
