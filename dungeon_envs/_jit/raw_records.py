"""Records that are stored as rows of bytes, without the end of the record that is not in use."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def record_in(typing_context: Any, like: Any, rows: Any, row: Any) -> Any:
    """`rows[row]` as a record of the same type as those of the array `like`. Nothing is copied."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(rows)(context, builder, args[1])
        start = builder.gep(array.data, [builder.mul(args[2], builder.extract_value(array.shape, 1))])
        return builder.bitcast(start, context.get_value_type(like.dtype))

    return like.dtype(like, rows, types.intp), emit


@intrinsic
def copy_record(typing_context: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy the first `size` bytes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], args[2], 1, align=8)

    return types.void(target, source, types.intp), emit
