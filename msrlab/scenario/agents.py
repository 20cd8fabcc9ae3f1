"""The `[[agents]]` tables: one model for each strategy."""

import math
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeAlias, Union

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from msrlab.agents.strategies import (
    bayesian,
    bluffer,
    herder,
    kelly,
    manipulator,
    noise,
    plugin,
    replay,
    tamperer,
    utility,
)
from msrlab.agents.strategies.tamperer import Tampering
from msrlab.agents.strategies.traits import Traits
from msrlab.exchange.contracts.terms import FORMS, Form
from msrlab.scenario.data_files import Forecasts, Log
from msrlab.scenario.draws import PerMember
from msrlab.scenario.event import Outcomes
from msrlab.scenario.fields import (
    LARGEST_AMOUNT,
    SMALLEST_SCALE,
    Count,
    ErrorSize,
    Fraction,
    Limit,
    Name,
    NonNegative,
    Switch,
    Table,
)
from msrlab.scenario.member_values import (
    Activity,
    Allowance,
    Amount,
    Belief,
    Bias,
    Exposure,
    Price,
    Tolerance,
    within,
)

# TOML has no null, and `--set` needs a way to take an aim away.
_BEST_IS_NONE = BeforeValidator(
    lambda aim: None if aim == "best" else aim, json_schema_input_type=Price | Literal["best"]
)


