"""Turning a split of the surplus into a size, a fee and collateral, or a reason not to deal."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from msrlab.agents.bargaining.obstacles import NO_SURPLUS, Obstacle, barred, shortfalls
from msrlab.agents.bargaining.reservation import Interval, Party, reservation_fees
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.bisection import last_true
from msrlab.exchange.contracts.terms import LARGEST_PAYMENT, ContractTerms
from msrlab.exchange.errors import InputError

SMALLEST_SIZE = 1e-30


class Proposal(NamedTuple):
    size: float
    """How many times the contract's payments are taken."""
    interval: Interval
    fee: float
    collateral: Vector
    """The buyer's and the seller's."""
    obstacle: Obstacle | None
    """Why it cannot be signed, if it cannot."""


@dataclass(frozen=True, eq=False)
class Talks:
    """Two parties, as they stand at one moment, and the payments on the table."""

    terms: ContractTerms
    stage_payments: Matrix
    buyer: Party
    seller: Party

    @property
    def payments(self) -> Vector:
        """To the buyer, by outcome."""
        payments: Vector = self.stage_payments.sum(axis=0)[self.terms.observation.band_of]
        return payments

    def propose(self, buyer_share: float, size: float = 1.0) -> Proposal:
        payments = size * self.payments
        interval = reservation_fees(self.buyer, self.seller, payments)
        fee = interval.fee(buyer_share)
        collateral = self.terms.collateral(self.stage_payments, fee, size)
        obstacles = chain(
            barred(self.buyer, self.seller, self.terms.form),
            [NO_SURPLUS] if interval.is_empty(payments) else [],
            shortfalls(self.buyer, self.seller, payments, collateral),
        )
        return Proposal(size, interval, fee, collateral, next(obstacles, None))

    def propose_best_size(self, buyer_share: float, max_size: float = math.inf) -> Proposal:
        """The size with the largest surplus, cut back to what both can secure.

        The surplus is concave in the size, and peaks where the two value one more unit alike.
        Where no size can be signed, the answer says why not for a single unit.
        """
        payments = self.payments
        ceiling = LARGEST_PAYMENT / max(float(np.abs(payments).max()), 1.0)
        largest = min(max_size, ceiling)

        def can_grow(log_size: Vector) -> bool:
            size = math.exp(log_size)
            gap = self.buyer.prices_after(size * payments) - self.seller.prices_after(
                -size * payments
            )
            if gap @ payments <= 0:
                return False
            collateral = self.propose(buyer_share, size).collateral
            return not any(shortfalls(self.buyer, self.seller, size * payments, collateral, 0.0))

        low, high = np.log(np.array(SMALLEST_SIZE)), np.log(np.array(largest))
        size = largest if can_grow(high) else math.exp(last_true(can_grow, low, high))
        proposal = self.propose(buyer_share, size)
        if proposal.obstacle is None and size == ceiling:
            raise InputError(
                "neither side minds risk, so they would agree on an infinite size. Set "
                "`max_size`, or give one of them a finite `risk_tolerance` or `cash`."
            )
        if proposal.obstacle is None and can_grow(low):
            return proposal
        single = self.propose(buyer_share)
        return single._replace(obstacle=single.obstacle or NO_SURPLUS)
