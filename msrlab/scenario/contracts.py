"""The tables that describe bilateral business: contracts, amendments, meetings and sharing."""

import math
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, StrictBool, model_validator

from msrlab.exchange.errors import suggest
from msrlab.scenario.counts import Law, PerUnit
from msrlab.scenario.fields import (
    ByOutcome,
    Fraction,
    Limit,
    Name,
    NonNegative,
    Number,
    Positive,
    Table,
)

# Band name to its outcomes, or for an event that is a count, the cuts at which bands start.
Bands: TypeAlias = dict[Name, list[Name | int]] | list[Number]
Patience: TypeAlias = Annotated[Number, Field(gt=0, le=1)]
Tactic: TypeAlias = Literal["equilibrium", "conceding"]
AboveZero: TypeAlias = Annotated[Limit, Field(gt=0)]


class MarketQuote(Table):
    """A forecast taken from a market's quote."""

    market: Name
    """The market."""
    extraction: Literal["raw", "corrected"]
    """The quote as it stands, or with the traders' demand for hedging taken out."""
    at: NonNegative | None = None
    """When the quote is read: by default, when the contract's talks open."""


class Stage(Table):
    """An early report on which part of the contract is paid."""

    name: Name
    """What is reported."""
    at: NonNegative = 0.0
    """When it is known and paid."""
    bands: Bands
    """Each possible report, with the outcomes in which it is made."""


class Fallback(Table):
    """What stands in for a result that cannot be used."""

    settle_as: Name | int
    """The band or outcome on which the contract is then paid."""


class Signal(Table):
    """A source of information whose value to the buyer is wanted."""

    name: Name
    """What the source is."""
    likelihood: dict[Name, ByOutcome]
    """Each message, with its chance in each of the contract's bands."""


class QuotedFee(Table):
    """A fee at which some payment is quoted."""

    payments: ByOutcome | None = None
    """What is paid in each of the contract's bands: by default, this contract's payments."""
    fee: Number | None = None
    """The quoted fee."""
    bid: Number | None = None
    """With `ask`, a spread in place of `fee`."""
    ask: Number | None = None
    """See `bid`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.fee is None, self.fee is None) != (self.bid is not None, self.ask is not None):
            raise ValueError("give either `fee`, or both `bid` and `ask`")
        if self.bid is not None and self.ask is not None and self.bid > self.ask:
            raise ValueError("the bid is above the ask: swap them")
        return self


class Wording(Table):
    """The terms of a contract, which an amendment can change."""

    definition: str = ""
    """In words, what is observed and who keeps the record."""
    rule: Literal["log", "brier", "ranked", "ratio", "hellinger", "transport"] = "log"
    """How the two forecasts turn into a payment."""
    unit: Positive
    """The money paid for one unit of the rule: for "log", one doubling."""
    cap: AboveZero = math.inf
    """The largest payment either way."""
    floor: Fraction = 0.0
    """The least probability that a declared forecast may give a band."""
    bands: Bands | None = None
    """What the contract settles on: by default, every outcome."""
    weights: list[NonNegative] | dict[Name, NonNegative] | PerUnit | None = None
    """For "ranked", the weight of the threshold below each band but the first; for "log", of
    each band."""
    distances: list[Number] | list[list[NonNegative]] | dict[Name, Number] | None = None
    """For "transport": each band's place on a line, or the distance between every two."""
    form: Literal["swap", "option", "note"] = "swap"
    """A swap pays both ways, an option only to the buyer, and a note is funded in advance."""
    strike: Number = 0.0
    """An option pays what the comparison exceeds this by."""
    principal: Positive | None = None
    """What a note's buyer puts up, and can lose at most: by default, its largest payment."""
    stages: list[Stage] = Field([], max_length=20)
    """Early reports, each paid on forecasts that are conditional on those before it."""
    if_missing: Literal["void"] | Fallback = "void"
    """What happens if no result is recorded."""
    if_disputed: Literal["void"] | Fallback = "void"
    """What happens if the result is disputed."""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if self.weights is not None and self.rule not in ("ranked", "log"):
            raise ValueError(
                '`weights` need rule = "ranked" or "log": change the rule or drop them'
            )
        if self.distances is not None and self.rule != "transport":
            raise ValueError('`distances` need rule = "transport": change the rule or drop them')
        if self.strike and self.form != "option":
            raise ValueError('a `strike` needs form = "option": change the form or drop it')
        if self.principal and self.form != "note":
            raise ValueError('a `principal` needs form = "note": change the form or drop it')
        if self.strike >= self.cap:
            raise ValueError("the option could never pay: set `strike` below `cap`")
        if self.stages and (self.rule in ("ranked", "transport") or self.weights is not None):
            raise ValueError(
                'stages have no common order or distance: use rule = "log", "brier", "ratio" '
                'or "hellinger" without `weights`, or drop `stages`'
            )
        if self.stages and (self.form == "option" or self.principal):
            raise ValueError(
                "an option or a `principal` limits the total, which stages pay in parts: "
                "use `cap`, which limits each stage, or drop `stages`"
            )
        return self


class Reading(Wording):
    """Terms, with the further questions to answer about them."""

    finer_bands: Bands | None = None
    """The finer record to compare with `bands`: by default, every outcome."""
    signals: list[Signal] = Field([], max_length=12)
    """Signals to value, and to test for being garblings of each other."""
    quoted_fees: list[QuotedFee] = Field([], max_length=1000)
    """Quotes from which to bound the probability of each band."""


class Contract(Reading):
    """A comparison of two forecasts, and the bargaining over its fee."""

    name: Name
    """The contract's name."""
    buyer: Name
    """The agent who receives the payment and pays the fee."""
    seller: Name
    """The agent on the other side."""
    buyer_forecast: Literal["honest", "best"] | Law | ByOutcome = "honest"
    """What the buyer declares: its belief, its most profitable misreport, or this forecast."""
    seller_forecast: Literal["honest", "best"] | MarketQuote | Law | ByOutcome = "honest"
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
    bargain_size: StrictBool = False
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
