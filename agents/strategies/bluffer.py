"""The Bayesian who plays on others' reading of the tape."""

from dataclasses import dataclass, replace

from msrlab.agents.inference.secrets import Joint
from msrlab.agents.signals import Seen, log_likelihood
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
        lie: Vector = self.inbox.if_opposite[member]
        for joint, seen in self.inbox.joints.items():
            opposite = {axis: joint.law.shape[axis + 1] - 1 - value for axis, value in seen.items()}
            lie = lie + self._belief_on(joint, opposite) - self._belief_on(joint, seen)
        return lie

    def _belief_on(self, joint: Joint, seen: Seen) -> Vector:
        return log_likelihood(joint.law, seen) + joint.added_to(self.group, seen)
