"""The keys that give a contract's terms, and the questions that a reader asks about them."""

import math
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from msrlab.exchange.contracts.rules import RuleName
from msrlab.exchange.contracts.terms import Form
from msrlab.scenario.counts import Law, PerUnit
from msrlab.scenario.draws import Chances
from msrlab.scenario.event import OutcomeList
from msrlab.scenario.fields import (
    ByName,
    ByOutcome,
    Fraction,
    InOrder,
    Limit,
    Name,
    NonNegative,
    Number,
    Positive,
    Table,
    form_of,
    one_of,
)
from msrlab.scenario.markets import Bands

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
    at: NonNegative
    """When it is known and paid."""
    bands: Bands
    """Each possible report, with the outcomes in which it is made."""


class Fallback(Table):
    """What stands in for a result that cannot be used."""

    settle_as: Name
    """The band or outcome on which the contract is then paid."""


def _form_of_term(value: Any) -> str:
    if isinstance(value, str):
        return "(word)"
    if isinstance(value, MarketQuote) or (
        isinstance(value, dict) and isinstance(value.get("market", value.get("extraction")), str)
    ):
        return "(quote)"
    is_matrix = isinstance(value, list) and any(isinstance(row, list) for row in value)
    return "(matrix)" if is_matrix else form_of(value)


def _either(expected: str) -> Discriminator:
    return one_of(expected, _form_of_term)


Candour: TypeAlias = Annotated[Literal["honest", "best"], Tag("(word)")]
Stated: TypeAlias = InOrder | ByName | Annotated[Law, Tag("(law)")]
BuyerForecast: TypeAlias = Annotated[
    Candour | Stated, _either('"honest", "best" or a forecast; only the seller can use a quote')
]
SellerForecast: TypeAlias = Annotated[
    Candour | Stated | Annotated[MarketQuote, Tag("(quote)")],
    _either('"honest", "best", a forecast, or { market = "NAME", extraction = "raw" }'),
]
Weights: TypeAlias = Annotated[
    InOrder | ByName | Annotated[PerUnit, Tag("(per unit)")],
    one_of("a list in order, a table by band, or { per_unit = 1 }"),
]
Distances: TypeAlias = Annotated[
    InOrder | ByName | Annotated[list[list[NonNegative]], Tag("(matrix)")],
    _either("each band's place on a line, or a list with a row of distances for each band"),
]
Remedy: TypeAlias = Annotated[
    Annotated[Literal["void"], Tag("(word)")] | Annotated[Fallback, Tag("(table)")],
    _either('"void", or a fallback such as { settle_as = "middle" }'),
]


class ValuedSignal(Table):
    """A source of information whose value to the buyer is wanted."""

    name: Name
    """What the source is."""
    likelihood: Annotated[dict[Name, ByOutcome], Field(min_length=1, max_length=16)]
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

    @property
    def spread(self) -> tuple[float, float]:
        bid, ask = (self.bid, self.ask) if self.fee is None else (self.fee, self.fee)
        assert bid is not None and ask is not None
        return bid, ask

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
    rule: RuleName = "log"
    """How the two forecasts turn into a payment."""
    unit: Positive
    """The money paid for one unit of the rule: for "log", one doubling."""
    cap: AboveZero = math.inf
    """The largest payment either way."""
    floor: Fraction = 0.0
    """The least probability that a declared forecast may give a band."""
    bands: Bands | None = None
    """What the contract settles on: by default, every outcome."""
    weights: Weights | None = None
    """For "ranked", the weight of the threshold below each band but the first; for "log", of
    each band."""
    distances: Distances | None = None
    """For "transport": each band's place on a line, or the distance between every two."""
    form: Form = "swap"
    """A swap pays both ways, an option only to the buyer, and a note is funded in advance."""
    strike: Number = 0.0
    """An option pays what the comparison exceeds this by."""
    principal: Positive | None = None
    """What a note's buyer puts up, and can lose at most: by default, its largest payment."""
    stages: list[Stage] = Field([], max_length=20)
    """Early reports, each paid on forecasts that are conditional on those before it."""
    if_missing: Remedy = "void"
    """What happens if no result is recorded."""
    if_disputed: Remedy = "void"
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


class WordingWithQuestions(Wording):
    """Terms, with the further questions to answer about them."""

    finer_bands: Bands | None = None
    """The finer record to compare with `bands`: by default, every outcome."""
    signals: list[ValuedSignal] = Field([], max_length=8)
    """Signals to value, and to test for being garblings of each other."""
    quoted_fees: list[QuotedFee] = Field([], max_length=100)
    """Quotes from which to bound the probability of each band."""


class Comparison(WordingWithQuestions):
    """Two forecasts and the terms on which to compare them, outside any run."""

    outcomes: OutcomeList
    buyer: Chances
    seller: Chances
