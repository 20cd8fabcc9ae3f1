"""An agent as a party to a deal, and the deal's way onto the tape."""

import numpy as np

from msrlab.agents.bargaining.reservation import Party
from msrlab.analysis.accounts import valuations
from msrlab.exchange.arrays import Vector
from msrlab.exchange.rules.deal_room import Leeway, deal_room_from_python
from msrlab.scenario.counts import SMALLEST_PROBABILITY
from msrlab.scenario.groups import Group
from msrlab.simulation.world import World


def party_of(world: World, group: Group) -> Party:
    """A single agent, with all that it believes and holds at this moment."""
    operator, account = world.operator, np.array([group.first])
    leeway = Leeway(*np.empty((2, len(world.plan.outcomes))))
    return Party(
        belief=belief_of(world, group),
        tolerance=float(world.traders.members["tolerance"][group.first]),
        wealth=(operator.exposures(account) + operator.payoffs(account))[0],
        room=deal_room_from_python(world.exchange, group.first, leeway),
        leeway=leeway,
        dealt=world.exchange.ledger.deals[group.first].copy(),
        mandate=tuple(group.spec.mandate),
    )


def belief_of(world: World, group: Group) -> Vector:
    assert group.beliefs is not None
    (belief,) = valuations(world, np.array([group.first])).beliefs
    written: Vector = group.beliefs[0]
    belief = np.where(written > 0, belief.clip(min=SMALLEST_PROBABILITY), 0.0)
    # Beliefs are held as logarithms, whose last digit would turn a payment of 0 into 1e-12.
    return written if np.allclose(belief, written, rtol=1e-13, atol=0) else belief


def declare(world: World, time: float, name: str, buyer: Vector, seller: Vector) -> None:
    bands = np.arange(len(buyer))
    world.operator.journal.append(
        "declarations", time=time, contract=name, band=bands, buyer=buyer, seller=seller
    )
