"""The `[renewals]` table: one disagreement, settled again and again."""

import math
from typing import Annotated, Self, TypeAlias

from pydantic import Field, Strict, model_validator

from msrlab.scenario.fields import Count, Name, Number, Positive, Table

SMALLEST_CHANCE = 1e-12
SMALLEST_DIFFERENCE = 1e-6
LONGEST_HORIZON = 10_000

Forecast: TypeAlias = Annotated[list[Number], Field(min_length=2, max_length=32)]


class Renewals(Table):
    """Two forecasts compared by a log contract that is renewed on independent events."""

    names: list[Name] = Field(["buyer", "seller"], min_length=2, max_length=2)
    """What to call the buyer and the seller."""
    buyer: Forecast | None = None
    """The forecast that the evidence account bets on."""
    seller: Forecast | None = None
    """The forecast that it bets against, at the first renewal."""
    fading: Annotated[float, Strict(), Field(ge=0, le=10)] = 0.0
    """At renewal k the seller's difference from the buyer is divided by k to this power."""
    rarity: Annotated[float, Strict(), Field(ge=0.1, le=10)] | None = None
    """Instead of two forecasts: the buyer gives an event 1/(k+1)^rarity, the seller e^-k of it."""
    threshold: Annotated[float, Strict(), Field(ge=1.01, le=1e15)] = 100.0
    """The balance that counts as evidence. The account starts at 1."""
    horizon: Annotated[Count, Field(le=LONGEST_HORIZON)] = 60
    """The number of renewals after which to report the chance of still waiting."""
    period: Positive = 1.0
    """The time from one renewal to the next."""
    unit: Positive = 1.0
    """The contract's payment for each bit."""
    discount: Annotated[float, Strict(), Field(gt=0, le=0.999)] = 0.95
    """What a payment loses in value with each renewal, as a factor."""
    simulations: Annotated[int, Strict(), Field(ge=0, le=100_000)] = 10_000
    """Histories to simulate under each forecast, as a check on the exact law."""

    @model_validator(mode="after")
    def _has_two_forecasts(self) -> Self:
        if self.rarity is not None:
            if self.buyer or self.seller or self.fading:
                raise ValueError("`rarity` sets both forecasts: remove buyer, seller and fading")
            return self
        if self.buyer is None or self.seller is None:
            raise ValueError("give the forecasts `buyer` and `seller`, or else `rarity`")
        if len(self.buyer) != len(self.seller):
            raise ValueError("`buyer` and `seller` must list the same number of outcomes")
        for key, forecast in (("buyer", self.buyer), ("seller", self.seller)):
            if min(forecast) < SMALLEST_CHANCE:
                raise ValueError(f"`{key}` must give every outcome at least {SMALLEST_CHANCE}")
            if not math.isclose(sum(forecast), 1, abs_tol=1e-9):
                raise ValueError(f"`{key}` must sum to 1, not {sum(forecast):.10g}")
        pairs = zip(self.buyer, self.seller, strict=True)
        if all(math.isclose(p, q, rel_tol=SMALLEST_DIFFERENCE) for p, q in pairs):
            raise ValueError("`buyer` and `seller` agree, so no record can part them: change one")
        return self