class Agent(Table):
    """One agent or a group. Every value is per member."""

    traits: ClassVar[Traits]

    name: Name
    """Its name in reports and in `--set`."""
    count: Count = 1
    """How many members."""
    strategy: str
    """How it trades."""
    belief: Belief | None = None
    """Its probability for each outcome."""
    forecasts: Forecasts | None = None
    """Beliefs from a CSV file, in place of `belief` and `count`."""
    floor: Fraction | None = None
    """Raise probabilities below this to it."""
    bias: Bias = 0.0
    """Added to its log odds of the first outcome, or by outcome to its log probabilities."""
    shared_error: ErrorSize = 0.0
    """The standard deviation of an error in log odds that all members share, new in each run."""
    private_view: ErrorSize = 0.0
    """The standard deviation of each member's own lasting error, in log odds."""
    whim: ErrorSize = 0.0
    """The standard deviation of a fresh error in the log odds that it trades on at each visit."""
    risk_tolerance: Tolerance = math.inf
    """τ in exponential utility, in money."""
    exposure: Exposure | None = None
    """What it gains or loses in each outcome outside the exchange."""
    exposure_scale: Annotated[
        PerMember, within(-LARGEST_AMOUNT, LARGEST_AMOUNT, "at most 1e15 in size")
    ] = 1.0
    """Multiplies the exposure."""
    cash: Allowance = math.inf
    """The most that it can lock up as worst losses."""
    own_limit: Allowance = math.inf
    """Its own limit on its position. The tighter of this and the exchange's applies."""
    mandate: list[Form] = list(FORMS)  # noqa: RUF012
    """The forms of bilateral contract that it may hold; all by default."""
    markets: list[Name] | None = None
    """The markets that it visits; all by default."""
    rate: Amount = 1.0
    """Poisson arrivals for each member and unit of time."""
    times: list[NonNegative] | None = None
    """Set times of arrival, in place of `rate`."""
    activity: Activity | None = None
    """Relative rates in equal parts of the run, such as [3, 1, 2]. `rate` stays the mean."""
    visit_cost: Amount = 0.0
    """What each arrival costs it, outside the exchange. It counts in its gain."""
    enters: NonNegative = 0.0
    """It makes no trade before this time."""
    leaves: Limit = math.inf
    """It makes no trade after this time, and keeps what it holds."""
    absent: Annotated[int, Field(strict=True, ge=0)] = 0
    """So many of its members, the last, never come to a market."""
    stake: Amount | None = None
    """Makes it an attacker, paid this times the target's fixing price outside the market."""
    target: Name | None = None
    """The outcome or band of its first market that its `stake` is on."""
    dishonest: Fraction = 1.0
    """An attacker's chance of attacking in a run. Otherwise it is an honest utility trader."""

    @property
    def attacks(self) -> bool:
        return self.target is not None

    def spells(self, duration: float) -> list[tuple[float, float, float]]:
        """The start and end of each stretch of steady arrivals, and what multiplies its `rate`."""
        weights, spells = self.activity or [1.0], []
        parts, total = len(weights), sum(weights)
        for part, weight in enumerate(weights):
            start = max(self.enters, duration * (part / parts))
            end = min(self.leaves, duration * ((part + 1) / parts))
            if start < end and weight:
                spells.append((start, end, weight / total * parts))
        return spells

    # What any agent may be asked. A strategy's own keys change the answers.

    @property
    def cheats(self) -> bool:
        """Whether it ever does."""
        return self.attacks and self.dishonest > 0

    @property
    def suspects(self) -> float:
        return 0.0

    @property
    def accounts_each(self) -> int:
        return 1

    @property
    def cost_of_accounts(self) -> float:
        return 0.0

    @property
    def unwinds(self) -> bool:
        return False

    @property
    def trade_log(self) -> Log | None:
        return None

    @property
    def threshold_paid(self) -> float | None:
        return None

    @property
    def decision_paid(self) -> str | None:
        return None

    def tampering(self, outcomes: Outcomes) -> Tampering | None:
        return None

    def made_honest(self) -> "Agent":
        """The same person, with nothing at stake outside and no tactic."""
        honest = {"stake": None, "target": None, "dishonest": 1.0}
        if self.traits.optimises:
            return self.model_copy(update=honest)
        kept = {key: getattr(self, key) for key in Agent.model_fields.keys() - {"strategy"}}
        return UtilityTrader.model_construct(self.model_fields_set & kept.keys(), **kept | honest)

    @model_validator(mode="after")
    def _can_be_honest(self) -> Self:
        if self.dishonest == 1:
            return self
        if not self.attacks and not isinstance(self, Bluffer):
            raise ValueError("`dishonest` is an attacker's chance of attacking: give it a `target`")
        if (self.belief is None and self.forecasts is None) or self.traits.replays:
            raise ValueError("when it is not `dishonest` it trades on a `belief`: give it one")
        if self.accounts_each > 1:
            raise ValueError("an honest trader has one account: set `accounts` or `dishonest` to 1")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for one, other in (("rate", "times"), ("belief", "forecasts"), ("count", "forecasts")):
            if {one, other} <= self.model_fields_set:
                raise ValueError(f"give `{one}` or `{other}`, not both")
        if self.activity is not None and (self.times is not None or self.traits.replays):
            raise ValueError("`activity` varies a `rate`, and its times are set: remove `activity`")
        if self.activity is not None and not any(self.activity):
            raise ValueError("`activity` is 0 throughout: raise a part, or set `rate` to 0")
        for key in ("bias", "shared_error", "private_view"):
            if getattr(self, key) and self.belief is None and self.forecasts is None:
                raise ValueError(f"`{key}` changes a belief: give it a `belief`")
        if self.whim and not (self.traits.compiled and self.traits.optimises):
            raise ValueError("only utility traders, herders and Kelly traders have a `whim`")
        if self.leaves < self.enters:
            raise ValueError("it leaves before it enters: raise `leaves`")
        if self.stake is not None and self.target is None:
            raise ValueError("a `stake` needs a `target`, the outcome on whose fixing it is paid")
        if self.attacks and self.stake is None and not self.traits.attacks:
            raise ValueError("a `target` needs a `stake`, which is paid times the target's fixing")
        return self

    @classmethod
    def hint_for(cls, unknown_key: str, known: list[str]) -> str:
        owners = [name for name, model in STRATEGIES.items() if unknown_key in model.model_fields]
        if owners:
            return f'It belongs with strategy = "{owners[0]}".'
        return super().hint_for(unknown_key, known)


