"""Each person's certainty equivalents over the outcome, and over several runs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msrlab.agents.traders import Traders, own_belief
from msrlab.agents.utility.registry import certainty_equivalent, endowment, mixture
from msrlab.exchange.arrays import Flags, Indices, Matrix, Records, Vector
from msrlab.exchange.compiled.kernel import entry, kernel, subroutine
from msrlab.exchange.ledger import add_payoff
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import normalise, spread

TRADING, NOT_TRADING, UNTAMPERED = range(3)


class States(NamedTuple):
    """The ways in which a run can end. Exposures follow what happens, and payoffs the record."""

    chance: Vector
    log_chance: Vector
    happened: Indices
    recorded: Indices
    wealth: Vector  # Working memory.


@entry
def add_run(
    traders: Traders,
    exchange: Exchange,
    states: States,
    untampered: States,
    believed: States,
    costs: Vector,
    share: float,
    values: Matrix,
    exposed: Flags,
) -> None:
    """Make this run `share` of the lottery that `values` are the certainty equivalents of.

    `untampered` is empty where nobody tampered, `believed` where the outcome has a law, and
    `costs` where nobody paid anything outside the exchange.
    """
    exposure, payoff = traders.scratch.log_marginal, traders.scratch.by_band
    for index in range(len(traders.groups)):
        group = traders.groups[index]
        utility, by_own_belief = group.utility, len(believed.chance) > 0 and group.has_belief > 0
        usual = believed if by_own_belief else states
        for member in range(group.members):
            owner = group.first + member * group.accounts_each
            tolerance = traders.members[owner].tolerance
            if by_own_belief:
                own_belief(traders, owner, index, believed.log_chance)
                normalise(believed.log_chance, believed.chance)
            endowment(utility, traders, exchange, owner, exposure)
            for k in range(len(payoff)):
                payoff[k] = 0.0
            exposed[owner] |= spread(exposure) > 0
            for account in range(owner, owner + group.accounts_each):
                add_payoff(exchange, account, 1.0, payoff)
                for k in range(len(payoff)):
                    payoff[k] -= exchange.ledger.accounts[account].fines
            value = math.nan
            for kind in range(3):
                if kind != UNTAMPERED or len(untampered.chance):
                    over = untampered if kind == UNTAMPERED else usual
                    for state in range(len(over.chance)):
                        traded = payoff[over.recorded[state]] if kind == TRADING else 0.0
                        over.wealth[state] = exposure[over.happened[state]] + traded
                    value = certainty_equivalent(
                        utility, over.log_chance, over.chance, over.wealth, tolerance
                    )
                    if kind == TRADING and len(costs):
                        value -= costs[owner]
                values[owner, kind] = _mixed(values[owner, kind], value, share, tolerance, utility)


@kernel
def _mixed(old: float, new: float, share: float, tolerance: float, utility: int) -> float:
    """The certainty equivalent of `new` with the chance `share`, and otherwise `old`."""
    return new if share == 1 or old == new else mixture(utility, old, new, share, tolerance)


@entry
def sum_gains(
    groups: Records,
    members: Records,
    values: NDArray[np.float64],
    exposed: Flags,
    weights: Matrix,
    mix: Vector,
    sums: Matrix,
) -> None:
    """By group: the gains of those without an exposure and with one, and the loss by tampering."""
    for index in range(len(groups)):
        group = groups[index]
        utility = group.utility
        for member in range(group.members):
            owner = group.first + member * group.accounts_each
            tolerance = members[owner].tolerance
            for part in range(len(mix)):
                trading = _over_folds(values, owner, TRADING, weights[part], tolerance, utility)
                idle = _over_folds(values, owner, NOT_TRADING, weights[part], tolerance, utility)
                untampered = _over_folds(
                    values, owner, UNTAMPERED, weights[part], tolerance, utility
                )
                sums[index, int(exposed[owner])] += mix[part] * (trading - idle)
                sums[index, 2] += mix[part] * (untampered - idle)


@subroutine
def _over_folds(
    values: NDArray[np.float64], owner: int, kind: int, runs: Vector, tolerance: float, utility: int
) -> float:
    value, seen = 0.0, 0.0
    for fold in range(len(runs)):
        if runs[fold]:
            seen += runs[fold]
            value = _mixed(value, values[fold, owner, kind], runs[fold] / seen, tolerance, utility)
    return value
