"""What an order costs and gains in 60-digit arithmetic, for amounts that floats cannot compare."""

import math
from decimal import Decimal, localcontext

import numpy as np


def _decimals(values):
    return np.array([Decimal(float(value)) for value in values])


def _log_mean_exp(weights, exponents):
    top = exponents.max()
    return top + (weights @ np.exp(exponents - top) / weights.sum()).ln()


def _quadratic_potential(levels):
    """max over the simplex of 2 π·levels - |π|²."""
    falling = np.sort(levels)[::-1]
    cut = max((total - 1) / (count + 1) for count, total in enumerate(falling.cumsum()))
    quote = np.maximum(levels - cut, 0)
    return quote @ (2 * levels - quote)


def _product_cost(reserves, order):
    """By Newton's method on the logarithm of the least reserve, with digits for any ratio."""
    with localcontext(prec=400):
        left = reserves - order
        gaps, product = left - left.min(), reserves.prod()
    least, step = reserves.max(), 1
    while abs(step) > 1e-45:
        step = ((least + gaps).prod() / product).ln() / (least / (least + gaps)).sum()
        least *= (-step).exp()
    return least - left.min()


def _cost(s, order):
    b, quote = Decimal(s.liquidity), _decimals(s.quote)
    if s.maker == "lmsr":
        return b * _log_mean_exp(quote, order / b)
    if s.maker == "constant_product":
        return _product_cost(_decimals(s.reserves), order)
    quote[quote.argmax()] += 1 - np.maximum(quote, 0).sum()
    return b * (_quadratic_potential(quote + order / (2 * b)) - _quadratic_potential(quote))


def _gain(s, payoff):
    belief = _decimals(s.belief)
    belief /= belief.sum()
    if s.trader == "kelly":
        wealth = _decimals(s.wealth)
        if (wealth + payoff).min() <= 0:
            return -math.inf
        before, after = (belief @ [w.ln() for w in ws] for ws in (wealth, wealth + payoff))
        return after.exp() - before.exp()
    if s.tolerance == math.inf:
        return belief @ payoff
    return -Decimal(s.tolerance) * _log_mean_exp(belief, -payoff / Decimal(s.tolerance))


def paid_and_gain(s, order):
    if not order.any():
        return 0.0, 0.0
    with localcontext(prec=60):
        shares = _decimals(order)
        paid = _cost(s, shares) + Decimal(s.fee) + Decimal(s.size_fee) * np.ptp(shares)
        return float(paid), float(_gain(s, (shares - paid)[s.band_of]))


def rivals(s, order):
    """Other orders within the caps: this one rescaled, and with one band moved."""
    random = np.random.default_rng(0)
    orders = [order * factor for factor in (0.5, 0.999, 1.001, 2.0)]
    for size in [1e-3 * np.ptp(order), 0.1 * np.ptp(order), *10.0 ** np.arange(-6, 13, 3)]:
        step = np.zeros(len(order))
        step[random.integers(len(order))] = size
        orders += [order + step, order - step]
    for rival in orders:
        yield np.clip(rival - (s.held + rival).min(), -s.held, s.caps - s.held)
