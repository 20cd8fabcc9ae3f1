"""One trade as a witness sees it, and which beliefs could have led to it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.operator import Operator
from msrlab.exchange.rules.room import FEE
from msrlab.exchange.state import CALLED_OFF
from msrlab.exchange.tape.columns import between
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing

EXACT = 1e-6  # Log prices this close are the same.
ROUNDING = 1e-12  # And so are prices this close.


class SeenTrade(NamedTuple):
    account: int
    market: int
    cut: bool
    shares: Vector
    wealth: Vector  # The account's, by outcome, just after the trade.
    log_quote_before: Vector
    log_quote: Vector


class Witness:
    """Follows the tape, at a cost in proportion to its new rows alone."""

    def __init__(self, operator: Operator) -> None:
        self._operator, self._summed = operator, 0
        # By market, the rows before `_summed` as if they were one trade: its shares and its cost.
        self._shares = [np.zeros((1, len(listing.bands))) for listing in operator.listings]
        self._cost = [np.zeros(1) for _ in operator.listings]

    def see(self, rows: Indices) -> Iterator[SeenTrade]:
        """These new rows, which must include every later trade of the same accounts."""
        operator, trades = self._operator, self._operator.exchange.trades
        accounts, markets = trades.account[rows], trades.market[rows]
        quotes = self._quotes_around(rows)
        bought = trades.shares[rows[:, None], operator.exchange.markets.band_of[markets]]
        refunds = (trades.cost[rows] + trades.fee[rows])[:, None]
        bought = np.where(operator.exchange.markets.band_of[markets] == CALLED_OFF, refunds, bought)
        wealth = operator.exposures(accounts) + operator.payoffs(accounts)
        wealth -= self._gained_later(trades.time[rows], accounts, bought)
        for row, account, market, after in zip(
            rows.tolist(), accounts.tolist(), markets.tolist(), wealth, strict=True
        ):
            place, path = quotes[market]
            step = place.searchsorted(row)
            shares = trades.shares[row, : path.shape[1]]
            cut = bool(int(trades.cut[row]) & ~FEE)  # A fee is known, and can be allowed for.
            yield SeenTrade(account, market, cut, shares, after, path[step], path[step + 1])

    def _gained_later(self, times: Vector, accounts: Indices, bought: Matrix) -> Matrix:
        """For each of these trades, what its account has since bought or dealt."""
        deals = between(self._operator.exchange.deals, times[0], np.inf)
        # At a tie a deal comes before a trade.
        order = np.concatenate((deals.time, deals.time, times)).argsort(kind="stable")
        holders = np.concatenate((deals.buyer, deals.seller, accounts))
        gained = np.concatenate((deals.payoff, -deals.payoff, bought))
        gained[order] = _later_sums(holders[order], gained[order])
        return gained[-len(times) :]

    def _quotes_around(self, rows: Indices) -> list[tuple[Indices, Matrix]]:
        """By market: its rows up to the last of `rows`, and its log quote before and after each."""
        trades, start = self._operator.exchange.trades, self._summed
        self._summed = int(rows[-1]) + 1
        quotes: list[tuple[Indices, Matrix]] = []
        for market, listing in enumerate(self._operator.listings):
            own = start + np.flatnonzero(trades.market[start : self._summed] == market)
            shares = np.concatenate(
                (self._shares[market], trades.shares[own, : len(listing.bands)])
            )
            cost = np.concatenate((self._cost[market], trades.cost[own]))
            quotes.append((own, VENUES[listing.kind].log_quotes(listing, shares, cost)[1:]))
            self._shares[market] = shares.sum(axis=0, keepdims=True)
            self._cost[market] = cost.sum(keepdims=True)
        return quotes


def _later_sums(accounts: Indices, bought: Matrix) -> Matrix:
    """For each row, the sum of the same account's later rows."""
    order = accounts.argsort(kind="stable")
    running, ranked = bought[order].cumsum(axis=0), accounts[order]
    later = np.empty_like(bought)
    later[order] = running[ranked.searchsorted(ranked, side="right") - 1] - running
    return later


def by_band(log_weights: Matrix, listing: Listing) -> Matrix:
    """Log probabilities by band, from rows of log weights by outcome."""
    sums = np.full((len(listing.bands) + 1, len(log_weights)), -np.inf)  # The last is CALLED_OFF.
    np.logaddexp.at(sums, listing.band_of, log_weights.T)
    return normalised(sums[:-1].T)


def explaining(trade: SeenTrade, log_marginal: Matrix, size_fee: float) -> Flags:
    """Which of these marginal prices, taken after the trade, explain it.

    One that was held back shows only that the trader wanted as much or more, and is put down to
    the keenest if none would. A free trade that none explains rules none out.
    """
    # Measured from the likeliest band, whose price has no digits to spare near 1.
    shares = trade.shares - trade.shares[trade.log_quote.argmax()]
    quote = np.exp(trade.log_quote)
    gaps = np.exp(log_marginal) - quote
    keenness = gaps @ shares
    if trade.cut:
        return np.asarray(keenness >= min(0.0, keenness.max()) - EXACT * quote @ np.abs(shares))
    if size_fee:
        # The gaps add up to the fee where it bought most, and to minus the fee where it sold most.
        margins = np.array([keenness / np.ptp(shares), np.abs(gaps).sum(axis=1) / 2])
        exact: Flags = np.abs(margins - size_fee).max(axis=0) < EXACT
    else:
        exact = np.abs(log_marginal - trade.log_quote).max(axis=1) < EXACT
        if not exact.any():  # A quadratic maker's tiny prices have few digits in their logarithms.
            exact = np.abs(gaps).max(axis=1) < ROUNDING
    return exact if exact.any() else ~exact
