"""The best response as a convex programme."""

import math
import warnings

import cvxpy as cp
import numpy as np


def _cost(s, order):
    """The cost of the order, and what the venue requires of it."""
    b, sets = s.liquidity, cp.Variable()
    if s.maker == "lmsr":
        return b * cp.log_sum_exp(np.log(s.quote) + order / b), []
    if s.maker == "constant_product":
        return sets, [cp.sum(cp.log(1 + (sets - order) / s.reserves)) >= 0]
    if s.maker == "book":
        bands, prices, shares = np.transpose(s.offers)
        taken = cp.Variable(len(prices), bounds=[0, shares])
        return sets + prices @ taken, [order == sets + np.array([1 - bands, bands]) @ taken]
    if s.maker == "square_loss":
        long, price = cp.Variable(), s.quote @ s.pays
        return sets + price * long + long**2 / (8 * b), [order == sets + long * s.pays]
    # The dual of the maximum over the simplex of π·q - b |π|².
    before = np.maximum(s.quote, 0)
    after = cp.pos(s.quote + (order - sets) / (2 * b))
    return sets + b * cp.sum_squares(after) - b * before @ before, []


def _utility(s, payoff):
    """An objective, and the function that turns its value into a gain."""
    if s.trader == "kelly":
        before = np.prod(s.wealth**s.belief)
        return s.belief @ cp.log(s.wealth + payoff), lambda value: math.exp(value) - before
    if s.tolerance == math.inf:
        return s.belief @ payoff, float
    return -s.tolerance * cp.log_sum_exp(np.log(s.belief) - payoff / s.tolerance), float


def best_gain(s):
    order, paid = cp.Variable(len(s.quote)), cp.Variable()
    capped = np.flatnonzero(np.isfinite(s.caps))
    cost, required = _cost(s, order)
    constraints = [
        *required,
        paid >= cost + s.fee + s.size_fee * (cp.max(order) - cp.min(order)),
        paid <= min(s.budget, 1e3),
        order >= -s.held,
        *(order[j] <= s.caps[j] - s.held[j] for j in capped),
    ]
    if s.max_order < math.inf:
        constraints += [cp.max(order) - cp.min(order) <= s.max_order]
    if s.losses is not None:
        constraints += [paid - order <= s.losses]
    objective, as_gain = _utility(s, order[s.band_of] - paid)
    problem = cp.Problem(cp.Maximize(objective), constraints)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            problem.solve(cp.CLARABEL, max_step_fraction=0.8)
        except cp.SolverError:
            problem.solve(cp.SCS, eps=1e-9)
    return max(0.0, as_gain(problem.value))
