"""A scenario file as a whole."""

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field

from msrlab.scenario.agents import AnyAgent
from msrlab.scenario.contracts.tables import Amendment, Contract, Meetings, Sharing
from msrlab.scenario.event import Event
from msrlab.scenario.fields import Positive, Table
from msrlab.scenario.markets import Market
from msrlab.scenario.member_columns import with_unread_columns
from msrlab.scenario.news import JointLaw, Shock, Signal
from msrlab.scenario.renewals import Renewals
from msrlab.scenario.rules import Rules
from msrlab.scenario.seat import Seat
from msrlab.scenario.series import Series
from msrlab.scenario.study import Study

Seed: TypeAlias = Annotated[int, Field(strict=True, ge=0, lt=2**63)]

BESIDE_RENEWALS = {
    "title",
    "description",
    "seed",
    "population_seed",
    "duration",
    "rules",
    "renewals",
}


class Scenario(Table):
    """An event, the markets on it, the agents who trade and the rules that they trade under."""

    title: str = ""
    description: str = ""
    """What to look for."""
    seed: Seed = 0
    population_seed: Seed | None = None
    """Draws the members of groups, so that other seeds keep the same people; by default `seed`."""
    duration: Positive
    """How long the run lasts, in any one unit of time. A replay may leave it to its log."""
    event: Event
    markets: list[Market] = Field(default_factory=list)
    agents: list[Annotated[AnyAgent, BeforeValidator(with_unread_columns)]] = Field(
        default_factory=list
    )
    rules: Rules = Field(default_factory=Rules)
    signals: list[Signal] = Field(default_factory=list)
    joint_laws: list[JointLaw] = Field(default_factory=list)
    shocks: list[Shock] = Field(default_factory=list)
    contracts: list[Contract] = Field(default_factory=list, max_length=200)
    """Comparisons of two agents' forecasts, and the bargaining over their fees."""
    amendments: list[Amendment] = Field(default_factory=list, max_length=100)
    """Changes to the terms of contracts whose talks have not yet opened."""
    meetings: list[Meetings] = Field(default_factory=list, max_length=100)
    """Bilateral markets, in which agents meet at random."""
    sharing: list[Sharing] = Field(default_factory=list, max_length=100)
    """Pairs who share risk on the beliefs that they declare."""
    series: Series | None = None
    """The same markets again and again, with wealth carried over."""
    seat: Seat | None = None
    """Orders given by hand, in one trader's place."""
    renewals: Renewals | None = None
    study: Study | None = None


class WithoutTrade(Scenario):
    """`[renewals]` is a calculation, so a file with nothing to simulate may leave these out."""

    duration: Positive = 1.0
    event: Event = Field(default_factory=lambda: Event.model_construct(outcomes=[]))


def has_no_event(data: dict[str, Any]) -> bool:
    return "renewals" in data and data.keys() <= BESIDE_RENEWALS


def checked(data: dict[str, Any]) -> Scenario:
    idle = "renewals" in data and "event" in data and not data.keys() & {"agents", "markets"}
    return (WithoutTrade if idle or has_no_event(data) else Scenario).model_validate(data)
