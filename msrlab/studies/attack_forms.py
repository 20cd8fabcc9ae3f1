"""What an attacker may choose: the ranges that the study gives, or else all that it can."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, cast

from msrlab.analysis.attack import aim, attackers
from msrlab.exchange.errors import suggest
from msrlab.scenario.agents import Agent, Attacker
from msrlab.scenario.draws import Uniform, mean_of
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan
from msrlab.scenario.problems import KeyProblem
from msrlab.scenario.study import Attack
from msrlab.studies.cells import Settings

SEARCHABLE = (
    *("push_to", "push_by", "start", "slice", "budget", "accounts"),
    *("rate", "times", "enters", "leaves", "size"),
)
WITH_PARTS = ("times", "options")
STEADY_VISITS = 40  # In a run, for an attacker that is written with a single one.
MOST_ACCOUNTS = 100
ANY_PRICE = Uniform(low=0.001, high=0.999)


class Form(NamedTuple):
    """A kind of attack: some settings, and ranges for others."""

    fixed: Settings
    ranges: dict[str, Uniform]

    @property
    def keys(self) -> list[str]:
        return [*self.fixed, *self.ranges]


def searcher(spec: Attack, plan: Plan) -> int:
    """The number of the agent who adapts."""
    agent, by_name = spec.agent, attackers(plan)
    if agent not in by_name:
        hint = suggest(agent, by_name) if by_name else ""
        raise KeyProblem(
            f"study.attack.agent: {agent!r} is not a manipulator, a tamperer or an agent with a "
            f"`stake`. {hint}".strip()
        )
    allowed = [f"agents.{agent}.{name}" for name in SEARCHABLE]
    for key in spec.bounds:
        if key not in allowed and not key.startswith(
            tuple(f"agents.{agent}.{name}." for name in WITH_PARTS)
        ):
            raise KeyProblem(
                f"study.attack.{key}: is not {agent}'s to choose. {suggest(key, allowed)}"
            )
    return by_name[agent]


def staying_out(agent: str, *, has_accounts: bool) -> Settings:
    return {f"agents.{agent}.times": []} | ({f"agents.{agent}.accounts": 1} if has_accounts else {})


def forms_of(spec: Attack, plan: Plan) -> list[Form]:
    """The plainest come first, since they win ties."""
    if spec.bounds:
        return [Form({}, spec.bounds)]
    index = searcher(spec, plan)
    group, listing = plan.groups[index], plan.listings[aim(plan, index)[0]]
    choices = [list(_timings(group, listing.fixes))]
    if group.spec.traits.attacks:
        own, stake = cast(Attacker, group.spec), _at_stake(group)
        choices.insert(0, list(_aims(own)))
        scale = listing.liquidity or stake or 1.0
        sizes = {"slice": Uniform(low=scale / 1000, high=20 * max(scale, stake))}
        if own.account_cost:  # Free accounts stay as written, or it would open them without end.
            most = min(MOST_ACCOUNTS, max(own.accounts, math.ceil(1 + stake / own.account_cost)))
            sizes["accounts"] = Uniform(low=1, high=most)
        choices.append([Form({}, sizes)])

    def merged(parts: Iterator[Settings]) -> Settings:
        return {f"agents.{own.name}.{key}": value for part in parts for key, value in part.items()}

    return [
        Form(merged(part.fixed for part in parts), merged(part.ranges for part in parts))
        for parts in itertools.product(*choices)
    ]


def _at_stake(group: Group) -> float:
    spec = group.spec
    exposed = group.swing * abs(mean_of(spec.exposure_scale))
    return exposed if spec.stake is None else mean_of(spec.stake)


def _aims(spec: Agent) -> Iterator[Form]:
    if spec.traits.sets_own_aim:
        yield Form({"push_to": "best"}, {})
    yield Form({}, {"push_by": Uniform(low=0, high=6)})
    yield Form({}, {"push_to": ANY_PRICE})


def _timings(group: Group, fixes: float) -> Iterator[Form]:
    spec = group.spec
    last = min(fixes, spec.leaves)
    span = Uniform(low=min(spec.enters, last), high=last)
    if not spec.traits.attacks:
        yield Form({}, {"enters": span})
        yield Form({}, {"times": span})
        return
    yield Form({"start": 0.0}, {"times": span})
    once = spec.times is not None and len(spec.times) <= 1 and last > span.low
    yield Form({"rate": STEADY_VISITS / (last - span.low)} if once else {}, {"start": span})
