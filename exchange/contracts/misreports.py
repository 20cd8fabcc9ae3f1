"""The forecast that earns one side the highest expected payment, the other's being fixed.

Once a loss is limited, it can pay to give a band up: to declare as little as possible for it,
take the limited loss there, and spend the probability elsewhere. For each set of bands given
up the problem is concave, so the search runs over such sets.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Flags, Indices, Matrix, Vector
from msrlab.exchange.contracts.bisection import last_true
from msrlab.exchange.contracts.rules import QuadraticRule, RatioRule
from msrlab.exchange.contracts.terms import ContractTerms, Side
from msrlab.exchange.contracts.transport import Transport
from msrlab.exchange.forecasts.pools import probabilities

BANDS_SEARCHED_IN_FULL = 10
SETS_TRIED = 64
REWEIGHTINGS = 400
TRANSPORT_TRIALS = 100
TINY = 1e-300
# An early report that is declared impossible would leave no forecast for the stages after it.
LEAST_EARLY_CHANCE = 1e-12
NEGLIGIBLE_UNITS = 1e-9


class Misreport(NamedTuple):
    report: Vector
    """The best forecast found, which is the honest one if nothing beats it."""
    honest_expects: float
    best_expects: float
    exact: bool
    """False if a search found the report, so that a better one may exist."""

    @property
    def gain(self) -> float:
        return self.best_expects - self.honest_expects


def best_misreport(terms: ContractTerms, side: Side, belief: Vector, other: Vector) -> Misreport:
    """`belief` and the `other` side's declared forecast run over the contract's bands."""
    report = np.ones(len(belief))
    exact = not (terms.observation.early and terms.floor)
    for step in terms.observation.steps():
        choice = _Choice(terms, side, step.conditional(belief), step.conditional(other))
        best = choice.best()
        if step.stage < len(terms.observation.early):
            best = best.clip(min=LEAST_EARLY_CHANCE)
        report[step.bands] *= best[step.answer_of] / best.sum()
        exact = exact and choice.exact

    def expects(declared: Vector) -> float:
        if side == "buyer":
            return mean_of(belief, terms.payments(declared, other))
        return mean_of(belief, -terms.payments(other, declared))

    honest, report = terms.declare(belief), terms.declare(report)
    if expects(report) > expects(honest) + NEGLIGIBLE_UNITS * terms.unit:
        return Misreport(report, expects(honest), expects(report), exact)
    return Misreport(honest, expects(honest), expects(honest), exact)


def mean_of(belief: Vector, payments: Vector) -> float:
    """The expected payment. One that the belief rules out may be infinite."""
    return float(belief[belief > 0] @ payments[belief > 0])


@dataclass(frozen=True)
class _Choice:
    """One side's choice of a forecast for one settlement."""

    terms: ContractTerms
    side: Side
    belief: Vector
    other: Vector

    @property
    def limits(self) -> tuple[float, float]:
        """The units beyond which this side's loss and its gain stop growing."""
        low, high = self.terms.lowest / self.terms.unit, self.terms.cap / self.terms.unit
        return (low, high) if self.side == "buyer" else (-high, -low)

    @property
    def unlimited(self) -> bool:
        return self.limits == (-math.inf, math.inf)

    @property
    def exact(self) -> bool:
        if isinstance(self.terms.rule, RatioRule):
            return self.limits[0] == -math.inf or len(self.belief) <= BANDS_SEARCHED_IN_FULL
        honest_is_allowed = bool(self.belief.min() >= self.terms.floor)
        return self.terms.rule.proper and self.unlimited and honest_is_allowed

    def best(self) -> Vector:
        rule = self.terms.rule
        if len(self.belief) == 1 or (rule.proper and self.unlimited):
            return self.belief
        if isinstance(rule, Transport):
            reports = self.terms.declare(self._scattered())
            units = np.array([rule.payments(report, self.other) for report in reports])
        elif isinstance(rule, QuadraticRule):
            reports = self.terms.declare(self._reweighted(rule))
            units = rule.payments(reports, self.other)
        else:
            rule = rule if self.side == "buyer" else rule.for_seller()
            reports = self._filled(rule)
            units = rule.payments(reports, self.other)
        best: Vector = reports[self._expects(units).argmax()]
        return best

    def _expects(self, units: Matrix) -> Vector:
        possible = self.belief > 0
        expected: Vector = units[:, possible].clip(*self.limits) @ self.belief[possible]
        return expected

    def _given_up(self) -> Flags:
        """A row for each set worth trying: all, or those that this side most doubts."""
        count = len(self.belief)
        if self.limits[0] == -math.inf:
            return np.zeros((1, count), dtype=bool)
        if count <= BANDS_SEARCHED_IN_FULL:
            every: Flags = (np.arange(2**count - 1)[:, None] >> np.arange(count)) % 2 == 1
            return every
        doubt_rank = np.argsort(np.argsort(self.belief / self.other.clip(min=TINY)))
        sizes = np.unique(np.linspace(0, count - 1, SETS_TRIED).round())
        most_doubted: Flags = doubt_rank < sizes[:, None]
        return most_doubted

    def _filled(self, rule: RatioRule) -> Matrix:
        """Spend probability where it earns most, until the bands kept earn alike at the margin.

        With a the rule's power, r = q · (scale · p/q / λ)^(1/(1-a)), held within the floor and
        the point where the gain stops growing.
        """
        floor, log_other = self.terms.floor, np.log(self.other.clip(min=TINY))
        with np.errstate(divide="ignore", over="ignore"):
            reach = self.limits[1] / np.asarray(rule.scale)
            if rule.power:
                reach = np.log1p(np.maximum(rule.power * reach, -1.0)) / rule.power
            most = np.where(self._given_up(), floor, np.exp(log_other + reach).clip(floor, 1.0))
        worth = np.log(self.belief.clip(min=TINY)) + np.log(rule.scale) - log_other
        if rule.power == 1:
            reports = _fill_in_order(np.argsort(-worth), floor, most)
        else:
            reports = _fill_evenly(log_other + worth / (1 - rule.power), floor, most)
        spare = (1 - reports.sum(axis=1, keepdims=True)).clip(min=0)
        # Probability that no band can use is harmless anywhere. Rounding is left alone.
        filled: Matrix = reports + np.where(spare > 1e-12, spare, 0.0) * self.belief
        return filled

    def _reweighted(self, rule: QuadraticRule) -> Matrix:
        """Report honestly on a belief that discounts the bands whose gain is at its limit.

        The discounts are the multipliers of those limits, found by mirror descent.
        """
        given_up = self._given_up()
        spread = float(np.ptp(rule.scores(np.eye(len(self.belief))), axis=0).max())
        log_weights = np.where(given_up, -np.inf, np.log(self.belief.clip(min=TINY)))
        discounts = np.zeros_like(log_weights)
        for _ in range(REWEIGHTINGS if self.limits[1] < spread else 1):
            reports = probabilities(log_weights + discounts)
            excess = rule.payments(reports, self.other) - min(self.limits[1], spread)
            discounts = np.minimum(discounts - 2 * excess / spread, 0.0)
        return np.vstack([reports, self.other])

    def _scattered(self) -> Matrix:
        """Trial reports for a rule whose payments jump: the same ones every time."""
        count = len(self.belief)
        rng = np.random.default_rng(0)
        targets = rng.dirichlet(np.full(count, 1 / count), TRANSPORT_TRIALS)
        leaning = self.belief + rng.random((TRANSPORT_TRIALS, 1)) * (targets - self.belief)
        # Copying the other forecast in all bands but two keeps the schedule flat elsewhere.
        copies = np.tile(self.other, (TRANSPORT_TRIALS, 1))
        for copy, (source, target) in zip(
            copies, rng.integers(count, size=(len(copies), 2)), strict=True
        ):
            moved = rng.random() * copy[source]
            copy[source] -= moved
            copy[target] += moved
        return np.vstack([leaning, copies])


def _fill_in_order(order: Indices, floor: float, most: Matrix) -> Matrix:
    spent = np.cumsum(most[:, order] - floor, axis=1).clip(max=1 - floor * len(order))
    reports = np.empty_like(most)
    reports[:, order] = floor + np.diff(spent, axis=1, prepend=0.0)
    return reports


def _fill_evenly(log_shape: Vector, floor: float, most: Matrix) -> Matrix:
    def reports(level: Vector) -> Matrix:
        wanted = np.exp(np.minimum(log_shape + level[:, None], 0.0))
        return np.asarray(wanted.clip(floor, most))

    low = np.full(len(most), math.log(TINY) - log_shape.max())
    high = np.full(len(most), -log_shape.min())
    return reports(last_true(lambda level: reports(level).sum(axis=1) <= 1, low, high))
