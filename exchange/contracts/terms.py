"""A contract's terms, and the payments and collateral that follow from two forecasts."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.rules import LOG, Brier, RatioRule, Rule
from msrlab.exchange.errors import InputError
from msrlab.exchange.forecasts.pools import apply_floor

Form: TypeAlias = Literal["swap", "option", "note"]
Side: TypeAlias = Literal["buyer", "seller"]

FORMS: tuple[Form, ...] = ("swap", "option", "note")
SIDES: tuple[Side, Side] = ("buyer", "seller")
LARGEST_PAYMENT = 1e18


@dataclass(frozen=True, eq=False)
class ContractTerms:
    """The buyer receives X = unit · rule(buyer's forecast, seller's forecast), within ± cap.

    A swap pays X. An option pays max(X - strike, 0). A note's buyer hands over the principal on
    signing and gets back max(principal + X, 0), so it nets max(X, -principal).
    """

    observation: Observation
    unit: float
    rule: Rule = LOG
    cap: float = math.inf
    """The largest payment either way, at each stage."""
    floor: float = 0.0
    """The least probability that a declared forecast may give a band."""
    form: Form = "swap"
    strike: float = 0.0
    principal: float | None = None
    """Without one, a note's principal is the most that its buyer can lose."""

    @property
    def lowest(self) -> float:
        """The value of X below which the payment stops falling."""
        if self.form == "option":
            return max(self.strike, -self.cap)
        return -min(self.cap, self.principal or math.inf)

    @property
    def is_log(self) -> bool:
        """Whether the rule is relative surprise, without weights."""
        return isinstance(self.rule, RatioRule) and np.ndim(self.rule.scale) == 0 == self.rule.power

    def times(self, size: float) -> "ContractTerms":
        """The terms that pay `size` times as much."""
        return replace(
            self,
            unit=size * self.unit,
            cap=size * self.cap,
            strike=size * self.strike,
            principal=self.principal and size * self.principal,
        )

    def on(self, other: Observation) -> "ContractTerms | None":
        """The same terms on other bands, unless they hold something that is given by band."""
        rule = self.rule
        portable = isinstance(rule, Brier) or (
            isinstance(rule, RatioRule) and np.ndim(rule.scale) == 0
        )
        if not portable or self.observation.early or self.floor * len(other.names) >= 1:
            return None
        return replace(self, observation=other)

    def declare(self, forecast: Vector) -> Vector:
        """A forecast over the bands as it enters the contract."""
        return apply_floor(forecast, self.floor)

    def limited(self, units: Matrix) -> Matrix:
        """The money paid for so many units of the rule."""
        with np.errstate(over="ignore"):
            paid: Matrix = (self.unit * units).clip(self.lowest, self.cap) - self.strike
        return paid

    def stage_payments(self, buyer: Vector, seller: Vector) -> Matrix:
        """A row of payments by band for each stage, on forecasts given the earlier stages."""
        if not self.observation.early:
            return self.limited(self.rule.payments(buyer, seller))[None]
        payments = np.empty((len(self.observation.early) + 1, len(buyer)))
        for step in self.observation.steps():
            units = self.rule.payments(step.conditional(buyer), step.conditional(seller))
            payments[step.stage, step.bands] = self.limited(units)[step.answer_of]
        return payments

    def payments(self, buyer: Vector, seller: Vector) -> Vector:
        """What the buyer receives in each band, over all stages and before the fee."""
        payments: Vector = self.stage_payments(buyer, seller).sum(axis=0)
        return payments

    def refuse_unbounded(self, buyer: Vector, seller: Vector) -> None:
        sizes = np.abs(self.stage_payments(buyer, seller)).max(axis=0)
        band = int(sizes.argmax())
        if sizes[band] > LARGEST_PAYMENT:
            raise InputError(
                f"the payment in {self.observation.names[band]!r} is unbounded, because the buyer "
                f"gives it probability {buyer[band]:.3g} and the seller {seller[band]:.3g}. "
                "Set `cap` (the largest payment) or `floor` (the least probability), or use a "
                'bounded rule such as "brier".'
            )

    def collateral(self, stage_payments: Matrix, fee: float, size: float = 1.0) -> Vector:
        """What the buyer and the seller must lock: the most each can be out of pocket.

        The fee is paid with the last stage, so an early payment cannot be netted against it.
        """
        so_far = size * np.cumsum(stage_payments, axis=0)
        so_far[-1] -= fee
        locked = np.array([-so_far.min(), so_far.max()])
        if self.principal is not None:
            locked[0] = size * self.principal + fee
        return np.where(locked > 0, locked, 0.0)
