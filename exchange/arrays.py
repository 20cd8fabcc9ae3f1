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

CACHE_LINE = 64  # Bytes.


def working_memory(vectors: int, width: int) -> Matrix:
    """Zeros. Long rows each start on a cache line, or every wide store would straddle two."""
    per_line = CACHE_LINE // 8
    if width < per_line:
        return np.zeros((vectors, width))
    stride = -(-width // per_line) * per_line
    memory = np.zeros(vectors * stride + per_line)
    start = -memory.ctypes.data % CACHE_LINE // 8
    return memory[start : start + vectors * stride].reshape(vectors, stride)[:, :width]


def spans(rows: Matrix) -> Vector:
    """Each row's largest entry less its least. NumPy is slow along short rows, so it is turned."""
    columns = np.ascontiguousarray(rows.T)
    return np.asarray(columns.max(axis=0) - columns.min(axis=0))
