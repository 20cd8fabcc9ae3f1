"""Scores over different bands are not alike, so all cells are scored on the bands they share."""

from collections.abc import Sequence

import numpy as np

from msrlab.exchange.arrays import Indices


class CommonBands:
    """The finest bands that every market seen so far can price."""

    def __init__(self) -> None:
        self._outcomes: Sequence[str] = ()
        self._band_of: Indices = np.zeros(0, np.int64)
        self.differ = False

    def add(self, outcomes: Sequence[str], band_of: Indices) -> None:
        if band_of.min() < 0:  # A conditional market shares its bands with its like alone.
            band_of = np.where(band_of < 0, band_of.max() + 1, band_of)
        if not self._outcomes:
            self._outcomes, self._band_of = outcomes, band_of
        elif set(outcomes) != set(self._outcomes):  # Two different events share no question.
            self._band_of, self.differ = np.zeros_like(self._band_of), True
        elif not np.array_equal(known := self.by_outcome(outcomes), band_of):
            self._outcomes, self._band_of = outcomes, _joined(known, band_of)
            self.differ |= bool(self.count <= max(known.max(), band_of.max()))

    def by_outcome(self, outcomes: Sequence[str]) -> Indices:
        """The common band of each of the same outcomes, in any order."""
        place = {name: at for at, name in enumerate(self._outcomes)}
        return self._band_of[[place[name] for name in outcomes]]

    @property
    def count(self) -> int:
        return int(self._band_of.max(initial=-1)) + 1


def _joined(one: Indices, other: Indices) -> Indices:
    """Bands that overlap are merged."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = 2 * len(one)
    overlaps = coo_array((np.ones(len(one)), (one, len(one) + other)), shape=(size, size))
    _, parts = connected_components(overlaps, directed=False)
    return np.asarray(np.unique(parts[one], return_inverse=True)[1])
