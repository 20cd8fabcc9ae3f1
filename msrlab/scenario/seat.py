"""The `[seat]` table: one trader whose orders are given by hand, in place of its strategy."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.event import position_of
from msrlab.scenario.fields import Count, Name, Number, Table
from msrlab.scenario.groups import Group
from msrlab.scenario.problems import KeyProblem, at_key


class GivenOrder(Table):
    """One order."""

    visit: Count
    """At which of the trader's arrivals it is sent, from 1."""
    market: Name
    """Where."""
    shares: list[Number]
    """How many to buy of each outcome or band."""


class Seat(Table):
    """A trader who comes when its strategy would, and sends these orders instead."""

    agent: Name
    """Whose place is taken."""
    member: Annotated[int, Field(strict=True, ge=0)] = 0
    """Which of its members, from 0."""
    orders: list[GivenOrder] = Field(default_factory=list)
    """As the dashboard and `msrlab.environment` record them."""


def check_seat(
    seat: Seat, groups: Sequence[Group], listings: Sequence[Listing], many_runs: bool
) -> None:
    if many_runs:
        raise KeyProblem("seat: its orders answer one run: remove it, or the study or series")
    with at_key("seat.agent"):
        group = groups[position_of(seat.agent, [each.name for each in groups], "agent")]
    if not (group.markets and group.present):
        raise KeyProblem(f"seat.agent: {group.name} visits no market: choose one that does")
    if seat.member >= group.present:
        raise KeyProblem(f"seat.member: give one from 0 to {group.present - 1}")
    widths = {listings[market].name: len(listings[market].bands) for market in group.markets}
    for number, order in enumerate(seat.orders, 1):
        with at_key(f"seat.orders.{number}"):
            position_of(order.market, list(widths), "market")
            if len(order.shares) != widths[order.market]:
                raise ValueError(f"give {widths[order.market]} amounts of shares")
