"""The Bayesian who plays on others' reading of the tape."""

from dataclasses import dataclass, replace

from msrlab.agents.inference.secrets import Heard
from msrlab.agents.signals import log_likelihood
from msrlab.agents.strategies import bayesian
from msrlab.agents.strategies.bayesian import Bayesian
from msrlab.exchange.arrays import Vector

TRAITS = replace(bayesian.TRAITS)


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
            belief += self._lie()
            super()._trade(time)
            belief[:] = honest

    def _lie(self) -> Vector:
        """The opposite of a value is as far from the end of the list as it is from the start."""
        member = self.account - self.crowd.traders.groups["first"][self.group]
        heard = self.inbox.heard(self.account)
        opposite = {
            joint: {axis: joint.law.shape[axis + 1] - 1 - value for axis, value in seen.items()}
            for joint, seen in heard.items()
        }
        lie: Vector = self.inbox.if_opposite[member]
        return lie + self._belief_on(opposite) - self._belief_on(heard) if heard else lie

    def _belief_on(self, heard: Heard) -> Vector:
        own = (log_likelihood(joint.law, seen) for joint, seen in heard.items())
        return sum(own, self.reader.learnt(self.account, self.group, heard))
