"""What applies to traders with log utility, in place of the formulas for exponential utility."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from msrlab.agents.strategies.kelly import POOREST
from msrlab.agents.traders import KELLY
from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.scenario.agents import KellyTrader
from msrlab.scenario.groups import Group
from msrlab.simulation.world import World

NOBODY = np.zeros(0, np.int64)


class Bettors(NamedTuple):
    """Some Kelly traders, by outcome."""

    belief: Matrix
    stake: Matrix  # The cash that it bets with, and its exposure.
    payoff: Matrix

    def marginal_utility(self) -> Matrix:
        """p/w; infinite for one that is ruined whatever happens."""
        wealth = self.stake + self.payoff
        least = POOREST * wealth.max(axis=1, keepdims=True).clip(min=0)
        with np.errstate(divide="ignore"):
            return np.asarray(self.belief.clip(min=1e-300) / np.maximum(wealth, least))

    def marginal_prices(self) -> Matrix:
        weights = self.marginal_utility()
        with np.errstate(invalid="ignore"):
            prices: Matrix = weights / weights.sum(axis=1, keepdims=True)
        return prices

    def wealth(self) -> Vector:
        """1 / Σ p/w: all that it has at stake, valued at its own marginal prices."""
        worth: Vector = 1 / self.marginal_utility().sum(axis=1)
        return worth

    def gain(self) -> Vector:
        """The rise in exp E ln w; NaN with debts, where log utility has no value."""
        with np.errstate(all="ignore"):
            change = self.payoff / self.stake
            growth = (self.belief * np.log1p(change.clip(min=POOREST - 1))).sum(axis=1)
            gain = np.exp((self.belief * np.log(self.stake)).sum(axis=1)) * np.expm1(growth)
        wealth = self.stake + self.payoff
        solvent = (self.stake > 0).all(axis=1) & (wealth.min(axis=1) > -1e-9 * wealth.max(axis=1))
        return np.where(solvent, gain, np.nan)


def is_kelly(world: World, accounts: Indices) -> Flags:
    groups = world.exchange.ledger.accounts["group"][accounts]
    return np.asarray(world.traders.groups["strategy"][groups] == KELLY)


def kelly_accounts(groups: Iterable[Group]) -> Indices:
    """The accounts of the Kelly traders among these groups."""
    spans = [g.accounts for g in groups if type(g.spec) is KellyTrader]
    return np.r_[tuple(spans)] if spans else NOBODY


def bettors(world: World, accounts: Indices) -> Bettors:
    traders, holders = world.traders, world.exchange.ledger.accounts[accounts]
    staked = traders.members["size"][accounts] * holders["cash"]
    return Bettors(
        probabilities(traders.log_belief[accounts] + traders.news[holders["group"]]),
        staked[:, None] + world.operator.exposures(accounts),
        world.operator.payoffs(accounts),
    )
