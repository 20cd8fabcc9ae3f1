"""Single machine instructions that kernels need and numba does not offer.

Each has a body in Python too, for when nothing is compiled.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.interpreter import INTERPRETED


def _either(compiled: Any, in_python: Any) -> Any:
    return in_python if INTERPRETED else compiled


def _llvm(name: str, arity: int, in_python: Any, *flags: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * arity)
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.f64")
        return builder.call(function, arguments, fastmath=flags)

    typed = types.float64(*[types.float64] * arity), generate
    made = (lambda context, a, b: typed) if arity == 2 else (lambda context, a, b, c: typed)
    return _either(intrinsic(made), in_python)


Binary: TypeAlias = Callable[[float, float], float]
# `min` and `max` for numbers that are never NaN, so that loops over them can be vectorised.
lesser: Binary = _llvm("minnum", 2, min, "nnan", "nsz")
greater: Binary = _llvm("maxnum", 2, max, "nnan", "nsz")
multiply_add: Callable[..., float] = _llvm("fmuladd", 3, lambda a, b, c: a * b + c)


@intrinsic  # type: ignore[untyped-decorator]
def _plus(typing_context: Any, total: Any, term: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc", "nsz"])

    return types.float64(types.float64, types.float64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _shift_into_exponent(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(64))
        return builder.bitcast(builder.shl(bits, bits.type(52)), ir.DoubleType())

    return types.float64(types.float64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, array: Any, row: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        start = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        data = builder.bitcast(view.data, cgutils.voidptr_t)
        address, word = builder.gep(data, [builder.add(start, arguments[2])]), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _assume(typing_context: Any, condition: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.assume(arguments[0])
        return context.get_dummy_value()

    return types.void(types.boolean), generate


@intrinsic  # type: ignore[untyped-decorator]
def _rarely(typing_context: Any, condition: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = ir.IntType(1)
        shape = ir.FunctionType(bit, [bit, bit])
        expect = cgutils.get_or_insert_function(builder.module, shape, "llvm.expect.i1")
        return builder.call(expect, [arguments[0], bit(0)])

    return types.boolean(types.boolean), generate


def _check_assumption(condition: bool) -> None:
    assert condition, "a kernel assumes something false"


# The condition of a branch that must cost nothing when it is not taken.
rarely: Callable[[bool], bool] = _either(_rarely, bool)
# Tell the compiler a fact that it cannot see. A false one makes the machine code wrong.
assume: Callable[[bool], None] = _either(_assume, _check_assumption)
# Addition that may be done in any order, so that a sum can be vectorised.
plus: Binary = _either(_plus, operator.add)
# The number whose exponent field is the lowest bits of this one.
shift_into_exponent: Callable[[float], float] = _either(
    _shift_into_exponent, lambda x: (np.float64(x).view(np.int64) << 52).view(np.float64)
)
# Start loading the cache line that lies `offset` bytes into `array[row]`.
prefetch: Callable[[Any, int, int], None] = _either(_prefetch, lambda *_: None)


def _windowing(from_first: bool) -> Callable[[Vector, Any], Vector]:
    """A kernel cannot return part of an array, since it keeps no reference counts. This can.

    It also skips a slice's clamping, which would hide the length from the compiler.
    """

    def typed(typing_context: Any, vector: Any, span: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            *_, first, width = cgutils.unpack_tuple(builder, arguments[1])
            view = context.make_array(vector)(context, builder, arguments[0])
            if context.enable_boundscheck:
                end = builder.add(first, width) if from_first else width
                ends = builder.add(view.nitems, end.type(1))
                cgutils.do_boundscheck(context, builder, end, ends)
            if from_first:
                view.data = builder.gep(view.data, [first])
            view.nitems, view.shape = width, cgutils.pack_array(builder, [width])
            return view._getvalue()

        return (vector(vector, span), generate) if vector.layout == "C" else None

    def in_python(vector: Vector, span: Any) -> Vector:
        first, width = span[-2] if from_first else 0, span[-1]
        if first + width > len(vector):
            raise IndexError("index is out of bounds")
        return vector[first : first + width]

    return in_python if INTERPRETED else cast(Callable[[Vector, Any], Vector], intrinsic(typed))


# Each takes a vector and a tuple, such as a ticket, that ends in a first column and a width.
bands = _windowing(from_first=True)  # One market's part of a vector that runs over all markets.
front = _windowing(from_first=False)  # As much of some working memory as that market needs.
