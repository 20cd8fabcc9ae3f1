"""What a signal or a set of quoted fees can tell. Information is in bits.

A signal is a likelihood table: a row for each outcome, a column for each message.
"""

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.divergences import relative_entropy


def entropy(forecast: Vector) -> float:
    """H = -Σ p log2 p, the most that any signal can tell about the outcome."""
    possible = forecast[forecast > 0]
    return abs(float(possible @ np.log2(possible)))


def mutual_information(forecast: Vector, likelihood: Matrix) -> float:
    """I(S;Y) = Σ p(y) D(P(·|y) ‖ P(·)), the mean fall in entropy on hearing the signal."""
    messages = forecast @ likelihood
    return sum(
        float(chance) * relative_entropy(row, messages)
        for chance, row in zip(forecast, likelihood, strict=True)
        if chance > 0
    )


def find_garbling(source: Matrix, garbled: Matrix) -> Matrix | None:
    """A stochastic matrix G with `source @ G == garbled`, or None (Blackwell 1953).

    If there is one, `source` is at least as useful as `garbled` in every decision.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    heard, passed_on = source.shape[1], garbled.shape[1]
    reproduces = sparse.kron(source, sparse.eye_array(passed_on))
    rows_sum_to_one = sparse.kron(sparse.eye_array(heard), np.ones((1, passed_on)))
    solved = linprog(  # type: ignore[call-overload]  # The stubs omit sparse matrices.
        np.zeros(heard * passed_on),
        A_eq=sparse.vstack([reproduces, rows_sum_to_one]),
        b_eq=np.concatenate([garbled.ravel(), np.ones(heard)]),
    )
    return None if solved.x is None else solved.x.reshape(heard, passed_on)


def probability_ranges(payments: Matrix, bids: Vector, asks: Vector) -> Matrix | None:
    """The least and greatest probability of each outcome, a row each, that fits the quotes.

    A forecast fits if it values each row of `payments` between that row's bid and ask. None
    means that no forecast fits, so the quotes allow an arbitrage.
    """
    from scipy.optimize import linprog

    outcomes = payments.shape[1]
    limits = np.vstack([payments - asks[:, None], bids[:, None] - payments])
    scale = np.abs(limits).max(axis=1, keepdims=True)
    limits /= np.where(scale > 0, scale, 1.0)
    ranges = np.empty((outcomes, 2))
    for outcome, end in np.ndindex(ranges.shape):
        solved = linprog(
            np.where(np.arange(outcomes) == outcome, -1.0 if end else 1.0, 0.0),
            A_ub=limits,
            b_ub=np.zeros(len(limits)),
            A_eq=np.ones((1, outcomes)),
            b_eq=[1.0],
        )
        if solved.x is None:
            return None
        ranges[outcome, end] = solved.x[outcome]
    return np.where(ranges > 0, ranges.clip(max=1.0), 0.0)
