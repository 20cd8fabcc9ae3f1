"""Reading the tape when any account may be trading for an attacker.

Such an account trades as the signals that most favour the target would have it, whatever they said.
So, given the outcome and the values of the draws that several accounts have heard,

    P(an account's trades) = (1 - s) P(private signals that explain them) + s [all favoured it]

and accounts are independent. Tables have an axis for each such draw, the newest first, so that
older ones broadcast. The last axis is the outcome's.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from msrlab.agents.inference.reader import TapeReader
from msrlab.agents.inference.secrets import MOST_GUESSES, Heard, Joint
from msrlab.agents.inference.witness import SeenTrade
from msrlab.agents.signals import LEAST_LIKELIHOOD, log_chance
from msrlab.agents.strategies.traits import Traits
from msrlab.agents.traders import Traders
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.operator import Operator

MOST_SHARED_VALUES = 4096  # The ways in which all shared draws together can come out.
# The log chance of a misreading. It settles a clash between two accounts that look honest.
MISREAD = -60.0
TIE = 1e-9


def _summed(logs: Matrix, axes: Sequence[int]) -> Matrix:
    return reduce(lambda table, axis: np.logaddexp.reduce(table, axis, keepdims=True), axes, logs)


@dataclass
class Suspect:
    """What one account's trades have left possible."""

    # Each total of its private signals, as log odds against the first outcome. None if too many.
    odds: Matrix | None
    favoured: Flags  # By target: whether every trade so far was the one that most favours it.
    # By shared values and total: ln P(total, and that it explains the trades | first outcome).
    weights: Matrix = field(default_factory=lambda: np.zeros(1))
    counted: int = 0  # Of its group's private signals.
    terms: dict[float, Matrix] = field(default_factory=dict)  # By suspicion: ln P(its trades).

    def receive(self, by_value: Matrix) -> None:
        if self.odds is None:
            return
        odds = (self.odds[:, None] + by_value - by_value[:, :1]).reshape(-1, by_value.shape[1])
        _, kept, into = np.unique(odds.round(8) + 0.0, True, True, axis=0)
        if len(kept) > MOST_GUESSES:
            self.odds = None
            return
        shared = self.weights.shape[:-1]
        weights = (self.weights[..., None] + by_value[:, 0]).reshape(*shared, -1)
        self.odds, self.weights = odds[kept], np.full((*shared, len(kept)), -np.inf)
        np.logaddexp.at(self.weights.T, into.ravel(), weights.T)

    def log_likelihood(self, suspicion: float) -> Matrix:
        assert self.odds is not None
        honest = np.logaddexp.reduce(self.weights[..., None] + self.odds, axis=-2)
        with np.errstate(divide="ignore"):
            either = np.logaddexp(
                np.log1p(-suspicion) + honest, np.log(suspicion * self.favoured.mean())
            )
        likeliest = either.reshape(-1, either.shape[-1]).max(axis=0)
        return np.asarray(np.logaddexp(either, likeliest + MISREAD))


