"""A choice made from the fixings of conditional markets, and the push that best sways it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from msrlab.agents.attacks.best_trade import BestTrade, best_within
from msrlab.agents.attacks.push import EDGE, Push
from msrlab.agents.strategies.manipulator import Manipulator, Wanted
from msrlab.agents.utility.exponential import certainty_equivalent_from_python
from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.forecasts.pools import normalised, probabilities

TIE = 1e-12  # Fixings this close are the same.
LEAD = 1e-6  # By how much an attacker passes its rival.
STEPS = 48  # Of the grid on which a lottery's best push is first sought.


class DecisionRule(NamedTuple):
    markets: Sequence[int]  # By option, the market that is conditional on it.
    bands: Sequence[int]  # The favoured band in each.
    lottery: float
    option_of: Indices  # By outcome.

    def scores(self, prices: Mapping[int, Vector]) -> Vector:
        return np.array([prices[m][band] for m, band in zip(self.markets, self.bands, strict=True)])

    def chances(self, scores: Vector) -> Vector:
        if self.lottery:
            return probabilities((scores - scores.max()) / max(self.lottery, TIE))
        best = scores >= scores.max() - TIE
        return np.asarray(best / best.sum())

    def applied(self, law: Vector, chances: Vector) -> Vector:
        """`law` with these chances of the options, and the rest as it is given each of them."""
        before = law @ np.eye(len(chances))[self.option_of]
        return np.asarray(law * (chances / np.maximum(before, 1e-300))[..., self.option_of])


@dataclass
class DecisionPush(Push):
    """A push that also moves the chance that its own trades are called off."""

    rule: DecisionRule
    wants: int
    log_law: Vector  # Its belief in each outcome, given that outcome's option.
    held: Vector  # Its wealth by outcome, before this trade.
    scores: Vector  # As the quotes stand.
    left: float  # The share of a move that will count in the fixing.

    def worth(self, shares: float) -> float:
        cost, _ = self.cost_and_price(shares)
        own, scores = self.rule.markets.index(self.market), self.scores.copy()
        after = self.operator.exchange.scratch.quote_after[self.rule.bands[own]]
        scores[own] += self.left * (after - scores[own])
        fees = float(self.terms["size_fee"]) * abs(shares) + float(self.terms["fee"]) * bool(shares)
        wealth = self._listing.by_outcome(shares * self.pays - cost - fees)
        wealth += self.held + self.prize.stake * (self.rule.option_of == self.wants)
        chances = np.maximum(self.rule.chances(scores), 1e-300)
        log_law = self.log_law + np.log(chances)[self.rule.option_of]
        # The caller takes off the fee for each trade, which is here refunded with the rest.
        refund = self.fee if shares else 0.0
        return certainty_equivalent_from_python(log_law, wealth, self.tolerance) + refund

    def candidates(self) -> list[float]:
        from scipy.optimize import brentq, minimize_scalar

        prices = np.linspace(0, 1, STEPS + 1)
        grid = [self.shares_to(price) for price in prices.tolist()]
        found = [self.shares_to(math.exp(self.log_marginal[self.band]))]
        for lead in (-LEAD, LEAD):
            if self._lead(grid[0], lead) * self._lead(grid[-1], lead) < 0:
                found.append(float(brentq(self._lead, grid[0], grid[-1], (lead,), xtol=EDGE)))
        for around in (max(grid, key=self.worth), *found[1:2]) if self.rule.lottery else ():
            place = int(np.searchsorted(grid, around))
            ends = grid[max(place - 1, 0)], grid[min(place + 1, STEPS)]
            found.append(float(minimize_scalar(lambda x: -self.worth(x), bounds=ends).x))
        return found

    def _lead(self, shares: float, wanted: float) -> float:
        """How far its market's fixing would then be above the best of the others, less `wanted`."""
        self.cost_and_price(shares)
        own = self.rule.markets.index(self.market)
        moved = self.operator.exchange.scratch.quote_after[self.rule.bands[own]] - self.scores[own]
        rival = np.delete(self.scores, own).max()
        return float(self.scores[own] + self.left * moved - rival - wanted)


@dataclass
class BestForDecision:
    """Takes the other markets' quotes for their fixings."""

    trade: BestTrade
    rule: DecisionRule
    wants: int

    def wanted(self, manipulator: Manipulator, time: float) -> Wanted:
        trade, rule, operator = self.trade, self.rule, manipulator.operator
        plain, log_law = trade.push(manipulator, time), normalised(trade.belief(manipulator, time))
        options = np.full(len(rule.markets), -np.inf)
        np.logaddexp.at(options, rule.option_of, log_law)
        own = np.array(manipulator.accounts)
        held = (operator.exposures(own) + operator.payoffs(own)).sum(axis=0)
        left = trade.responders.left(time, trade.fixing.moments(time)).mean()
        push = DecisionPush(
            **vars(replace(plain, prize=trade.prize)),
            rule=rule,
            wants=self.wants,
            log_law=log_law - options[rule.option_of],
            held=held,
            scores=rule.scores({m: operator.quote(m) for m in rule.markets} | operator.fixings),
            left=float(left) * trade.fixing.share_to_come(time),
        )
        return best_within(trade.reach(manipulator, push, 1.0)).wanted
