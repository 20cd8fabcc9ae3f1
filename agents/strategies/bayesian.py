"""Utility traders who read others' signals off the tape."""

from dataclasses import dataclass, replace

import numpy as np

from msrlab.agents.crowd.server import Crowd
from msrlab.agents.inference.reader import TapeReader
from msrlab.agents.inference.secrets import Joint
from msrlab.agents.signals import Seen, tell_members
from msrlab.agents.strategies import utility
from msrlab.exchange.arrays import Matrix, Vector

UNCHANGED = 1e-9  # A smaller change in log odds is rounding, and not worth a row on the tape.


@dataclass
class Inbox:
    """What a group's members remember of their signals, beyond the beliefs that those gave."""

    joints: dict[Joint, Seen]
    # By member: the change of belief, had each independent signal said the opposite.
    if_opposite: Matrix


@dataclass
class Bayesian:
    crowd: Crowd
    reader: TapeReader
    inbox: Inbox
    account: int
    group: int
    _learnt: Vector | float = 0.0
    _revision: int = 0

    def arrive(self, time: float) -> None:
        if self._revision != self.reader.revision:
            self._revision = self.reader.revision
            self._learn(time)
        self._trade(time)

    def _learn(self, time: float) -> None:
        learnt = self.reader.evidence
        for secret in self.reader.secrets_of(self.account, self.group):
            learnt = learnt - secret.evidence  # It knows its own signals at first hand.
        for joint, seen in self.inbox.joints.items():
            learnt = learnt + joint.added_to(self.group, seen)
        change = learnt - self._learnt
        if change.max() - change.min() > UNCHANGED:
            self._learnt = learnt
            traders, journal = self.crowd.traders, self.crowd.operator.journal
            accounts = np.array([self.account])
            tell_members(traders, journal, time, self.group, accounts, change[None], about="trades")

    def _trade(self, time: float) -> None:
        self.crowd.serve_now(time, np.array([self.account]), random=None)


TRAITS = replace(utility.TRAITS, compiled=False, reads_tape=True, heeds_disclosure=True)
