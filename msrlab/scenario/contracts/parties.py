"""Finding the agents who are to make a deal."""

from collections.abc import Sequence
from typing import NamedTuple

from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.event import Outcomes, position_of
from msrlab.scenario.groups import Group
from msrlab.scenario.problems import at_key


class Setting(NamedTuple):
    outcomes: Outcomes
    listings: Sequence[Listing]
    groups: dict[str, Group]
    duration: float


def group_named(name: str, setting: Setting) -> Group:
    if name not in setting.groups:
        position_of(name, list(setting.groups), "agent")
    return setting.groups[name]


def party_named(key: str, name: str, time: float, setting: Setting) -> Group:
    with at_key(key):
        group = group_named(name, setting)
        if group.members * group.accounts_each > 1:
            raise ValueError(
                f"{name!r} has several members or accounts: name a single agent, "
                "or let the group deal in [[meetings]]"
            )
        if group.beliefs is None:
            raise ValueError(f"{name!r} cannot value a deal: give it a `belief`")
        if group.spec.traits.wealth_effect:
            raise ValueError(
                f'{name!r} has log utility, and cannot bargain: use strategy = "utility"'
            )
        if not group.spec.enters <= time <= group.spec.leaves:
            raise ValueError(f"{name!r} is away at time {time:g}: change `at`, or its stay")
        return group