class Believer(Agent):
    """An agent whose strategy needs a belief."""

    @model_validator(mode="after")
    def _has_belief(self) -> Self:
        if self.belief is None and self.forecasts is None:
            raise ValueError("needs a `belief`, such as [0.7, 0.3], or an [agents.forecasts] table")
        return self


class UtilityTrader(Believer):
    """Makes the trade that most raises its certainty equivalent."""

    traits = utility.TRAITS
    strategy: Literal["utility"] = "utility"
    risk_tolerance: Tolerance
    """τ in exponential utility, in money; inf is risk-neutral."""


class Herder(UtilityTrader):
    """A utility trader who blends the quote of its first market into its belief."""

    traits = herder.TRAITS
    strategy: Literal["herder"]  # type: ignore[assignment]
    trust: Annotated[PerMember, within(0, 1, "from 0 to 1")]
    """The quote's weight in a geometric pool with its own belief."""
    discount: Fraction = 1.0
    """The share of its trust that it withdraws while a large position is disclosed."""


class Bayesian(UtilityTrader):
    """A utility trader who reads others' signals out of their trades."""

    traits = bayesian.TRAITS
    strategy: Literal["bayesian"]  # type: ignore[assignment]
    suspicion: Fraction = 0.0
    """The chance that it gives each account of trading for an attacker, whatever its signals."""

    @property
    def suspects(self) -> float:
        return self.suspicion


class Bluffer(Bayesian):
    """A Bayesian who hides its signal at first."""

    traits = bluffer.TRAITS
    strategy: Literal["bluffer"]  # type: ignore[assignment]
    tactic: Literal["opposite", "wait", "honest"] = "opposite"
    """What it does before `corrects`."""
    corrects: NonNegative | None = None
    """From this time on it trades honestly; by default the last of its `times`."""

    @model_validator(mode="after")
    def _corrects_some_time(self) -> Self:
        if self.corrects is None and not self.times:
            raise ValueError("needs `corrects`, the time from which it trades honestly, or `times`")
        return self

    @property
    def cheats(self) -> bool:
        return (self.attacks or self.tactic != "honest") and self.dishonest > 0

    def made_honest(self) -> Agent:
        return super().made_honest().model_copy(update={"tactic": "honest"})


class KellyTrader(Believer):
    """Makes the trade that most raises the expected logarithm of its wealth."""

    strategy: Literal["kelly"]
    cash: Annotated[PerMember, within(SMALLEST_SCALE, LARGEST_AMOUNT, "from 1e-12 to 1e15")]
    """Its wealth at the start."""
    fraction: Annotated[PerMember, within(1e-6, 1, "from 1e-6 to 1")] = 1.0
    """The share of its cash that it bets with; 0.5 is half Kelly."""
    trust: Annotated[PerMember, within(0, 1, "from 0 to 1")] = 0.0
    """The weight of its first market's quote in a linear pool with its own belief."""
    discount: Fraction = 1.0
    """The share of its trust that it withdraws while a large position is disclosed."""

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        return kelly.TRAITS if self.trust == 0 else kelly.TRUSTING

    @model_validator(mode="after")
    def _bold_by_wealth(self) -> Self:
        if "risk_tolerance" in self.model_fields_set:
            raise ValueError("a Kelly trader's `cash` is its tolerance: remove `risk_tolerance`")
        return self


class NoiseTrader(Agent):
    """Buys shares of a random outcome."""

    traits = noise.TRAITS
    strategy: Literal["noise"]
    size: Amount
    """How many shares at each arrival."""


class Attacker(Agent):
    """A built-in attacker, which buys one outcome in its first market."""

    target: Name
    """The outcome or band that it buys."""
    push_to: Annotated[Price | None, _BEST_IS_NONE] = None
    """It buys until the quote reaches this. With "best", the default, it makes its best trade."""
    push_by: Annotated[PerMember, within(-100, 100, "from -100 to 100")] | None = None
    """In place of `push_to`: it buys until the quote is this far above its belief, in log odds."""
    start: Amount = 0.0
    """It buys from this time on."""
    slice: Allowance = math.inf
    """The most shares at one arrival."""
    budget: Allowance = math.inf
    """The most that it spends on shares and fees, over all its accounts."""
    accounts: Count = 1
    """How many accounts it trades through."""
    account_cost: NonNegative = 0.0
    """What each account after the first costs it."""

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        if self.push_to is not None and self.push_by is not None:
            raise ValueError("give `push_to` or `push_by`, not both")
        return self

    @property
    def accounts_each(self) -> int:
        return self.accounts

    @property
    def cost_of_accounts(self) -> float:
        return self.account_cost * (self.accounts - 1)


