"""Who cheats in a run: that is drawn for some attackers, and a baseline run sets it."""

from collections.abc import Collection
from dataclasses import replace

from msrlab.agents.streams import stream
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan


def as_played(plan: Plan, seed: int, without: Collection[str] = ()) -> Plan:
    """The plan in which those who are honest on this seed have honest entries.

    Of the agents named in `without`, those that are ever honest are so, and bluffers.
    """
    groups = [_played(group, seed, group.name in without) for group in plan.groups]
    changed = any(new is not old for new, old in zip(groups, plan.groups, strict=True))
    return replace(plan, groups=groups) if changed else plan


def _played(group: Group, seed: int, excluded: bool) -> Group:
    written = group.entry
    if excluded:
        honest = written.dishonest < 1 or (written.cheats and not written.attacks)
    elif written.dishonest < 1:
        honest = stream(seed, "agents", group.name, "dishonest").random() >= written.dishonest
    else:
        honest = False
    if honest == (group.written is not None):
        return group
    if honest:
        return replace(group, spec=written.made_honest(), written=written)
    return replace(group, spec=written, written=None)
