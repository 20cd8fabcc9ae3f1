"""Results as strict JSON values."""

import math
from typing import Any

import numpy as np


def strict(results: dict[str, Any]) -> dict[str, Any]:
    """`results` in plain Python types, with null for undefined and "inf" for infinity."""
    return {key: _strict(value) for key, value in results.items()}


def _strict(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _strict_numbers(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return strict(value)
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _strict_numbers(values: np.ndarray[Any, Any]) -> Any:
    if np.isfinite(values).all():
        return values.tolist()
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    cells[np.isposinf(values)], cells[np.isneginf(values)] = "inf", "-inf"
    return cells.tolist()
