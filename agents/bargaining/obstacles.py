"""What can keep two parties from signing."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msrlab.agents.bargaining.reservation import Party
from msrlab.exchange.arrays import Vector
from msrlab.exchange.contracts.terms import SIDES, Form
from msrlab.exchange.rules.deal_room import DealRoom

# Room that is enough but for rounding is enough.
ROUNDING = 1e-12


class Obstacle(NamedTuple):
    reason: str
    """"no_surplus", "mandate", or the field of `DealRoom` that falls short."""
    side: str = "both"
    needs: float = math.nan
    has: float = math.nan


NO_SURPLUS = Obstacle("no_surplus")


def barred(buyer: Party, seller: Party, form: Form) -> Iterator[Obstacle]:
    for side, party in zip(SIDES, (buyer, seller), strict=True):
        if form not in party.mandate:
            yield Obstacle("mandate", side)


def shortfalls(
    buyer: Party, seller: Party, payments: Vector, collateral: Vector, slack: float = ROUNDING
) -> Iterator[Obstacle]:
    """`payments` go to the buyer and run over outcomes. `collateral` is each side's."""
    for side, party, sign, locked in zip(SIDES, (buyer, seller), (1, -1), collateral, strict=True):
        position, room = (
            float(np.ptp(party.dealt + sign * payments)),
            party.room_for(sign * payments),
        )
        needed = DealRoom(locked, locked, position, position)
        for rule, needs, has in zip(DealRoom._fields, needed, room, strict=True):
            if needs * (1 - slack) > has:
                yield Obstacle(rule, side, float(needs), has)
