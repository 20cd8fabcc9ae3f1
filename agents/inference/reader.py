"""What anybody can infer about others' signals from the tape, if their trades are honest.

Priors, risk tolerances, exposures, the signals' laws and who receives them are common knowledge.
The values are not, and nothing here can see them.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from msrlab.agents.inference.secrets import MOST_GUESSES, Heard, Joint, Secret, Tally
from msrlab.agents.inference.witness import SeenTrade, Witness, by_band, explaining
from msrlab.agents.strategies.registry import revise_each
from msrlab.agents.strategies.traits import Traits
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.operator import Operator

# Which trade of an account is read next. So a signal costs at most two readings.
NONE, FIRST_FREE, FIRST = 0, 1, 2


class TapeReader:
    """Reads an account's first trade after a signal and, if a rule cut it, its first free one."""

    def __init__(
        self, operator: Operator, traders: Traders, log_prior: Matrix, traits: Sequence[Traits]
    ) -> None:
        self._operator, self._traders, self._log_prior = operator, traders, log_prior
        self._traits = traits  # By group.
        self._shared_errors = traders.news.copy()  # Part of the priors, since no news has come.
        self._witness, self._rows_read = Witness(operator), 0
        self._awaited = np.full(len(log_prior), NONE, np.int8)
        self._private_signals: dict[int, list[Matrix]] = {}  # By group.
        self._private: dict[int, Tally] = {}  # By account.
        self._shared_signals: dict[Hashable, list[Matrix]] = {}  # By audience.
        self._shared: dict[int, list[Secret]] = defaultdict(list)  # By group.
        self._bought: dict[int, list[Secret]] = {}  # By account.
        self._revealed: dict[int, list[Secret]] = {}  # By the account that gave them away.
        self._disclosed = np.zeros(len(log_prior), bool)
        self._disclose_above = operator.exchange.markets.rows["disclose_above"]
        self._discloses = bool(np.isfinite(self._disclose_above).any())
        self.public_news = np.zeros(log_prior.shape[1])
        self.evidence = np.zeros(log_prior.shape[1])  # The log likelihood of all that was read.
        self.revision = 0  # Rises whenever there is something new to learn.

    def expect_private(self, group: int, by_value: Matrix) -> None:
        """Each member of `group` has had a draw of its own, with these log likelihoods."""
        self._private_signals.setdefault(group, []).append(by_value)
        self._await(group)

    def expect_shared(self, groups: Indices, by_value: Matrix) -> Joint | None:
        """These groups, and nobody else, have all heard one draw. Returns it if kept apart."""
        audience = tuple(groups.tolist())
        if audience not in self._shared_signals:
            self._shared_signals[audience] = []
            tally = Tally(self._shared_signals[audience], len(self.evidence))
            for group in audience:
                self._shared[group].append(tally)
        self._shared_signals[audience].append(by_value)
        for group in audience:
            self._await(group)
        return None

    def expect_joint(self, group: int, joint: Joint, axis: int) -> None:
        if group not in joint.heard:
            self._shared[group].append(joint)
        joint.heard.setdefault(group, set()).add(axis)
        self._await(group)
        self.revision += 1

    def expect_bought(self, account: int, group: int, draw: Joint, *, alone: bool) -> None:
        """Purchases are public. With `alone`, no other account can buy this draw."""
        draw.heard[group] = {0}
        self._bought.setdefault(account, []).append(draw)
        self._await_one(account)

    def learnt(self, account: int, group: int, heard: Heard) -> Vector:
        """The log likelihood that the tape adds to this account's own signals."""
        learnt = self.evidence
        for secret in self._secrets_of(account, group):
            learnt = learnt - secret.evidence  # It knows its own signals at first hand.
        for joint, seen in heard.items():
            learnt = learnt + joint.added_to(group, seen)
        return learnt

    def chances(self, account: int, group: int, heard: Heard, draw: Joint) -> Matrix:
        """For this account, of each value of a draw that it has not had, in each outcome."""
        return draw.open_chances()

    def _secrets_of(self, account: int, group: int) -> list[Secret]:
        shared = self._shared[group] + self._bought.get(account, [])
        if group not in self._private_signals:
            return shared
        if account not in self._private:
            self._private[account] = Tally(self._private_signals[group], len(self.evidence))
        return [self._private[account], *shared]

    def catch_up(self) -> None:
        """Call it before each event, so that a trade is read under the news that it was made on."""
        trades = self._operator.exchange.trades
        start, self._rows_read = self._rows_read, int(trades.size[0])
        if start == self._rows_read:
            return
        accounts = trades.account[start : self._rows_read]
        if len(rows := self._awaited[accounts].nonzero()[0]):
            for trade in self._witness.see(start + rows):
                if self._awaited[trade.account] > (FIRST_FREE if trade.cut else NONE):
                    self._awaited[trade.account] = FIRST_FREE if self._read(trade) else NONE
        if self._discloses:
            self._discount(accounts)

    def _await(self, group: int) -> None:
        first, members, each = self._traders.groups[group].item()[:3]
        accounts = slice(first, first + members * each)
        self._awaited[accounts] = np.where(self._disclosed[accounts], NONE, FIRST)

    def _await_one(self, account: int) -> None:
        self._awaited[account] = NONE if self._disclosed[account] else FIRST
        self.revision += 1

    def _prior(self, account: int, group: int) -> Vector:
        """What everybody knows of its belief."""
        prior: Vector = self._log_prior[account] + self._shared_errors[group]
        return prior + self.public_news

    def _group_of(self, account: int) -> int:
        return int(self._operator.exchange.ledger.accounts["group"][account])

    def _read(self, trade: SeenTrade) -> bool:
        """Narrow the account's secrets. Returns whether a free trade could tell more."""
        group = self._group_of(trade.account)
        secrets, reads_tape = self._secrets_of(trade.account, group), self._traits[group].reads_tape
        guesses = [g for s in secrets if (g := s.guesses(group, reads_tape)) is not None]
        shape = tuple(map(len, guesses))
        if len(guesses) < len(secrets) or not 1 < math.prod(shape) <= MOST_GUESSES:
            return False
        beliefs = self._prior(trade.account, group) + reads_tape * self.evidence
        for added in guesses:
            beliefs = (beliefs[..., None, :] + added).reshape(-1, len(self.evidence))
        fitting = self._fitting(trade, group, beliefs).reshape(shape)
        for axis, secret in enumerate(secrets):
            kept = np.asarray(fitting.swapaxes(0, axis).reshape(shape[axis], -1).any(axis=1))
            if not kept.all():
                self.evidence = self.evidence - secret.evidence
                secret.narrow(group, kept)
                self._note(secret, trade.account)
        return trade.cut and int(fitting.sum()) > 1

    def _note(self, secret: Secret, account: int) -> None:
        self.evidence = self.evidence + secret.evidence
        self.revision += 1
        if secret not in self._revealed.setdefault(account, []):
            self._revealed[account].append(secret)

    def _fitting(self, trade: SeenTrade, group: int, beliefs: Matrix) -> Flags:
        operator, traders, traits = self._operator, self._traders, self._traits[group]
        trusts = traders.members["trust"][trade.account] > 0
        elsewhere = trusts and traders.groups["watches"][group] != trade.market
        # Its wealth, the quote that it saw, or its whim is not known.
        if traits.wealth_effect or elsewhere or traders.groups["whim"][group]:
            return np.ones(len(beliefs), bool)
        if traits.belief:
            quotes = operator.exchange.markets.log_quote.copy()
            quotes[operator.columns[trade.market]] = trade.log_quote_before
            revise_each(traders, operator.exchange, trade.account, group, quotes, beliefs)
        weighed = beliefs - trade.wealth / traders.members["tolerance"][trade.account]
        log_marginal = by_band(weighed, operator.listings[trade.market])
        size_fee = operator.terms(trade.market)["size_fee"][group]
        return explaining(trade, log_marginal, size_fee)

    def _discount(self, accounts: Indices) -> None:
        """Once an account's position is disclosed, none of its trades is believed."""
        held = self._operator.exchange.ledger.shares[accounts]
        above = np.zeros(len(accounts), bool)
        for columns, threshold in zip(self._operator.columns, self._disclose_above, strict=True):
            above |= held[:, columns].max(axis=1) > threshold
        large = accounts[above & ~self._disclosed[accounts]]
        self._disclosed[large], self._awaited[large] = True, NONE
        for account in large.tolist():
            self._forget(account)

    def _forget(self, account: int) -> None:
        for secret in self._revealed.pop(account, []):
            before = secret.evidence
            secret.forget(self._group_of(account))
            self.evidence = self.evidence + secret.evidence - before
            self.revision += 1
