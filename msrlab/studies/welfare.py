"""What trading is worth to each person, before any news and under the true law.

    gain = CE(exposure + payoff) - CE(exposure)

Each certainty equivalent is over the outcome and over all the runs of a block, in which the same
people meet other news, shocks and trades. So it is no mean of figures for single runs.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from msrlab.analysis.conduct import is_dishonest
from msrlab.analysis.costs import outside_costs
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.scenario.plan import Plan
from msrlab.simulation.questions import as_decided
from msrlab.simulation.world import World
from msrlab.studies.lotteries import States, add_run, sum_gains

FOLDS = 4  # Of the jackknife. Memory grows with these, and not with the block.

# The chance of each pair of a forced result and a forced record. None leaves the outcome as drawn.
Endings: TypeAlias = dict[tuple[int | None, int | None], float]
LEFT_ALONE: Endings = {(None, None): 1.0}


class Welfare:
    """Gathers the runs of one block."""

    def __init__(self, plan: Plan, runs: int, *, by_type: bool = True) -> None:
        self._plan, self._runs = plan, [0] * min(runs, FOLDS)
        self._values = np.zeros((len(self._runs), plan.accounts, 3))
        self._exposed = np.zeros(plan.accounts, bool)
        # One who only sometimes attacks is an honest person in the other runs, gathered here.
        self._when_honest = {
            index: Welfare(plan, runs, by_type=False)
            for index, group in enumerate(plan.groups)
            if by_type and 0 < group.spec.dishonest < 1
        }

    def add(self, world: World, law: Vector | None) -> None:
        """With no `law` of the outcome, each person's own belief stands in for it."""
        fold, outcomes = sum(self._runs) % len(self._runs), len(self._plan.outcomes)
        self._runs[fold] += 1
        chances = as_decided(world, common_belief(world) if law is None else law)
        endings = _endings(world)
        add_run(
            world.traders,
            world.exchange,
            _states(endings, chances),
            _NO_STATES if endings is LEFT_ALONE else _states(LEFT_ALONE, chances),
            _states(LEFT_ALONE, np.ones(outcomes)) if law is None else _NO_STATES,
            outside_costs(world),
            1 / self._runs[fold],
            self._values[fold],
            self._exposed,
        )
        self._members, self._groups = world.traders.members, world.traders.groups
        for index, welfare in self._when_honest.items():
            if not is_dishonest(world.plan.groups[index]):
                welfare.add(world, law)

    def metrics(self) -> Iterator[tuple[str, float]]:
        """`tampering_loss` is what a changed result costs honest people through their exposures."""
        if not any(self._runs):
            return
        totals: dict[str, float] = dict.fromkeys(("honest", "hedger", "informed", "lost"), 0.0)
        for index, (group, sums) in enumerate(zip(self._plan.groups, self._sums(), strict=True)):
            yield f"gain.{group.name}", float(sums[0] + sums[1])
            honest = self._when_honest.get(index)
            if honest is not None and any(honest._runs):
                sums = honest._sums()[index] * sum(honest._runs) / sum(self._runs)
            elif is_dishonest(group):
                continue
            unexposed, exposed, lost = sums.tolist()
            totals["honest"] += unexposed + exposed
            totals["hedger"] += exposed
            totals["informed"] += unexposed * (group.beliefs is not None)
            totals["lost"] += lost
        yield "tampering_loss", totals.pop("lost")
        yield from ((f"{name}_gain", total) for name, total in totals.items())

    def _sums(self) -> Matrix:
        plan, runs = self._plan, tuple(count for count in self._runs if count)
        for shock in plan.shocks:  # A risk that did not come about in this block was still there.
            for index in shock.groups.tolist():
                self._exposed[plan.groups[index].accounts] = True
        sums = np.zeros((len(plan.groups), 3))
        sum_gains(self._groups, self._members, self._values, self._exposed, *_jackknife(runs), sums)
        return sums


def common_belief(world: World) -> Vector:
    """Where there is no law, this values the payoffs of the maker and of those with no belief."""
    traders, groups = world.traders, world.plan.groups
    beliefs = [
        probabilities(traders.log_belief[group.accounts] + traders.news[index])
        for index, group in enumerate(groups)
        if group.beliefs is not None and not is_dishonest(group)
    ]
    if beliefs:
        return np.asarray(np.concatenate(beliefs).mean(axis=0))
    for listing in world.plan.listings:
        return listing.as_law(listing.opening)
    return np.full(len(world.plan.outcomes), 1 / len(world.plan.outcomes))


def _endings(world: World) -> Endings:
    endings = LEFT_ALONE
    for attempt in world.operator.journal.rows("tampering"):
        spec = world.plan.groups[attempt["group"]].spec
        if attempt["tried"] and (tampering := spec.tampering(world.plan.outcomes)):
            (target, success, record_only), before, endings = tampering, endings, defaultdict(float)
            for (result, record), chance in before.items():
                endings[result, record] += chance * (1 - success)
                endings[result if record_only else target, target] += chance * success
    return endings


def _states(endings: Endings, law: Vector) -> States:
    possible = np.flatnonzero(law)
    parts: list[tuple[Any, ...]] = [
        (
            chance * law[possible],
            *(possible if k is None else np.full_like(possible, k) for k in forced),
        )
        for forced, chance in endings.items()
        if chance
    ]
    chance, happened, recorded = (
        parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    )
    return States(chance, np.log(chance), happened, recorded, np.empty(len(chance)))


_NO_STATES = _states(LEFT_ALONE, np.zeros(0))


@lru_cache(64)
def _jackknife(runs: tuple[int, ...]) -> tuple[Matrix, Vector]:
    """The folds' sizes in the whole block and with each left out, and how to mix the estimates.

    The mix has no bias of order 1/runs, for folds of any size (Busing and others 1999).
    """
    sizes = np.array(runs, float)
    if len(runs) == 1:
        return sizes[None], np.ones(1)
    left_out = sizes * (1 - np.eye(len(runs)))
    return np.vstack((sizes, left_out)), np.array([len(runs), *(sizes / sizes.sum() - 1)])
