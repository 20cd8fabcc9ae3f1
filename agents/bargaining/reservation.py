"""What a payment is worth to each of two parties, given all else that they hold."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msrlab.agents.utility.exponential import certainty_equivalent_from_python
from msrlab.exchange.arrays import Vector
from msrlab.exchange.contracts.terms import FORMS, Form
from msrlab.exchange.forecasts.pools import normalised, probabilities
from msrlab.exchange.rules.deal_room import DealRoom, Leeway, room_given_from_python

# A surplus below this share of the largest payment is rounding, and no reason to deal.
NEGLIGIBLE = 1e-12
# Stands for ln 0, so that the difference between two parties' prices stays a number.
RULED_OUT = -1e4


@dataclass(frozen=True, eq=False)
class Party:
    """One side of a deal at one moment."""

    belief: Vector
    tolerance: float
    wealth: Vector
    """By outcome: the exposure, market holdings and earlier deals."""
    room: DealRoom = field(default_factory=DealRoom)
    dealt: Vector | float = 0.0
    """The part of its wealth that comes from earlier deals."""
    mandate: tuple[Form, ...] = FORMS
    leeway: Leeway | None = None

    def room_for(self, payoff: Vector) -> DealRoom:
        """Its room for this deal, which is larger if the deal is an exempt hedge."""
        if self.leeway is None:
            return self.room
        return room_given_from_python(self.room, self.leeway, self.dealt + payoff)

    @cached_property
    def log_prices(self) -> Vector:
        """The logarithms of its marginal prices, r ∝ p exp(-w/τ)."""
        log_belief = np.log(
            self.belief, out=np.full(len(self.belief), RULED_OUT), where=self.belief > 0
        )
        return normalised(log_belief - (self.wealth - self.wealth.min()) / self.tolerance)

    def value(self, payoff: Vector) -> float:
        """The rise in its certainty equivalent from `payoff`: -τ ln Σ r exp(-payoff/τ)."""
        return certainty_equivalent_from_python(self.log_prices, payoff, self.tolerance)

    def prices_after(self, payoff: Vector) -> Vector:
        return probabilities(self.log_prices - (payoff - payoff.min()) / self.tolerance)


class Interval(NamedTuple):
    """The fees, paid by the buyer, that leave both sides no worse off."""

    seller_min_fee: float
    buyer_max_fee: float

    @property
    def surplus(self) -> float:
        return self.buyer_max_fee - self.seller_min_fee

    def is_empty(self, payments: Vector) -> bool:
        return self.surplus <= NEGLIGIBLE * float(np.abs(payments).max())

    def fee(self, buyer_share: float) -> float:
        """The fee that gives the buyer this share of the surplus.

        A fee moves certainty equivalents one for one, so with the buyer's bargaining power as
        its share this is the asymmetric Nash solution (Nash 1950; Kalai 1977).
        """
        return self.buyer_max_fee - buyer_share * self.surplus


def reservation_fees(buyer: Party, seller: Party, payments: Vector) -> Interval:
    """`payments` go to the buyer and run over outcomes."""
    return Interval(0.0 - seller.value(-payments), buyer.value(payments))
