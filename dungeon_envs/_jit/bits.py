"""Sets held as the bits of an int64, and the random generator that lives inside each game."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from .compiling import Record, inline, record

GENERATOR = record(("state", np.uint64))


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


@inline
def random_word(generator: Record) -> np.uint64:
    """The next 64 bits of a SplitMix64 sequence."""
    generator.state += np.uint64(0x9E3779B97F4A7C15)
    word: np.uint64 = generator.state
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def random_bits(generator: Record, bits: int) -> int:
    """A number below 2 ** bits."""
    return np.int64(random_word(generator) >> np.uint64(64 - bits))  # type: ignore[return-value]


@inline
def random_below(generator: Record, limit: int) -> int:
    """A number below a small limit; the bias is under limit / 2 ** 48."""
    return (random_bits(generator, 48) * limit) >> 48
