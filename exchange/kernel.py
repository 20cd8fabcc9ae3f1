"""The decorators that compile code, and the only place that knows numba's options.

Compiled code allocates nothing, so it runs without reference counting: that makes named tuples
of arrays free to pass around. It takes its working memory as arguments.
"""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from functools import cache, singledispatch
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, register_jitable

from msrlab.exchange.arrays import Vector

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile `function` into each compiled caller. From Python it runs uncompiled."""
    return cast(Function, register_jitable(**_INLINED)(function))


def subroutine(function: Function) -> Function:
    """Like `kernel`, but called and not copied: for long code that is off the common path."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python, and keep the machine code on disk."""
    # numba checks only the function's own file, so a change in a callee would go unnoticed.
    function.__qualname__ += f"_{_source_digest()}"
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No writable folder: compile in every process.
        compiled.enable_caching()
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
        for named_tuple in classes:
            declared.register(named_tuple, function)  # type: ignore[attr-defined]
        return kernel(function)

    return register


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, row: Any) -> Any:
    """Start loading `array[row]` into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        index = context.cast(builder, arguments[1], row, types.intp)
        offset = builder.mul(index, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, row), generate


def _window(context: Any, builder: Any, kind: Any, vector: Any, first: Any, width: Any) -> Any:
    """`vector[first:first + width]` without a slice's clamping, which hides its length."""
    view = context.make_array(kind)(context, builder, vector)
    view.data, view.nitems = builder.gep(view.data, [first]), width
    view.shape = cgutils.pack_array(builder, [width])
    return view._getvalue()


def _windowing(from_first: bool) -> Callable[[Vector, Any], Vector]:
    """A kernel cannot return part of an array, since it keeps no reference counts. This can."""

    def typed(typing_context: Any, vector: Any, span: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            *_, first, width = cgutils.unpack_tuple(builder, arguments[1])
            start = first if from_first else first.type(0)
            return _window(context, builder, vector, arguments[0], start, width)

        return (vector(vector, span), generate) if vector.layout == "C" else None

    return cast(Callable[[Vector, Any], Vector], intrinsic(typed))


# Each takes a vector and a tuple, such as a ticket, that ends in a first column and a width.
bands = _windowing(from_first=True)  # One market's part of a vector that runs over all markets.
front = _windowing(from_first=False)  # As much of some working memory as that market needs.


@cache
def _source_digest() -> str:
    """A digest of every source file that imports this one."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for package in ("msrlab.exchange", "msrlab.agents", "msrlab.analysis", "msrlab.audit"):
        for path in sorted(Path(str(files(package))).rglob("*.py")):
            source = path.read_bytes()
            if b"exchange.kernel import" in source:
                digest.update(source)
    return digest.hexdigest()[:12]
