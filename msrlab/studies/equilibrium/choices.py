"""What an honest party may choose, and what a study refuses to let it choose."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msrlab.exchange.errors import suggest
from msrlab.scenario.draws import Uniform, mean_of
from msrlab.scenario.event import position_of
from msrlab.scenario.overrides import value_at
from msrlab.scenario.plan import Plan
from msrlab.scenario.problems import KeyProblem, at_key
from msrlab.scenario.study import Study, fitted_to
from msrlab.studies.cells import Settings

CHOOSABLE = (
    *("rate", "times", "enters", "leaves", "corrects"),
    *("trust", "discount", "suspicion", "fraction", "own_limit", "size"),
)
WITH_PARTS = ("times.", "options.")
BILATERAL = ("contracts", "meetings", "sharing")
MOST_PARTIES = 8


class Choice(NamedTuple):
    """All members who take part have the same settings."""

    values: tuple[float, ...]  # One for each range. Empty if nobody takes part.
    taking_part: int


STAYING_OUT = Choice((), 0)


class Options(NamedTuple):
    agent: str
    members: int
    ranges: dict[str, Uniform]  # By the key within its entry.
    come_together: bool  # At set times, when the first to act and the last fare differently.

    def settings(self, choice: Choice) -> Settings:
        own = self.own_settings(choice.values) | {"absent": self.members - choice.taking_part}
        return {f"agents.{self.agent}.{key}": value for key, value in own.items()}

    def own_settings(self, values: Sequence[float]) -> Settings:
        return {key: fitted_to(key, at) for key, at in zip(self.ranges, values, strict=False)}

    def as_written(self, plan: Plan) -> Choice:
        """Or as near as the ranges allow; the middle where the scenario gives no one number."""
        spec = next(group.spec for group in plan.groups if group.name == self.agent)
        values = []
        for key, ends in self.ranges.items():
            first, _, rest = key.partition(".")
            value = value_at(getattr(spec, first), rest)
            if isinstance(value, list):
                value = value[0] if len(value) == 1 else None
            if (
                value is None
                or isinstance(value, str)
                or (key == "rate" and spec.times is not None)
            ):
                value = ends.mean
            values.append(float(min(max(mean_of(value), ends.low), ends.high)))
        present = self.members - spec.absent
        return Choice(tuple(values), present) if present else STAYING_OUT


def options_of(spec: Study, plan: Plan) -> list[Options]:
    """For each party of `[study.adapt]`, in one cell."""
    if spec.adapt and spec.panel:
        raise KeyProblem("study.adapt: a panel has other people for each question: remove one")
    if len(spec.adapt) > MOST_PARTIES:
        raise KeyProblem(f"study.adapt: at most {MOST_PARTIES} agents may adapt: remove some")
    found = []
    for agent, party in spec.adapt.items():
        with at_key(f"study.adapt.{agent}"):
            group = plan.groups[position_of(agent, [each.name for each in plan.groups], "agent")]
            if group.spec.attacks:
                raise ValueError("is an attacker: let it adapt in [study.attack]")
            if group.log is not None:
                raise ValueError("repeats a log, so it has nothing to choose")
            if group.members > 1 and group.member_names:
                raise ValueError(
                    "a file gives its members, so no one of them stands for the rest: "
                    "write those who adapt as agents of their own"
                )
            if group.members > 1 and any(plan.source.data.get(table) for table in BILATERAL):
                raise ValueError("in a scenario with bilateral deals, only single agents can adapt")
            if f"agents.{agent}.count" in spec.roles()["uncertain"]:
                raise ValueError("its `count` is uncertain: put that in [study.vary]")
            ranges = party.ranges(agent)
            _check_keys(ranges, type(group.spec).model_fields)
        timed = "times" in ranges or (group.spec.times is not None and "rate" not in ranges)
        found.append(Options(agent, group.members, ranges, timed))
    return found


def _check_keys(ranges: dict[str, Uniform], fields: Any) -> None:
    allowed = [key for key in CHOOSABLE if key in fields]
    for key in ranges:
        if key not in allowed and not (key.startswith(WITH_PARTS) and key.split(".")[0] in fields):
            hint = ' It needs strategy = "herder".' * (key == "trust")
            raise ValueError(f"{key} is not this agent's to choose.{hint} {suggest(key, allowed)}")
    if "rate" in ranges and any(key.startswith("times") for key in ranges):
        raise ValueError("give a range for `rate` or for `times`, not both")
