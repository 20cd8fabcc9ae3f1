"""The array types and the span of a row, importable without loading numba."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
# A structured array and one of its rows. Kernels read `row.field`; Python reads `rows["field"]`.
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any


def spans(rows: Matrix) -> Vector:
    """Each row's largest entry less its least. NumPy is slow along short rows, so it is turned."""
    columns = np.ascontiguousarray(rows.T)
    return np.asarray(columns.max(axis=0) - columns.min(axis=0))
