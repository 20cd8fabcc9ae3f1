"""Utility traders who read others' signals off the tape."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from msrlab.agents.crowd.server import Crowd
from msrlab.agents.inference.reader import TapeReader
from msrlab.agents.inference.secrets import Heard
from msrlab.agents.signals import tell_members
from msrlab.agents.strategies import utility
from msrlab.exchange.arrays import Matrix, Vector

UNCHANGED = 1e-9  # A smaller change in log odds is rounding, and not worth a row on the tape.


@dataclass
class Inbox:
    """What a group's members remember of their signals, beyond the beliefs that those gave."""

    joints: Heard
    # By member: the change of belief, had each independent signal said the opposite.
    if_opposite: Matrix
    bought: dict[int, Heard] = field(default_factory=dict)  # By account.

    def heard(self, account: int) -> Heard:
        return self.joints | self.bought.get(account, {})


@dataclass
class Bayesian:
    crowd: Crowd
    reader: TapeReader
    inbox: Inbox
    account: int
    group: int
    # Lets it buy one signal, given the time and its account. Returns whether it did.
    buy: Callable[[float, int], bool] | None = None
    _learnt: Vector | float = 0.0
    _revision: int = 0

    def arrive(self, time: float) -> None:
        self._learn(time)
        while self.buy and self.buy(time, self.account):
            self._learn(time)
        self._trade(time)

    def _learn(self, time: float) -> None:
        if self._revision == self.reader.revision:
            return
        self._revision = self.reader.revision
        learnt = self.reader.learnt(self.account, self.group, self.inbox.heard(self.account))
        change = learnt - self._learnt
        if change.max() - change.min() > UNCHANGED:
            self._learnt = learnt
            traders, journal = self.crowd.traders, self.crowd.operator.journal
            accounts = np.array([self.account])
            tell_members(traders, journal, time, self.group, accounts, change[None], about="trades")

    def _trade(self, time: float) -> None:
        self.crowd.serve_now(time, np.array([self.account]), random=None)


TRAITS = replace(utility.TRAITS, compiled=False, reads_tape=True, heeds_disclosure=True)
