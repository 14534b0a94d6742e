"""Sets held as the bits of an int64."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    """How many members a set has."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The smallest member of a set, or 64 for the empty set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


@intrinsic
def shift_down(typing_context: Any, bits: Any, places: Any) -> Any:
    """`bits >> places`, without copying the sign bit, which is a member like any other."""
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.lshr(*args)


@intrinsic
def wrapping_product(typing_context: Any, a: Any, b: Any) -> Any:
    """`a * b`. The compiler assumes that plain arithmetic never overflows into the sign bit."""
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: builder.mul(*args)


@intrinsic
def without_lowest(typing_context: Any, bits: Any) -> Any:
    """A set without its smallest member, which may be the sign bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(args[0], builder.sub(args[0], args[0].type(1)))

    return types.int64(types.int64), emit
