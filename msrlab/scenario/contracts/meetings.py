"""Meetings and sharing, resolved against the event and the agents."""

from typing import NamedTuple

from msrlab.exchange.contracts.observation import Observation
from msrlab.scenario.contracts.parties import Setting, group_named, party_named
from msrlab.scenario.contracts.tables import Meetings, Sharing
from msrlab.scenario.contracts.terms import observe
from msrlab.scenario.draws import is_infinite
from msrlab.scenario.event import require_distinct
from msrlab.scenario.groups import Group
from msrlab.scenario.problems import KeyProblem, at_key, require_within_run


class SharingPlan(NamedTuple):
    spec: Sharing
    source: int
    parties: tuple[Group, Group]
    observation: Observation


class MeetingsPlan(NamedTuple):
    spec: Meetings
    source: int
    groups: list[Group]
    barred: list[str]  # Groups whose mandate keeps them out.
    observation: Observation
    closes: float

    @property
    def members(self) -> int:
        return sum(group.members for group in self.groups)


def _risk_neutral_members(group: Group) -> int:
    return int(is_infinite(group.spec.risk_tolerance, group.members).sum())


def plan_sharing(spec: Sharing, source: int, setting: Setting) -> SharingPlan:
    key = f"sharing.{spec.name}"
    require_within_run(f"{key}.at", [spec.at], setting.duration)
    first, second = (party_named(f"{key}.between", name, spec.at, setting) for name in spec.between)
    with at_key(f"{key}.between"):
        require_distinct(spec.between)
        for group in filter(_risk_neutral_members, (first, second)):
            raise ValueError(f"{group.name!r} is risk-neutral: give it a finite `risk_tolerance`")
    with at_key(f"{key}.bands"):
        return SharingPlan(spec, source, (first, second), observe(spec.bands, setting.outcomes))


def plan_meetings(spec: Meetings, source: int, setting: Setting) -> MeetingsPlan:
    key = f"meetings.{spec.name}"
    closes = setting.duration if spec.closes is None else spec.closes
    require_within_run(f"{key}.closes", [closes], setting.duration)
    if spec.opens > closes:
        raise KeyProblem(f"{key}.opens: is after they stop at {closes:g}: make it earlier")
    with at_key(f"{key}.between"):
        invited = _invited(spec, setting)
    with at_key(f"{key}.bands"):
        observation = observe(spec.bands, setting.outcomes)
    groups = [group for group in invited if "swap" in group.spec.mandate]
    barred = [group.name for group in invited if "swap" not in group.spec.mandate]
    return MeetingsPlan(spec, source, groups, barred, observation, closes)


def _invited(spec: Meetings, setting: Setting) -> list[Group]:
    able = {
        name: group
        for name, group in setting.groups.items()
        if group.spec.traits.optimises and not group.spec.traits.wealth_effect
    }
    require_distinct(spec.between or [])
    for name in spec.between or []:
        if group_named(name, setting).name not in able:
            raise ValueError(f'{name!r} does not trade on utility: give it strategy = "utility"')
    invited = [able[name] for name in spec.between or able]
    if sum(group.members for group in invited) < 2:
        raise ValueError("a meeting takes two members who trade on utility: add some")
    if sum(map(_risk_neutral_members, invited)) > 1:
        raise ValueError(
            "two risk-neutral members would write an infinite claim: "
            "give all but one a finite `risk_tolerance`"
        )
    return invited
