"""Scores over different bands are not alike, so all cells are scored on the bands they share."""

import numpy as np

from msrlab.exchange.arrays import Indices


class CommonBands:
    """The finest bands that every market seen so far can price."""

    def __init__(self) -> None:
        self.band_of: Indices | None = None
        self.differ = False

    def add(self, band_of: Indices) -> None:
        known = self.band_of
        if known is None:
            self.band_of = band_of
        elif len(known) != len(band_of):  # Two different events share no question.
            self.band_of, self.differ = np.zeros_like(known), True
        elif not np.array_equal(known, band_of):
            self.band_of = _joined(known, band_of)
            self.differ |= bool(self.band_of.max() < max(known.max(), band_of.max()))

    @property
    def count(self) -> int:
        return 0 if self.band_of is None else int(self.band_of.max()) + 1


def _joined(one: Indices, other: Indices) -> Indices:
    """Bands that overlap are merged."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = 2 * len(one)
    overlaps = coo_array((np.ones(len(one)), (one, len(one) + other)), shape=(size, size))
    _, parts = connected_components(overlaps, directed=False)
    return np.asarray(np.unique(parts[one], return_inverse=True)[1])