class WaryReader(TapeReader):
    def __init__(
        self,
        operator: Operator,
        traders: Traders,
        log_prior: Matrix,
        traits: Sequence[Traits],
        suspicions: Sequence[float],
        targets: Indices,
    ) -> None:
        """`suspicions` is by group. The `targets` are equally suspected.

        Each has, by outcome, 1 where it wins, -1 where it loses, and 0 where it is called off.
        """
        super().__init__(operator, traders, log_prior, traits)
        self._suspicions = np.clip(suspicions, LEAST_LIKELIHOOD, 1 - LEAST_LIKELIHOOD).tolist()
        self._targets, outcomes = targets, log_prior.shape[1]
        self._law: Matrix = np.zeros(outcomes)  # ln P(shared values | outcome).
        self._tape: dict[float, Matrix] = {  # By suspicion: ln P(all trades | those, outcome).
            level: np.zeros(outcomes)
            for level, each in zip(self._suspicions, traits, strict=True)
            if each.reads_tape
        }
        self._axes: dict[Joint, range] = {}
        self._heard_by_group: dict[int, set[int]] = defaultdict(set)
        self._heard_by_account: dict[int, set[int]] = defaultdict(set)
        self._suspects: dict[int, Suspect] = defaultdict(
            lambda: Suspect(np.zeros((1, outcomes)), np.ones(len(targets), bool))
        )

    def expect_shared(self, groups: Indices, by_value: Matrix) -> Joint | None:
        records = self._traders.groups[groups]
        if (records["members"] * records["accounts_each"]).sum() == 1:
            self.expect_private(int(groups[0]), by_value)
            return None
        draw = Joint(np.exp(by_value.T))
        for group in groups.tolist():
            self.expect_joint(group, draw, 0)
        return draw

    def expect_joint(self, group: int, joint: Joint, axis: int) -> None:
        self._heard_by_group[group].add(self._axes_of(joint)[axis])
        self._await(group)
        self.revision += 1

    def expect_bought(self, account: int, group: int, draw: Joint, *, alone: bool) -> None:
        if alone:
            self._suspects[account].receive(log_chance(draw.law.T))
        else:
            self._heard_by_account[account].add(self._axes_of(draw)[0])
        self._await_one(account)

    def learnt(self, account: int, group: int, heard: Heard) -> Vector:
        return self._given(self._with_tape(account, group), heard) - self._given(self._law, heard)

    def chances(self, account: int, group: int, heard: Heard, draw: Joint) -> Matrix:
        if draw not in self._axes:
            return draw.law
        table, values = self._with_tape(account, group), range(draw.law.shape[1])
        each = np.array([self._given(table, heard | {draw: {0: value}}) for value in values])
        return np.asarray(np.exp(each - np.logaddexp.reduce(each, axis=0)).T)

    def _axes_of(self, joint: Joint) -> range:
        if joint not in self._axes:
            older, logs = self._law.ndim, np.moveaxis(log_chance(joint.law), 0, -1)
            self._axes[joint] = range(1 - older - logs.ndim, -older)
            self._law = self._law + np.expand_dims(logs, tuple(range(-older, -1)))
        return self._axes[joint]

    def _with_tape(self, account: int, group: int) -> Matrix:
        """ln P(shared values, and the others' trades | outcome), as this reader sees it."""
        level = self._suspicions[group]
        return self._law + self._tape[level] - self._suspects[account].terms.get(level, 0.0)

    def _given(self, table: Matrix, heard: Heard) -> Vector:
        picks: list[int | slice] = [slice(None)] * table.ndim
        for joint in heard.keys() & self._axes.keys():
            for axis, value in heard[joint].items():
                picks[self._axes[joint][axis]] = value
        return np.asarray(np.logaddexp.reduce(table[*picks].reshape(-1, table.shape[-1]), axis=0))

    def _read(self, trade: SeenTrade) -> bool:
        account, group = trade.account, self._group_of(trade.account)
        suspect, signals = self._suspects[account], self._private_signals.get(group, [])
        for by_value in signals[suspect.counted :]:
            suspect.receive(by_value)
        suspect.counted = len(signals)
        if suspect.odds is None:
            return False
        table = self._with_tape(account, group) if self._traits[group].reads_tape else self._law
        heard = self._heard_by_group[group] | self._heard_by_account[account]
        shared = _summed(table, [axis for axis in range(-table.ndim, -1) if axis not in heard])
        guesses = self._prior(account, group) + shared[..., None, :] + suspect.odds
        beliefs = guesses.reshape(-1, guesses.shape[-1])
        keenest = self._keenest(beliefs)
        fitting = self._fitting(trade, group, beliefs)
        favoured = suspect.favoured & (keenest & fitting).any(axis=1)
        weights = np.where(fitting.reshape(guesses.shape[:-1]), suspect.weights, -np.inf)
        if not fitting.all() and (favoured.any() or weights.max() > -np.inf):
            suspect.favoured, suspect.weights = favoured, weights
            self._revise(suspect, {level: suspect.log_likelihood(level) for level in self._tape})
        return trade.cut and int(fitting.sum()) > 1

    def _keenest(self, beliefs: Matrix) -> Flags:
        """By target, which of these log beliefs give it the highest odds."""
        odds = np.array(
            [
                np.logaddexp.reduce(beliefs[:, target > 0], axis=1)
                - np.logaddexp.reduce(beliefs[:, target < 0], axis=1)
                for target in self._targets
            ]
        )
        return np.asarray(odds >= odds.max(axis=1, keepdims=True) - TIE)

    def _forget(self, account: int) -> None:
        self._revise(self._suspects[account], {})

    def _revise(self, suspect: Suspect, terms: dict[float, Matrix]) -> None:
        for level, total in self._tape.items():
            self._tape[level] = total + terms.get(level, 0.0) - suspect.terms.get(level, 0.0)
        suspect.terms = terms
        self.revision += 1
