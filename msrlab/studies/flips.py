"""Where along an uncertain range the best rule changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.scenario.study import Uncertain, quantile
from msrlab.studies.intervals import student_quantile

FOLDS = 20
DRAWS_FOR_EACH_KNOT = 30
MOST_KNOTS = 9
GRID = np.linspace(0.005, 0.995, 397)
ROUNDING = 1e-9
CLEAR = 1.3  # In 95% margins. A lead is looked for all along the range, so one is not enough.


class Response:
    """Each cell's mean objective along one range, as a broken line fitted by least squares.

    The sums are kept for `FOLDS` parts of the replications, for a jackknife's error bars.
    """

    def __init__(self, law: Uncertain, cells: int, replications: int) -> None:
        knots = min(max(2, replications // DRAWS_FOR_EACH_KNOT), MOST_KNOTS)
        self._law, self._knots, self._seen = law, np.linspace(0, 1, knots), 0
        self._squares = np.zeros((FOLDS, knots, knots))
        self._products = np.zeros((FOLDS, knots, cells))

    def add(self, shares: Vector, objective: Matrix) -> None:
        """For some replications: where each fell in the range, and every cell's objective."""
        folds, tents = (self._seen + np.arange(len(shares))) % FOLDS, self._tents(shares)
        np.add.at(self._squares, folds, tents[:, :, None] * tents[:, None, :])
        np.add.at(self._products, folds, tents[:, :, None] * objective[:, None, :])
        self._seen += len(shares)

    def summary(self) -> dict[str, Any]:
        if self._seen < FOLDS:
            return {"best": None, "flips": [], "curve": None}
        squares, products = self._squares.sum(axis=0), self._products.sum(axis=0)
        at_knots = np.linalg.pinv(squares) @ products
        lines = self._tents(GRID) @ at_knots
        left_out = np.linalg.pinv(squares - self._squares) @ (products - self._products)
        leader = _clear_leaders(lines, left_out, self._tents(GRID))
        shown = np.clip(self._knots, GRID[0], GRID[-1])
        return {
            "best": leader[0],
            "flips": [
                self._flip(lines, left_out, step, leader[step], leader[step + 1])
                for step in np.flatnonzero(np.diff(leader)).tolist()
            ],
            "curve": {
                "values": [quantile(self._law, share) for share in shown.tolist()],
                "objective": (self._tents(shown) @ at_knots).T,
            },
        }

    def _flip(self, lines: Matrix, left_out: Matrix, step: int, old: int, new: int) -> Any:
        """The interval runs as far as the two rules cannot be told apart (Fieller 1954)."""
        lead = lines[:, new] - lines[:, old]
        margin = _margin(self._tents(GRID), left_out[..., new] - left_out[..., old])
        share = np.interp(0.0, lead[step : step + 2], GRID[step : step + 2])
        below = np.flatnonzero((lead < -margin)[: step + 1])
        above = step + 1 + np.flatnonzero((lead > margin)[step + 1 :])
        return {
            "from": old,
            "to": new,
            "at": quantile(self._law, float(share)),
            "low": quantile(self._law, float(GRID[below[-1] if len(below) else 0])),
            "high": quantile(self._law, float(GRID[above[0] if len(above) else -1])),
        }

    def _tents(self, shares: Vector) -> Matrix:
        distance = np.abs(shares[:, None] - self._knots) * (len(self._knots) - 1)
        return np.asarray(np.maximum(1 - distance, 0.0))


def _margin(tents: Matrix, left_out: NDArray[Any]) -> Vector:
    """Half the jackknife's 95% interval along the grid, from each fold's values at the knots."""
    error = np.sqrt((FOLDS - 1) * (tents @ left_out.T).var(axis=1))
    return np.asarray(student_quantile(FOLDS - 1) * error)


def _clear_leaders(lines: Matrix, left_out: Matrix, tents: Matrix) -> Indices:
    """The best cell along the grid. A stretch whose lead may be chance goes to its neighbours."""
    rounding = ROUNDING * (1 + np.abs(lines).max())
    leader = (lines >= lines.max(axis=1, keepdims=True) - rounding).argmax(axis=1)

    def neighbours(stretch: Indices) -> list[int]:
        return [leader[at] for at in (stretch[0] - 1, stretch[-1] + 1) if 0 <= at < len(leader)]

    def clearest_lead(stretch: Indices) -> float:
        own = leader[stretch[0]]
        leads = [
            (lines[stretch, own] - lines[stretch, other])
            / (_margin(tents[stretch], left_out[..., own] - left_out[..., other]) + rounding)
            for other in neighbours(stretch)
        ]
        return float(np.min(leads, axis=0).max())

    while len(changes := np.flatnonzero(np.diff(leader))):
        weakest = min(np.split(np.arange(len(leader)), changes + 1), key=clearest_lead)
        if clearest_lead(weakest) > CLEAR:
            break
        left, right = neighbours(weakest)[0], neighbours(weakest)[-1]
        cut = np.argmax([0.0, *np.cumsum(lines[weakest, left] - lines[weakest, right])])
        leader[weakest[:cut]], leader[weakest[cut:]] = left, right
    return np.asarray(leader)
