"""Choosing among kernels while running, as a chain of `if`s would."""

from collections.abc import Callable, Sequence
from typing import Any

from msrlab.exchange.compiled.kernel import kernel


def switch(kernels: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
    """The kernel whose first argument says which of these to call with the others."""
    first, *others = kernels

    def only(index: int, *arguments: Any) -> Any:
        return first(*arguments)

    if not others:
        return kernel(only)
    rest = switch(others)

    def either(index: int, *arguments: Any) -> Any:
        if index == 0:
            return first(*arguments)
        return rest(index - 1, *arguments)

    return kernel(either)
