"""Single machine instructions that kernels need and numba does not offer."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from msrlab.exchange.arrays import Vector


def _llvm(name: str, arity: int, *flags: str) -> Callable[..., float]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * arity)
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.f64")
        return builder.call(function, arguments, fastmath=flags)

    typed = types.float64(*[types.float64] * arity), generate
    made = (lambda context, a, b: typed) if arity == 2 else (lambda context, a, b, c: typed)
    return cast(Callable[..., float], intrinsic(made))


# `min` and `max` for numbers that are never NaN, so that loops over them can be vectorised.
lesser = _llvm("minnum", 2, "nnan", "nsz")
greater = _llvm("maxnum", 2, "nnan", "nsz")
multiply_add = _llvm("fmuladd", 3)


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


# The condition of a branch that must cost nothing when it is not taken.
rarely = cast(Callable[[bool], bool], _rarely)
# Tell the compiler a fact that it cannot see. A false one makes the machine code wrong.
assume = cast(Callable[[bool], None], _assume)
# Addition that may be done in any order, so that a sum can be vectorised.
plus = cast(Callable[[float, float], float], _plus)
# The number whose exponent field is the lowest bits of this one.
shift_into_exponent = cast(Callable[[float], float], _shift_into_exponent)
# Start loading the cache line that lies `offset` bytes into `array[row]`.
prefetch = cast(Callable[[Any, int, int], None], _prefetch)


def _windowing(from_first: bool) -> Callable[[Vector, Any], Vector]:
    """A kernel cannot return part of an array, since it keeps no reference counts. This can.

    It also skips a slice's clamping, which would hide the length from the compiler.
    """

    def typed(typing_context: Any, vector: Any, span: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            *_, first, width = cgutils.unpack_tuple(builder, arguments[1])
            view = context.make_array(vector)(context, builder, arguments[0])
            if from_first:
                view.data = builder.gep(view.data, [first])
            view.nitems, view.shape = width, cgutils.pack_array(builder, [width])
            return view._getvalue()

        return (vector(vector, span), generate) if vector.layout == "C" else None

    return cast(Callable[[Vector, Any], Vector], intrinsic(typed))


# Each takes a vector and a tuple, such as a ticket, that ends in a first column and a width.
bands = _windowing(from_first=True)  # One market's part of a vector that runs over all markets.
front = _windowing(from_first=False)  # As much of some working memory as that market needs.
