"""Calling an entry again and again from Python, without numba's look at its arguments' types.

For the exchange's many arrays that takes 5 µs, which is longer than a trade.
"""

from collections.abc import Callable
from typing import Any

import numba

from msrlab.exchange.compiled.interpreter import INTERPRETED

PATIENCE = 150  # Finding the machine code among several variants takes as long as this many calls.


class Repeated:
    """Only for one run, within which every call has the same types: nothing checks them."""

    def __init__(self, entry: Any) -> None:
        self._entry, self._calls = entry, 0
        self.call: Callable[[tuple[Any, ...]], Any] = self._checked  # It takes them as one tuple.

    def _checked(self, arguments: tuple[Any, ...]) -> Any:
        entry, result = self._entry, self._entry(*arguments)
        self._calls += 1
        if INTERPRETED:
            return result
        if len(entry.overloads) == 1:  # So that is the one just called.
            # An OrderedDict's own `values` would hash the types, which takes 50 µs.
            (variant,) = dict.values(entry.overloads)
            self.call = variant.entry_point
        elif self._calls == PATIENCE:
            self.call = entry.compile((numba.typeof(arguments),))
        return result
