"""What anybody can infer about others' signals from the tape, if their trades are honest.

Priors, risk tolerances, exposures and the signals' laws are common knowledge; the values are not.
"""

import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from msrlab.agents.signals import Draw, Knowledge
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Flags, Matrix, Vector
from msrlab.exchange.forecasts.pools import normalised
from msrlab.exchange.operator import Operator
from msrlab.exchange.tape.columns import Trades
from msrlab.exchange.tape.quotes import QuotePath, quote_path

# A trade that follows more unread signals than make this many combinations is not read.
MOST_GUESSES = 1024


class Secret(NamedTuple):
    draw: Draw
    axis: int


class TapeReader:
    """Reads an informed account's first trade after each signal that it receives."""

    def __init__(self, operator: Operator, traders: Traders, log_prior: Matrix) -> None:
        self._operator, self._log_prior = operator, log_prior
        self._tolerance = traders.members["tolerance"]
        self._held: dict[int, list[Secret]] = defaultdict(list)
        self._unread: dict[int, list[Secret]] = defaultdict(list)
        self._rows_read = 0
        self.learners: set[int] = set()  # The accounts that read the tape too.
        self.public_news = np.zeros(log_prior.shape[1])
        self.readings: dict[Draw, Knowledge] = {}
        self.evidence = np.zeros(log_prior.shape[1])  # The log likelihood of all the readings.

    def expect(self, account: int, secret: Secret) -> None:
        self._held[account].append(secret)
        self._unread[account].append(secret)

    def catch_up(self) -> None:
        trades = self._operator.tape.trades
        start, self._rows_read = self._rows_read, len(trades.time)
        if not self._unread or start == self._rows_read:
            return
        accounts, firsts = np.unique(trades.account[start:], return_index=True)
        paths: dict[int, QuotePath] = {}
        for row in sorted(start + firsts[np.isin(accounts, list(self._unread))]):
            market = int(trades.market[row])
            if market not in paths:
                paths[market] = quote_path(trades, market, self._operator.listings[market])
            self._read(trades, row, paths[market])

    def _read(self, trades: Trades, row: int, path: QuotePath) -> None:
        account, market = int(trades.account[row]), int(trades.market[row])
        secrets = [s for s in self._unread.pop(account) if s.axis not in self._known(s.draw)]
        ranges = [range(secret.draw.law.shape[secret.axis + 1]) for secret in secrets]
        threshold = self._operator.exchange.markets.rows["disclose_above"][market]
        disclosed = self._operator.shares(account, market).max() > threshold
        if not secrets or disclosed or math.prod(map(len, ranges)) > MOST_GUESSES:
            return
        guesses = np.array(list(itertools.product(*ranges)))
        wishes = np.array([self._log_belief(account, secrets, guess) for guess in guesses])
        fitting = guesses[self._fits(trades, row, path, wishes)]
        for secret, values, every in zip(secrets, fitting.T, ranges, strict=True):
            if len(values):
                self._conclude(secret, {secret.axis: np.isin(every, values)})

    def _known(self, draw: Draw) -> Knowledge:
        return {axis: only for axis, only in self.readings.get(draw, {}).items() if only.sum() == 1}

    def _log_belief(self, account: int, secrets: list[Secret], guess: Vector) -> Vector:
        """What the account would believe, had its unread signals these values."""
        reads_tape = account in self.learners
        belief: Vector = self._log_prior[account] + self.public_news + reads_tape * self.evidence
        for draw in dict.fromkeys(secret.draw for secret in self._held[account]):
            read = self.readings.get(draw, {})
            own = {s.axis for s in self._held[account] if s.draw is draw}
            knowledge = {axis: read[axis] for axis in read if reads_tape or axis in own}
            for secret, value in zip(secrets, guess, strict=True):
                knowledge |= draw.exactly(secret.axis, value) if secret.draw is draw else {}
            belief = (
                belief + draw.log_likelihood(knowledge) - reads_tape * draw.log_likelihood(read)
            )
        return belief

    def _fits(self, trades: Trades, row: int, path: QuotePath, beliefs: Matrix) -> Flags:
        """Which beliefs explain the trade: a free one ends with marginal prices at the quote."""
        account, listing = int(trades.account[row]), self._operator.listings[trades.market[row]]
        wealth = self._operator.exposures(np.array([account]))[0]
        for earlier in np.flatnonzero(trades.account[: row + 1] == account):
            wealth += trades.shares[
                earlier, self._operator.listings[trades.market[earlier]].band_of
            ]
        log_marginal = np.full((len(listing.bands), len(beliefs)), -np.inf)
        np.logaddexp.at(
            log_marginal, listing.band_of, (beliefs - wealth / self._tolerance[account]).T
        )
        gap = normalised(log_marginal.T) - path.log_quote[np.searchsorted(path.rows, row) + 1]
        gap -= gap.mean(axis=1, keepdims=True)
        if trades.cut[row]:  # It wanted more than it got, so only the direction tells.
            return np.asarray(gap @ trades.shares[row, : len(listing.bands)] >= -1e-9)
        distance = np.linalg.norm(gap, axis=1)
        return np.asarray(distance <= distance.min() + 1e-9)

    def _conclude(self, secret: Secret, found: Knowledge) -> None:
        before = self.readings.get(secret.draw, {})
        self.readings[secret.draw] = after = before | found
        self.evidence += secret.draw.log_likelihood(after) - secret.draw.log_likelihood(before)
