"""The decorators that compile code.

Compiled code allocates nothing, so it runs without reference counting: that makes named tuples
of arrays free to pass around. It takes its working memory as arguments.
"""

import contextlib
import inspect
from collections.abc import Callable
from functools import singledispatch
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from numba.extending import overload, register_jitable

from msrlab.exchange.compiled.cache import CheckedCache, source_digest
from msrlab.exchange.compiled.compiler import EntryCompiler, PartCompiler, bundled
from msrlab.exchange.compiled.interpreter import INTERPRETED, interpreted_entry, interpreted_kernel
from msrlab.exchange.compiled.interrupts import interrupts_held

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# numba hands `forceinline` down to callees, unless they say otherwise.
_CALLED = {**_OPTIONS, "forceinline": False, "pipeline_class": PartCompiler}
_INLINED = {**_CALLED, "forceinline": True}

# The code of every entry. Each runs it with a `body` of its own among its globals.
_CALL = (lambda *arguments: body(*bundled(arguments))).__code__  # type: ignore[name-defined]  # noqa: F821


def kernel(function: Function) -> Function:
    """Compile `function` into each compiled caller."""
    return cast(Function, _part(function, _INLINED))


def subroutine(function: Function) -> Function:
    """Like `kernel`, but called and not copied: for long code, which is slow to compile."""
    return cast(Function, _part(function, _CALLED))


def _part(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return interpreted_kernel(function) if INTERPRETED else register_jitable(**options)(function)


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python, and keep the machine code on disk.

    No array that it writes to may overlap another of its arguments.
    """
    if INTERPRETED:
        return cast(Function, interpreted_entry(function))
    # Not a closure, since numba would key its cache by a pickle of the body, which varies.
    names = function.__globals__ | {"body": kernel(function), "bundled": bundled}
    call = FunctionType(_CALL, names, function.__name__)
    # numba checks only the function's own file, so a change in a callee would go unnoticed.
    module = function.__module__
    call.__qualname__ = f"{module}.{function.__name__}_{source_digest(module)}"
    if config.BOUNDSCHECK:  # Nor does its cache tell checked code from unchecked.
        call.__qualname__ += "_checked"
    compiled = numba.njit(**_OPTIONS, pipeline_class=EntryCompiler)(call)
    compiled.compile = interrupts_held()(compiled.compile)
    with contextlib.suppress(RuntimeError):  # No writable folder: compile in every process.
        compiled._cache = CheckedCache(call)
    return cast(Function, compiled)


def operation(declaration: Function) -> Function:
    """Declare a kernel that is chosen, while compiling, by the class of its first argument."""
    dispatcher = singledispatch(declaration)

    def choose(*arguments: Any) -> Any:
        return dispatcher.dispatch(getattr(arguments[0], "instance_class", type(None)))

    choose.__signature__ = inspect.signature(declaration)  # type: ignore[attr-defined]
    overload(dispatcher, jit_options=_INLINED, strict=False)(choose)
    return cast(Function, dispatcher)


def implements(declared: Callable[..., Any], *classes: type) -> Callable[[Function], Function]:
    """Make the decorated function the body of an `operation` for these named tuples (or None)."""

    def register(function: Function) -> Function:
        body = kernel(function)
        for named_tuple in classes:
            declared.register(named_tuple, body)  # type: ignore[attr-defined]
        return body

    return register
