"""One trade at a logarithmic maker under a whole rulebook, worked out from the definitions."""

import math
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

import msrlab
from tests.making import scenario, sender

LIQUIDITY = 100.0


@dataclass
class Case:
    """A trader buys `first`, somebody else `second`, and then the trader makes its best trade."""

    rules: dict
    belief: np.ndarray
    tolerance: float  # Or, for a Kelly trader, its cash.
    kelly: bool
    first: np.ndarray  # The belief that it holds before the news.
    second: np.ndarray

    def run(self):
        taste = {"risk_tolerance": self.tolerance}
        if self.kelly:
            taste = {"strategy": "kelly", "cash": self.tolerance}
        trader = {"belief": self.first.tolist(), "times": [0.5, 3], **taste}
        weights = self.belief / self.first
        weights = 0.9 * weights / weights.max()
        news = {"name": "news", "values": ["it", "not"], "value": "it", "times": [2]}
        news["likelihood"] = [[w, 1 - w] for w in weights.tolist()]
        agents, rules = [trader, sender(self.second.tolist())], {"groups": {"a0": self.rules}}
        return msrlab.run(scenario(agents, len(self.belief), rules=rules, signals=[news]))


def random_case(seed, bands, keys, kelly=False):
    random = np.random.default_rng([seed, bands])
    values = {
        "profit_fee": random.uniform(0.02, 0.5),
        "price_fee": random.uniform(0.02, 0.5),
        "invested_limit": random.uniform(2, 30),
        "position_limit": random.uniform(10, 80),
        "loss_limit": random.uniform(3, 30),
        "max_order": random.uniform(10, 60),
        "size_fee": random.uniform(0, 0.05),
        "fee": random.uniform(0, 0.2),
    }
    rules = {
        k: v for k, v in values.items() if k in keys or ("mix" in keys and random.random() < 0.4)
    }
    if "convex" in keys:
        rules.pop("invested_limit", None)
    first, belief = 0.9 * random.dirichlet(np.ones(bands), 2) + 0.1 / bands
    tolerance = 10 ** random.uniform(1.5, 2.7) if kelly or seed % 4 else math.inf
    return Case(rules, belief, tolerance, kelly, first, random.uniform(0, 120, bands))


class Position:
    """The trader just before its last arrival, and what it did then."""

    def __init__(self, case, trades):
        self.case, width = case, len(case.belief)
        self.held, self.costs, self.spent = np.zeros(width), np.zeros(width), 0.0
        self.quote, self.chosen = np.full(width, 1 / width), np.zeros(width)
        for time, account, shares in zip(trades.time, trades.account, trades.shares, strict=True):
            if time == 3:
                self.chosen = shares
                break
            if account == 0:
                self.costs, self.spent = self.costs_after(shares), self.spent + self.paid(shares)
                self.held = self.held + shares
            self.quote = self.quote_after(shares)

    def rule(self, key):
        return self.case.rules.get(key, 0.0 if "fee" in key else math.inf)

    def cost(self, order):
        return LIQUIDITY * logsumexp(order / LIQUIDITY, b=self.quote)

    def quote_after(self, order):
        return self.quote * np.exp((order - self.cost(order)) / LIQUIDITY)

    def paid(self, order):
        moved = np.abs(self.quote_after(order) - self.quote).sum() / 2
        fees = self.rule("size_fee") * np.ptp(order) + self.rule("price_fee") * LIQUIDITY * moved
        return self.cost(order) + fees + self.rule("fee") * (np.ptp(order) > 0)

    def costs_after(self, order):
        sold, parts = np.minimum(order, 0), self.quote * np.expm1(np.maximum(order, 0) / LIQUIDITY)
        kept = self.costs * (1 + sold / np.maximum(self.held, 1e-300))
        return kept + (self.cost(order) - self.cost(sold)) * parts / max(parts.sum(), 1e-300)

    def value(self, order):
        """The certainty equivalent after it."""
        profit, case = self.held + order - self.spent - self.paid(order), self.case
        net = profit - self.rule("profit_fee") * np.maximum(profit, 0)
        if case.kelly:
            return math.exp(case.belief @ np.log(np.maximum(case.tolerance + net, 1e-300)))
        if case.tolerance == math.inf:
            return case.belief @ net
        return -case.tolerance * logsumexp(-net / case.tolerance, b=case.belief)

    def netted(self, order):
        return order - (self.held + order).min()

    def excess(self, order):
        """How far it is past the limit that it breaks most."""
        return max(
            (self.held + order).max() - self.rule("position_limit"),
            self.spent + self.paid(order) - self.rule("loss_limit"),
            self.costs_after(order).sum() - self.rule("invested_limit"),
            np.ptp(order) - self.rule("max_order"),
            -1.0,
        )

    def best_by_brute_force(self, starts=6):
        """Nelder and Mead's search from the best points of a grid over the netted holdings."""

        def loss(free):
            order = self.netted(np.append(free, 0.0))
            return -self.value(order) + 50 * max(0.0, self.excess(order))

        axis = np.linspace(-300, 300, 121 if len(self.held) == 2 else 21)
        grid = np.stack(np.meshgrid(*[axis] * (len(self.held) - 1)), -1).reshape(
            -1, len(self.held) - 1
        )
        points = [*sorted(grid, key=loss)[:starts], self.chosen[:-1] - self.chosen[-1]]
        options = {"xatol": 1e-8, "fatol": 1e-10}
        found = (minimize(loss, p + 0.1, method="Nelder-Mead", options=options).fun for p in points)
        return max(self.value(0 * self.held), -min(found))

    def best_by_cvxpy(self):
        """Without a fee by price, in the order. With one, in the new quote, where it is convex."""
        b, case, width = LIQUIDITY, self.case, len(self.held)
        if self.rule("price_fee"):
            after = cp.Variable(width, nonneg=True)
            growth = cp.multiply(1 / self.quote, after)
            payoff = (
                b * cp.log(growth) - self.rule("price_fee") * b * cp.norm1(after - self.quote) / 2
            )
            required = [cp.sum(after) == 1]
            if (limit := self.rule("position_limit")) < math.inf:
                levels = cp.multiply(np.exp(self.held / b), growth)
                required += [cp.max(levels) <= math.exp(limit / b) * cp.min(levels)]
        else:
            order = cp.Variable(width)
            size = cp.max(order) - cp.min(order)
            payoff = (
                order
                - b * cp.log_sum_exp(np.log(self.quote) + order / b)
                - self.rule("size_fee") * size
            )
            span = cp.max(self.held + order) - cp.min(self.held + order)
            required = [
                span <= min(self.rule("position_limit"), 1e4),
                size <= min(self.rule("max_order"), 1e4),
                order[0] == 0,
            ]
        profit, net = self.held - self.spent + payoff - self.rule("fee"), cp.Variable(width)
        required += [net <= profit, net <= (1 - self.rule("profit_fee")) * profit]
        required += [profit >= -min(self.rule("loss_limit"), 1e4)]
        if case.kelly:
            objective = case.belief @ cp.log(case.tolerance + net)
        elif case.tolerance == math.inf:
            objective = case.belief @ net
        else:
            objective = -case.tolerance * cp.log_sum_exp(np.log(case.belief) - net / case.tolerance)
        best = cp.Problem(cp.Maximize(objective), required).solve(
            cp.CLARABEL, max_step_fraction=0.8
        )
        return max(self.value(0 * self.held), math.exp(best) if case.kelly else best)
