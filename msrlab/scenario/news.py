"""The tables of things that happen during a run: signals and exposure shocks."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, Tag, model_validator

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.scenario.agents import Agent
from msrlab.scenario.event import Outcomes, as_probabilities, position_of, require_distinct
from msrlab.scenario.fields import (
    ErrorSize,
    Fraction,
    LogOdds,
    Name,
    NonNegative,
    Switch,
    Table,
    one_of,
)
from msrlab.scenario.member_values import Exposure
from msrlab.scenario.problems import at_key, require_within_run
from msrlab.scenario.questions import together
from msrlab.scenario.study import Texts


class Happening(Table):
    name: Name
    """Its name in reports and in `--set`."""
    times: list[NonNegative] | None = None
    """When it happens."""
    rate: NonNegative | None = None
    """In place of `times`: how often it happens at random, for each unit of time."""
    to: list[Name] | None = None
    """The agents that it reaches; all by default."""

    @model_validator(mode="after")
    def _timed(self) -> Self:
        if (self.times is None) == (self.rate is None):
            raise ValueError("needs either `times`, such as [10, 20], or a `rate`")
        return self

    def expected(self, duration: float) -> float:
        return len(self.times) if self.times is not None else (self.rate or 0.0) * duration


class Signal(Happening):
    """Evidence about the outcome, drawn anew each time, which its receivers update on."""

    values: Annotated[list[Name], Field(min_length=2, max_length=1000)]
    """What it can say."""
    on: Texts | None = None
    """The question, or questions, by whose outcomes `likelihood` goes; by default all."""
    likelihood: (
        Annotated[
            Annotated[list[list[Fraction]], Tag("(list)")]
            | Annotated[dict[str, list[Fraction]], Tag("(table)")],
            one_of("the chances of its values in each outcome, such as { yes = [0.8, 0.2], ... }"),
        ]
        | None
    ) = None
    """For each outcome, the chance of each value. Not for a signal in a joint law."""
    private: Switch = False
    """Whether each member gets a draw of its own."""
    value: Name | None = None
    """Fixes what it says."""
    cost: NonNegative = 0.0
    """A recipient gets it only by paying this, which it does if the signal is worth more."""
    bias: LogOdds = 0.0
    """Added, unknown to its receivers, to the log odds of its first value against its last."""
    shared_error: ErrorSize = 0.0
    """The standard deviation of a further bias, which all its draws share, new in each run."""

    @property
    def leans(self) -> bool:
        return bool(self.bias or self.shared_error)

    @model_validator(mode="after")
    def _free_to_lean(self) -> Self:
        if self.leans and (self.value is not None or self.likelihood is None):
            raise ValueError("a `bias` or a `shared_error` needs a `likelihood`, and no `value`")
        return self


class JointLaw(Table):
    """The joint law of the outcome and some signals, each of which comes once."""

    signals: Annotated[list[Name], Field(min_length=1, max_length=16)]
    """Their names, in the order of the levels of `law`."""
    law: dict[str, list[Any]]
    """For each outcome, nested lists with one level for each signal. All entries sum to 1."""


class Shock(Happening):
    """A change in what agents have to insure."""

    exposure: Exposure
    """Added to each member's exposure, before its `exposure_scale`."""


class SignalPlan(NamedTuple):
    signal: Signal
    groups: Indices
    public: bool  # Whether everybody with a belief hears the same.
    law: Matrix  # P(values | outcome), over all the signals of its joint law if it has one.
    joint: tuple[str, ...]  # The names of those signals; empty if it stands alone.
    value: int | None


class ShockPlan(NamedTuple):
    shock: Shock
    groups: Indices
    change: Vector


