"""Moving observations at the speed of memory, with instructions that Numba does not choose by itself."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .compiling import Array, inline

LINE = 64  # bytes that a processor's cache moves at once
_BYTE = ir.IntType(8)
_FLOAT = ir.FloatType()
_INT = ir.IntType(32)


def address_of(context: Any, builder: Any, kind: Any, array: Any, index: Any, of: Any) -> Any:
    """A pointer to `array[index]`, through which a value of the LLVM type `of` is read or written."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), of.as_pointer())


def widening(count: int) -> Callable[..., None]:
    """A kernel for `out[at:][:count] = a[start:][:count] + b[:count]`, from bytes to floats, without bounds checks."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow = ir.VectorType(_BYTE, count)
        wide = ir.VectorType(_FLOAT, count)
        kinds = signature.args
        a = builder.load(address_of(context, builder, kinds[2], args[2], args[3], narrow), align=1)
        b = builder.load(address_of(context, builder, kinds[4], args[4], args[3].type(0), narrow), align=1)
        floats = builder.sitofp(builder.add(a, b), wide)
        builder.store(floats, address_of(context, builder, kinds[0], args[0], args[1], wide), align=4)

    def widen(typing_context: Any, out: Any, at: Any, a: Any, start: Any, b: Any) -> Any:
        return types.void(out, types.intp, a, types.intp, b), emit

    kernel: Callable[..., None] = intrinsic(widen)
    return kernel


@intrinsic
def eight_bytes(typing_context: Any, array: Any, start: Any) -> Any:
    """`array[start:][:8]` of a row of bytes, as one word."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address_of(context, builder, signature.args[0], args[0], args[1], ir.IntType(64)), align=1)

    return types.int64(array, types.intp), emit


@intrinsic
def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """An address beyond the array's end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = address_of(context, builder, signature.args[0], args[0], args[1].type(0), _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.gep(start, [args[1]]), _INT(0), _INT(2), _INT(1)])

    return types.void(array, types.intp), emit


@inline
def prefetch(array: Array, start: int, stop: int) -> None:
    """Start to fetch a range of an array's bytes, so that they are in the cache by the time that they are needed."""
    for offset in range(start, stop, LINE):
        _prefetch(array, offset)
