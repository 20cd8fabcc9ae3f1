"""Kernels as plain Python, under NUMBA_DISABLE_JIT=1, with the meaning they have when compiled.

There a record has its fields as attributes, and 1/0, log(0) and an overflow raise nothing.
"""

import math
from collections.abc import Callable
from functools import wraps
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numba.core import config

INTERPRETED = bool(config.DISABLE_JIT)

_QUIET = ("exp", "expm1", "log", "log1p", "sqrt")
_NUMBERS = {
    "float": np.float64,
    "math": SimpleNamespace(**vars(math) | {name: getattr(np, name) for name in _QUIET}),
}


class _Names(dict[str, Any]):
    """A module's names, with those that it defines later."""

    def __init__(self, module: dict[str, Any]) -> None:
        super().__init__(module | _NUMBERS)
        self._module = module

    def __missing__(self, name: str) -> Any:
        return self._module[name]


class _Record:
    """NumPy's own records will not do: they hide a field called `size`."""

    def __init__(self, row: np.void) -> None:
        vars(self)["_row"] = row

    def __getattr__(self, field: str) -> Any:
        return self._row[field]

    def __setattr__(self, field: str, value: Any) -> None:
        self._row[field] = value

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __repr__(self) -> str:
        return repr(dict(zip(self._row.dtype.names, self._row.item(), strict=True)))


class _Records(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _Record(found) if isinstance(found, np.void) else found


def _as_compiled(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.names:
        return value.view(_Records)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_compiled, value))
    return np.float64(value) if isinstance(value, float) else value


def _as_python(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_python, value))
    return value.item() if isinstance(value, np.generic) else value


def interpreted_kernel(function: Any) -> Any:
    names, defaults = _Names(function.__globals__), function.__defaults__
    body = FunctionType(function.__code__, names, None, defaults, function.__closure__)
    return wraps(function)(body)


def interpreted_entry(function: Callable[..., Any]) -> Any:
    body = interpreted_kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _as_python(body(*_as_compiled(arguments)))

    return call
