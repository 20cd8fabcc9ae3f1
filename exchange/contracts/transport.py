"""The payment whose expected values under two forecasts differ by their transport distance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector

# Sums of typed probabilities differ by rounding, which must not decide who pays.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Transport:
    """Pays a u that maximises E_p[u] - E_q[u] subject to |u_i - u_j| ≤ d_ij.

    That maximum is the Wasserstein distance (Kantorovich and Rubinstein 1958). Any constant can
    be added to u: ours makes its median zero under the mean of the two forecasts, which keeps
    the expected amount that changes hands as small as it can be.
    """

    distances: Vector | Matrix
    """Each band's place on a line, or the distance between every two bands."""

    proper: ClassVar[bool] = False

    def payments(self, buyer: Vector, seller: Vector) -> Vector:
        solve = _on_a_line if self.distances.ndim == 1 else _by_linear_programme
        schedule = solve(self.distances, buyer, seller)
        return schedule - _median(schedule, (buyer + seller) / 2)


def _on_a_line(places: Vector, buyer: Vector, seller: Vector) -> Vector:
    """Rise across each gap beyond which the buyer puts more probability, and fall otherwise."""
    order = np.argsort(places)
    both = np.stack([buyer[order], seller[order]])
    below = np.cumsum(both, axis=1)[:, :-1]
    beyond = np.cumsum(both[:, ::-1], axis=1)[:, -2::-1]
    # The smaller tail is the one that still has its digits.
    tails = np.where(beyond.sum(axis=0) < 1, beyond, -below)
    equal = np.isclose(tails[0], tails[1], rtol=ROUNDING, atol=0)
    slopes = np.where(equal, 0.0, np.sign(tails[0] - tails[1]))
    schedule = np.zeros(len(places))
    schedule[order[1:]] = np.cumsum(slopes * np.diff(places[order]))
    return schedule


def _by_linear_programme(distances: Matrix, buyer: Vector, seller: Vector) -> Vector:
    from scipy import sparse
    from scipy.optimize import linprog

    count, gap, longest = len(buyer), np.abs(buyer - seller).max(), distances.max()
    if gap <= ROUNDING or longest == 0:
        return np.zeros(count)
    first, second = np.nonzero(~np.eye(count, dtype=bool))
    pick = sparse.eye_array(count, format="csr")
    solved = linprog(  # type: ignore[call-overload]  # The stubs omit sparse matrices.
        (seller - buyer) / gap,
        A_ub=pick[first] - pick[second],
        b_ub=distances[first, second] / longest,
        bounds=(0, 1),
    )
    schedule: Vector = solved.x * longest
    return schedule


def _median(values: Vector, weights: Vector) -> float:
    """Halfway between the lowest and the highest median, so that buyer and seller can swap."""
    order = np.argsort(values)
    ends = np.searchsorted(np.cumsum(weights[order]), [0.5 - ROUNDING, 0.5 + ROUNDING])
    return float(values[order][ends].mean())
