"""The decorators that make a function a kernel."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from .._input.errors import InputError, InputTypeError
from .cache import use_disk_cache
from .fingerprint import IMPLEMENTATIONS
from .pipelines import EntryCompiler, PartCompiler, once_for_all_constants

if numba.config.DISABLE_JIT:
    raise InputError("NUMBA_DISABLE_JIT is set, but the rules of dungeon-envs run only as compiled code. Unset it.")

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array; kernels read its fields as attributes
F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate, so they go without Numba's reference counting, which would dominate a step.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": PartCompiler}


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return cast(F, once_for_all_constants(numba.njit(**_INNER)(function)))


def inline(function: F) -> F:
    """Compile a small kernel that always melts into its callers."""
    return cast(F, once_for_all_constants(numba.njit(forceinline=True, **_INNER)(function)))


def entry(function: F) -> F:
    """Compile a kernel that Python calls: it releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, pipeline_class=EntryCompiler, **_OPTIONS)(function)
    use_disk_cache(dispatcher)
    return cast(F, dispatcher)


def bound_to(function: Callable[..., Any], *samples: Any) -> Callable[..., Any]:
    """An entry's machine code for arguments like these. Calling it skips the type checks, which cost microseconds."""
    return cast(Callable[..., Any], cast(Any, function).compile(tuple(map(numba.typeof, samples))))


def implements(stub: Callable[..., Any], params_dtype: np.dtype[Any]) -> Callable[[F], F]:
    """Make a kernel the meaning of `stub` for the game whose first argument has `params_dtype`.

    Passing kernels as arguments would do the same, but defeats the disk cache.
    """
    params_type = numba.from_dtype(params_dtype)

    def register(function: F) -> F:
        first = IMPLEMENTATIONS.setdefault(stub, {}).setdefault(repr(params_type), function)
        if first.__module__ != function.__module__:
            raise InputTypeError(
                f"{function.__module__} has the params fields of {first.__module__}. Rename one field."
            )

        def choose(*args: Any) -> F | None:
            return function if args[0] == params_type else None

        choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        overload(stub, strict=False, jit_options={**_INNER, "forceinline": True})(choose)
        return cast(F, stub)  # so that the game's own kernels share the one compilation

    return register


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """A structured dtype, laid out like a C struct."""
    return np.dtype(list(fields), align=True)
