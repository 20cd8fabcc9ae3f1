"""The tables that describe bilateral business: contracts, amendments, meetings and sharing."""

import math
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from msrlab.agents.bargaining.offers import Tactic
from msrlab.exchange.errors import suggest
from msrlab.scenario.contracts.wording import (
    AboveZero,
    BuyerForecast,
    SellerForecast,
    Wording,
    WordingWithQuestions,
)
from msrlab.scenario.fields import Fraction, Name, NonNegative, Number, Positive, Switch, Table
from msrlab.scenario.markets import Bands

Patience: TypeAlias = Annotated[Number, Field(gt=0, le=1)]


class Contract(WordingWithQuestions):
    """A comparison of two forecasts, and the bargaining over its fee."""

    name: Name
    """The contract's name."""
    buyer: Name
    """The agent who receives the payment and pays the fee."""
    seller: Name
    """The agent on the other side."""
    buyer_forecast: BuyerForecast = "honest"
    """What the buyer declares: its belief, its most profitable misreport, or this forecast."""
    seller_forecast: SellerForecast = "honest"
    """The same for the seller, or a market's quote."""
    at: NonNegative = 0.0
    """When the forecasts are declared and talks open."""
    protocol: Literal["nash", "alternating"] = "nash"
    """How the fee is agreed."""
    buyer_power: Fraction = 0.5
    """Nash bargaining: the buyer's share of the surplus."""
    patience: list[Patience] = Field([0.95, 0.95], min_length=2, max_length=2)
    """Alternating offers: what waiting a round leaves of a share, for buyer and seller."""
    tactics: list[Tactic] = Field(["equilibrium", "equilibrium"], min_length=2, max_length=2)
    """Alternating offers: how the buyer and the seller play."""
    firmness: list[Positive] = Field([1.0, 1.0], min_length=2, max_length=2)
    """How late each conceding bargainer gives way: 1 is evenly, more is later."""
    round_time: Positive = 1.0
    """The time between offers."""
    deadline: NonNegative | None = None
    """The last time for an offer. Without one, conceding bargainers use the end of the run."""
    bargain_size: Switch = False
    """Whether the parties also choose how many times to take the payments."""
    max_size: AboveZero = math.inf
    """The largest size that they may choose."""
    result: Literal["recorded", "missing", "disputed"] = "recorded"
    """What becomes of the record in this run."""

    @property
    def open_ended(self) -> bool:
        """Whether alternating offers could go on for ever."""
        return self.deadline is None and "conceding" not in self.tactics

    @model_validator(mode="after")
    def _check_talks(self) -> Self:
        if self.protocol == "nash":
            for key in sorted({"tactics", "firmness", "round_time"} & self.model_fields_set):
                raise ValueError(f'`{key}` needs protocol = "alternating": set that, or drop it')
        if self.max_size < math.inf and not self.bargain_size:
            raise ValueError("`max_size` needs bargain_size = true: set that, or drop it")
        if self.buyer == self.seller:
            raise ValueError("an agent cannot deal with itself: name another `seller`")
        if self.deadline is not None and self.deadline < self.at:
            raise ValueError(f"talks open at {self.at:g}: set `deadline` to that or later")
        if self.protocol == "alternating" and self.open_ended and min(self.patience) == 1:
            raise ValueError(
                "with no cost of waiting any split is an equilibrium: "
                "set a `patience` below 1, or a `deadline`"
            )
        return self


class Amendment(Table):
    """A change to the terms of contracts whose talks have not yet opened."""

    name: Name
    """The amendment's name."""
    at: NonNegative
    """When it takes effect."""
    reason: Annotated[str, Field(min_length=1)]
    """Why it was made."""
    changes: Annotated[dict[str, Any], Field(min_length=1)]
    """The new terms, under the keys that a contract uses."""
    contracts: list[Name] | None = None
    """The contracts that it is meant for: by default, all."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in sorted(self.changes.keys() - Wording.model_fields.keys()):
            raise ValueError(
                f"{key!r} is not a term that can be amended. {suggest(key, Wording.model_fields)}"
            )
        return self


class Meetings(Table):
    """A bilateral market, in which agents meet at random and write the efficient claim."""

    name: Name
    """The name of this market."""
    between: Annotated[list[Name], Field(min_length=1)] | None = None
    """The groups whose members meet: by default, all that trade on utility."""
    rate: Positive = 1.0
    """How many meetings each member has in a unit of time."""
    bands: Bands | None = None
    """What the claims settle on: by default, every outcome."""
    opens: NonNegative = 0.0
    """When meetings start."""
    closes: NonNegative | None = None
    """When they stop: by default, at the end of the run."""


class Sharing(Table):
    """Two agents declare beliefs, and share risk as a competitive market would on those."""

    name: Name
    """The name of this deal."""
    between: Annotated[list[Name], Field(min_length=2, max_length=2)]
    """The two agents."""
    reports: Literal["strategic", "honest"] = "strategic"
    """Whether each declares what serves it best, knowing that the other does too."""
    bands: Bands | None = None
    """What the claim settles on: by default, every outcome."""
    at: NonNegative = 0.0
    """When they deal."""
