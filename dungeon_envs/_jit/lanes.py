"""`Lanes`: 64 floats that a kernel holds in the processor's vector registers, and adds or multiplies all at once.

A loop over an array would write every partial sum back to memory. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .simd import address_of

LANES = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
_ZEROS = _FLOATS([0.0] * LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(operation, _LANES, _LANES)(lambda _, builder, __, args: getattr(builder, instruction)(*args))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of `matrix[row, start]`, from the first three arguments."""
    matrix, row, start = args[:3]
    width = builder.extract_value(context.make_array(signature.args[0])(context, builder, matrix).shape, 1)
    return address_of(context, builder, signature.args[0], matrix, builder.add(builder.mul(row, width), start), _FLOATS)


def _on_a_matrix(result: Any, matrix: Any, others: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    if (matrix.dtype, matrix.ndim, matrix.layout) != (types.float32, 2, "C"):
        return None
    return result(matrix, types.intp, types.intp, *others), emit


@intrinsic
def load_lanes(typing_context: Any, matrix: Any, row: Any, start: Any) -> Any:
    """`matrix[row, start:][:LANES]`"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _on_a_matrix(_LANES, matrix, (), emit)


@intrinsic
def store_lanes(typing_context: Any, matrix: Any, row: Any, start: Any, lanes: Any) -> Any:
    """`matrix[row, start:][:LANES] = lanes`"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=4)

    return _on_a_matrix(types.void, matrix, (_LANES,), emit)


@intrinsic
def all_lanes(typing_context: Any, number: Any) -> Any:
    """The same number in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_ZEROS, args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, _ZEROS, _INDICES([0] * LANES))

    return _LANES(types.float32), emit


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where the processor has that."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), args)

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def where_positive(typing_context: Any, test: Any, lanes: Any) -> Any:
    """`lanes` where `test` is above 0, and 0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[1], _ZEROS)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def nonzero_lanes(typing_context: Any, lanes: Any) -> Any:
    """The set of lanes that are not 0, as the bits of an int64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", args[0], _ZEROS), ir.IntType(LANES))

    return types.int64(_LANES), emit


@intrinsic
def sum_of_lanes(typing_context: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS.element, [_FLOATS.element, _FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(function, [_FLOATS.element(-0.0), args[0]], fastmath=("reassoc",))

    return types.float32(_LANES), emit