class Audience:
    """The agents that news can reach, listed once for all signals and shocks."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents, self._places = agents, {agent.name: i for i, agent in enumerate(agents)}
        self._believes = np.array([a.belief is not None or a.forecasts is not None for a in agents])
        self._everybody, self.believers = np.arange(len(agents)), np.flatnonzero(self._believes)

    def named(self, names: Sequence[str] | None) -> Indices:
        if names is None:
            return self._everybody
        return np.array(sorted({self._place(name) for name in names}), np.int64)

    def listening(self, names: Sequence[str] | None) -> Indices:
        if names is None:
            return self.believers
        groups = self.named(names)
        for group in groups.tolist():
            if not self._believes[group]:
                name = self._agents[group].name
                raise ValueError(f"{name!r} has no belief to update: give it one, or leave it out")
        return groups

    def _place(self, name: str) -> int:
        if name in self._places:
            return self._places[name]
        return position_of(name, list(self._places), "agent")  # It raises, with a suggestion.


def plan_shock(shock: Shock, outcomes: Outcomes, audience: Audience, duration: float) -> ShockPlan:
    key = f"shocks.{shock.name}"
    require_within_run(f"{key}.times", shock.times or [], duration)
    with at_key(f"{key}.to"):
        groups = audience.named(shock.to)
    with at_key(f"{key}.exposure"):
        return ShockPlan(shock, groups, outcomes.amounts(shock.exposure))


def joint_table(joint: JointLaw, signals: Sequence[Signal], outcomes: Outcomes) -> Matrix:
    """P(outcome, values), with the outcome's axis first."""
    require_distinct(joint.signals)
    names = [signal.name for signal in signals]
    shape = [len(signals[position_of(name, names, "signal")].values) for name in joint.signals]
    table = np.array(outcomes.in_order(joint.law), object)
    if list(table.shape[1:]) != shape or any(type(cell) not in (int, float) for cell in table.flat):
        wanted = " by ".join(map(str, shape))
        raise ValueError(f"`law` needs nested lists of {wanted} numbers for each outcome")
    if not np.isfinite(table.astype(float)).all():
        raise ValueError("`law` must hold probabilities, not inf or nan")
    return as_probabilities(table.ravel().tolist()).reshape(table.shape)


def plan_signal(
    signal: Signal,
    joints: dict[tuple[str, ...], Matrix],
    outcomes: Outcomes,
    audience: Audience,
    duration: float,
) -> SignalPlan:
    key = f"signals.{signal.name}"
    require_within_run(f"{key}.times", signal.times or [], duration)
    with at_key(f"{key}.to"):
        groups = audience.listening(signal.to)
    with at_key(f"{key}.values"):
        require_distinct(signal.values)
    with at_key(f"{key}.value"):
        value = None if signal.value is None else position_of(signal.value, signal.values, "value")
    with at_key(key):
        joint, law = _law_of(signal, joints, outcomes)
    public = len(groups) == len(audience.believers) and not signal.private and not joint
    return SignalPlan(signal, groups, public and not signal.cost, law, joint, value)


def _law_of(
    signal: Signal, joints: dict[tuple[str, ...], Matrix], outcomes: Outcomes
) -> tuple[tuple[str, ...], Matrix]:
    holding = [names for names in joints if signal.name in names]
    if len(holding) + (signal.likelihood is not None) != 1:
        raise ValueError("needs either a `likelihood` or a place in one [[joint_laws]] table")
    with at_key(f"signals.{signal.name}.on"):
        if signal.on and signal.likelihood is None:
            raise ValueError("a joint law goes by all questions: remove this")
        about, answer = together(outcomes, signal.on or ())
    if signal.likelihood is not None:
        with at_key(f"signals.{signal.name}.likelihood"):
            rows = about.in_order(signal.likelihood)
            values = Outcomes(tuple(signal.values))
            return (), np.array([values.probabilities(row) for row in rows])[answer]
    if signal.private or len(signal.times or []) != 1:
        raise ValueError("a signal in a joint law is drawn once: give one time, and no `private`")
    table = joints[holding[0]]
    chance = table.sum(axis=tuple(range(1, table.ndim)), keepdims=True)
    return holding[0], table / np.where(chance > 0, chance, 1.0)
