"""Names for the array types, importable without loading numba."""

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
