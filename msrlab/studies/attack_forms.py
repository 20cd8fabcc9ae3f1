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
STEADY_VISITS = 40  # More would serve it a little better, and slow the search.
MOST_ACCOUNTS = 100
ANY_PRICE = Uniform(low=0.001, high=0.999)


class Form(NamedTuple):
    """A kind of attack: some settings, and ranges for others."""

    fixed: Settings
    ranges: dict[str, Uniform]
    steady_until: float | None = None  # If given, it makes many visits from `enters` to then.

    @property
    def keys(self) -> list[str]:
        return list(self.completed({key: ends.low for key, ends in self.ranges.items()}))

    def completed(self, chosen: Settings, visits: int = STEADY_VISITS) -> Settings:
        """The whole attack, given a value for each range."""
        attack = self.fixed | chosen
        for key, time in chosen.items():
            if key.endswith(".enters") and self.steady_until is not None:
                attack[key.removesuffix("enters") + "rate"] = visits / (self.steady_until - time)
        return attack


def searcher(spec: Attack, plan: Plan) -> int:
    """The number of the agent who adapts."""
    agent, by_name = spec.agent, attackers(plan)
    if agent not in by_name:
        hint = suggest(agent, by_name) if by_name else ""
        raise KeyProblem(
            f"study.attack.agent: {agent!r} is not a manipulator, a tamperer or an agent with a "
            f"`stake`. {hint}".strip()
        )
    if plan.groups[by_name[agent]].spec.dishonest < 1:
        raise KeyProblem(
            f"study.attack.agent: the search would also choose when {agent!r} trades honestly: "
            "set its `dishonest` to 1, or give it an attack of its own and remove [study.attack]"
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
    sizes, aims = {}, [Form({}, {})]
    if group.spec.traits.attacks:
        own = cast(Attacker, group.spec)
        sizes, aims = _sizes(own, plan, listing.liquidity), list(_aims(own))

    def keyed(settings: Settings) -> Settings:
        return {f"agents.{group.name}.{key}": value for key, value in settings.items()}

    return [
        Form(
            keyed(aimed.fixed | timed.fixed),
            keyed(aimed.ranges | timed.ranges | sizes),
            timed.steady_until,
        )
        for aimed, timed in itertools.product(aims, _timings(group, listing.fixes))
    ]


def _sizes(own: Attacker, plan: Plan, liquidity: float) -> dict[str, Uniform]:
    stake = mean_of(own.stake or 0.0)
    # A book is as deep as its traders are bold.
    tolerances = (mean_of(group.spec.risk_tolerance) * group.members for group in plan.groups)
    depth = liquidity or sum(filter(math.isfinite, tolerances)) or stake or 1.0
    sizes = {
        "slice": Uniform(low=depth / 1000, high=(20 if liquidity else 1000) * max(depth, stake))
    }
    if own.account_cost:  # Free accounts stay as written, or it would open them without end.
        # With a stake, more accounts than it pays for are no use. A tamperer earns by its trades.
        most = MOST_ACCOUNTS if own.traits.tampers else math.ceil(1 + stake / own.account_cost)
        sizes["accounts"] = Uniform(low=1, high=max(own.accounts, min(most, MOST_ACCOUNTS)))
    return sizes


def _aims(spec: Agent) -> Iterator[Form]:
    if spec.traits.sets_own_aim:
        yield Form({"push_to": "best"}, {})
    if getattr(spec, "threshold", None) is None:  # A threshold does not move with the news.
        yield Form({}, {"push_by": Uniform(low=0, high=6)})
    yield Form({}, {"push_to": ANY_PRICE})


def _timings(group: Group, fixes: float) -> Iterator[Form]:
    spec = group.spec
    last = min(fixes, spec.leaves)
    span = Uniform(low=min(spec.enters, last), high=last)
    at_once = {"start": 0.0} if spec.traits.attacks else {}
    yield Form(at_once, {"times": span})
    if spec.times is None or len(spec.times) > 1:
        yield Form({}, {"start" if spec.traits.attacks else "enters": span})
    if span.low < last:
        yield Form(
            at_once, {"enters": Uniform(low=span.low, high=last - 1e-3 * (last - span.low))}, last
        )
