"""One agent or group at one time: what it believes, has to insure and holds."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from msrlab.analysis.accounts import standing, valuations
from msrlab.analysis.thinning import spread_out
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.scenario.event import Asked
from msrlab.scenario.groups import Group
from msrlab.simulation.questions import still_possible
from msrlab.simulation.world import World

MOST_MINDS = 2000  # A larger group's beliefs are read from an even sample.
MIDDLE = (0.1, 0.9)
BINS = 30


class Portrait(NamedTuple):
    """Money is summed over the members, and probabilities are their mean, by outcome."""

    name: str
    members: int
    belief: Vector | None
    marginal_price: Vector | None
    belief_range: Matrix | None  # The two quantiles of MIDDLE.
    risk_tolerance: float
    exposure: Vector
    payoff: Vector
    gains: Vector  # By member; NaN without a belief.
    possible: Flags  # The outcomes that no result has ruled out.

    @property
    def hedged(self) -> Vector:
        return self.exposure + self.payoff

    @property
    def gain(self) -> float:
        return float(self.gains.sum())

    @property
    def swings(self) -> tuple[float, float]:
        """The gap between its best and worst outcome, before and after its trades."""
        return float(np.ptp(self.exposure[self.possible])), float(
            np.ptp(self.hedged[self.possible])
        )


def portrait(
    world: World, index: int, member: int | None = None, question: Asked | None = None
) -> Portrait:
    """By the outcomes of one `question`, its money is what it expects given each."""
    group, stands = world.plan.groups[index], standing(world)
    owners = first_accounts(group) if member is None else first_accounts(group)[[member]]
    accounts = np.arange(owners[0], owners[-1] + group.accounts_each)
    payoff = stands.payoff[index] if member is None else world.operator.payoffs(accounts).sum(0)
    belief = price = middle = None
    exposure, possible = world.operator.total_exposure(accounts), still_possible(world)
    weights = possible + 1e-300
    if group.beliefs is not None:
        sample = owners[spread_out(len(owners), MOST_MINDS)]
        beliefs, prices, _ = valuations(world, sample)
        if question is not None:
            weights = beliefs.mean(0) + 1e-300
            beliefs, prices = (_summed(each, question) for each in (beliefs, prices))
        belief, price, middle = beliefs.mean(0), prices.mean(0), np.quantile(beliefs, MIDDLE, 0)
    if question is not None:
        exposure, payoff = _summed(weights * [exposure, payoff], question) / _summed(
            weights, question
        )
        possible = _summed(possible, question) > 0
    return Portrait(
        name=_name(group, member),
        members=len(owners),
        belief=belief,
        marginal_price=price,
        belief_range=middle,
        risk_tolerance=float(world.traders.members["tolerance"][owners].mean()),
        exposure=exposure,
        payoff=payoff,
        gains=stands.gain[owners],
        possible=possible,
    )


def _summed(by_outcome: Any, question: Asked) -> Matrix:
    sums = np.zeros((len(question.outcomes), *by_outcome.shape[:-1]))
    np.add.at(sums, question.answer, by_outcome.T)
    return sums.T


def _name(group: Group, member: int | None) -> str:
    if member is None:
        return group.name
    return (
        f"{group.name}, member {group.member_names[member] if group.member_names else member + 1}"
    )


def first_accounts(group: Group) -> Indices:
    """One for each member."""
    return np.arange(group.accounts.start, group.accounts.stop, group.accounts_each)


def gain_histogram(gains: Vector) -> pd.DataFrame:
    # Gains that differ only by rounding leave no room for bins.
    margin = 1e-6 * max(1e-6, float(np.abs(gains).max()))
    counts, edges = np.histogram(gains, BINS, (gains.min() - margin, gains.max() + margin))
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "members": counts})


def by_outcome(names: tuple[str, ...], who: Portrait) -> pd.DataFrame:
    columns = {
        "outcome": names,
        "belief": who.belief,
        "marginal_price": who.marginal_price,
        "exposure": who.exposure,
        "payoff": who.payoff,
        "hedged": who.hedged,
    }
    return pd.DataFrame(columns)
