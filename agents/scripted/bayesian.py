"""Utility traders who read others' signals off the tape, and those who play on that."""

from dataclasses import dataclass, field

import numpy as np

from msrlab.agents.crowd.server import Crowd
from msrlab.agents.scripted.inference import TapeReader
from msrlab.agents.signals import Draw, Knowledge, tell_members
from msrlab.exchange.arrays import Vector


@dataclass
class Bayesian:
    crowd: Crowd
    reader: TapeReader
    account: int
    group: int
    own: dict[Draw, Knowledge] = field(default_factory=dict)  # The signals that it has received.
    _learnt: Vector | float = 0.0

    def arrive(self, time: float) -> None:
        self._learn(time)
        self._trade(time)

    def _learn(self, time: float) -> None:
        self.reader.catch_up()
        learnt = self.reader.evidence.copy()
        for draw, own in self.own.items():  # What it has seen overrides what the tape suggests.
            read = self.reader.readings.get(draw, {})
            learnt += draw.log_likelihood(read | own) - draw.log_likelihood(own)
            learnt -= draw.log_likelihood(read)
        change = learnt - self._learnt
        if np.ptp(change) > 1e-12:
            self._learnt = learnt
            traders, journal = self.crowd.traders, self.crowd.operator.journal
            accounts = np.array([self.account])
            tell_members(traders, journal, time, self.group, accounts, change[None], about="trades")

    def _trade(self, time: float) -> None:
        self.crowd.serve_now(time, np.array([self.account]), luck=None)


@dataclass
class Bluffer(Bayesian):
    """Until `corrects`, it trades as if it had seen the opposite signals, or else it waits."""

    corrects: float = 0.0
    waits: bool = False

    def _trade(self, time: float) -> None:
        if time >= self.corrects:
            super()._trade(time)
        elif not self.waits:
            belief = self.crowd.traders.log_belief[self.account]
            honest = belief.copy()
            belief += sum(self._lie(draw, own) for draw, own in self.own.items())
            super()._trade(time)
            belief[:] = honest

    def _lie(self, draw: Draw, own: Knowledge) -> Vector:
        """The change of belief if each value were as far from the last as it is from the first."""
        read = self.reader.readings.get(draw, {})
        opposite = {axis: seen[::-1] for axis, seen in own.items()}
        return draw.log_likelihood(read | opposite) - draw.log_likelihood(read | own)