class Manipulator(Attacker):
    """Is paid outside the market according to the fixing. With no aim, it makes its best trade."""

    traits = manipulator.TRAITS
    strategy: Literal["manipulator"]
    stake: Amount
    """It is paid this times the target's fixing price."""
    threshold: Fraction | None = None
    """If given, it is paid the whole stake when the fixing reaches this, and otherwise nothing."""
    wants: Name | None = None
    """If given, it is paid the whole stake if the markets decide on this, and else nothing."""
    unwind: Switch = False
    """Whether it sells its shares once the market has fixed."""

    @property
    def unwinds(self) -> bool:
        return self.unwind

    @property
    def threshold_paid(self) -> float | None:
        return self.threshold

    @property
    def decision_paid(self) -> str | None:
        return self.wants


class Tamperer(Attacker, Believer):
    """Buys an outcome, then pays to bring it about if that is worth the cost."""

    traits = tamperer.TRAITS
    strategy: Literal["tamperer"]
    cost: Amount
    """What an attempt costs."""
    success: Fraction = 1.0
    """The chance that an attempt works."""
    changes: Literal["result", "record"] = "result"
    """Whether it changes what happens, or only what is recorded and paid on."""

    @model_validator(mode="after")
    def _has_aim(self) -> Self:
        if self.push_to is None and self.push_by is None:
            raise ValueError("needs `push_to` or `push_by`, to say how much it buys")
        return self

    def tampering(self, outcomes: Outcomes) -> Tampering:
        return Tampering(outcomes.index(self.target), self.success, self.changes == "record")


class Replayed(Agent):
    """Moves the quote to each price in a real market's log."""

    traits = replay.TRAITS
    strategy: Literal["replay"]
    log: Log
    """The trades to repeat."""

    @model_validator(mode="after")
    def _timed_by_the_log(self) -> Self:
        for key in sorted(
            {"count", "absent", "rate", "times", "forecasts"} & self.model_fields_set
        ):
            raise ValueError(f"the log says who trades and when: remove `{key}`")
        return self

    @property
    def trade_log(self) -> Log:
        return self.log


class Custom(Agent):
    """Runs a strategy of your own, which `--plugin` or `msrlab.register` provides."""

    traits = plugin.TRAITS
    options: dict[str, Any] = {}  # noqa: RUF012
    """Anything that the strategy reads from `view.options`."""


STRATEGIES: dict[str, type[Agent]] = {
    "utility": UtilityTrader,
    "herder": Herder,
    "bayesian": Bayesian,
    "bluffer": Bluffer,
    "kelly": KellyTrader,
    "noise": NoiseTrader,
    "manipulator": Manipulator,
    "tamperer": Tamperer,
    "replay": Replayed,
}


def model_of(entry: Any) -> type[Agent]:
    """The model that reads an `[[agents]]` table."""
    if not isinstance(entry, dict):
        return type(entry) if isinstance(entry, Agent) else Custom
    name = entry.get("strategy", "utility")
    return STRATEGIES.get(name, Custom) if isinstance(name, str) else Custom


if TYPE_CHECKING:
    AnyAgent: TypeAlias = Agent
else:
    _TAGS = {model: f"({name})" for name, model in (STRATEGIES | {"custom": Custom}).items()}

    def _strategy_of(entry):
        return _TAGS[model_of(entry)]

    AnyAgent = Annotated[
        Union[*(Annotated[model, Tag(tag)] for model, tag in _TAGS.items())],
        Discriminator(_strategy_of),
    ]
