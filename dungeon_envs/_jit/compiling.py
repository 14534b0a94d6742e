"""Numba decorators, with a disk cache that survives edits, races and read-only installs.

A kernel's constants are baked into its machine code, so they must live in a file that imports this
module: those are the files whose text keys the cache.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.extending import overload
from numpy.typing import NDArray

from .._input.files import write_atomically

if numba.config.DISABLE_JIT:
    raise ValueError("NUMBA_DISABLE_JIT is set, but the rules of dungeon-envs run only as compiled code. Unset it.")

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array; kernels read its fields as attributes
F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate, so they go without Numba's reference counting, which would dominate a step.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return cast(F, numba.njit(**_INNER)(function))


def inline(function: F) -> F:
    """Compile a small kernel that always melts into its callers."""
    return cast(F, numba.njit(forceinline=True, **_INNER)(function))


def entry(function: F) -> F:
    """Compile a kernel that Python calls: it releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = _cache_folder(function.__module__.partition(".")[0])
    if folder is not None:
        dispatcher._cache = _SharedCache(function, folder)
    return cast(F, dispatcher)


def bound_to(function: Callable[..., Any], *samples: Any) -> Callable[..., Any]:
    """An entry's machine code for arguments like these. Calling it skips the type checks, which cost microseconds."""
    return cast(Callable[..., Any], cast(Any, function).compile(tuple(map(numba.typeof, samples))))


def implements(stub: Callable[..., Any], rules: np.dtype[Any]) -> Callable[[F], F]:
    """Make a kernel the meaning of `stub` for the game whose first argument has the dtype `rules`.

    Passing kernels as arguments would do the same, but defeats the disk cache.
    """
    rules_type = numba.from_dtype(rules)

    def register(function: F) -> F:
        def choose(*args: Any) -> F | None:
            return function if args[0] == rules_type else None

        choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        overload(stub, strict=False, jit_options={**_INNER, "forceinline": True})(choose)
        return inline(function)

    return register


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """A structured dtype, laid out like a C struct."""
    return np.dtype(list(fields), align=True)


class _CheckedFiles:
    """Stands in for Numba's index and data files, which can come to disagree, and whose damage nothing notices.

    Each signature has one file, named after its key. It begins with a checksum of that key and of the machine code.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, f"{function.__module__}.{function.__qualname__}"

    def load(self, key: Any) -> Any:
        try:
            contents = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = contents[:_CHECKSUM_BYTES], contents[_CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def save(self, key: Any, compiled: Any) -> None:
        code = serialize.dumps(compiled)
        # A write that fails, or that collides with another process's, costs one more compilation.
        with contextlib.suppress(OSError):
            write_atomically(self._path(key), self._checksum(key, code) + code)

    def _checksum(self, key: Any, code: bytes) -> bytes:
        return hashlib.sha256(f"{self._name} {key}".encode() + code).digest()

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._name}-{self._checksum(key, b'').hex()[:16]}.nbc"


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made safe for processes that start together, and quick to load."""

    announced = False

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = users_folder
        self._cache_file = _CheckedFiles(folder, function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first imports all of Numba's compiler, which loading does not need.
        found = self._load_overload(sig, target_context)
        if found is None and not _SharedCache.announced:
            _SharedCache.announced = True
            print("dungeon-envs: compiling on first use; later runs start at once.", file=sys.stderr)
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # the folder may have gone
            self._save_overload(sig, data)


@functools.cache
def _cache_folder(package: str) -> Path | None:
    """The first writable place for a package's machine code, named after all that the code depends on."""
    tools = (sys.version, np.__version__, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(str(tools).encode())
    for name in sorted({"dungeon_envs", package}):
        for path in sorted(Path(sys.modules[name].__path__[0]).rglob("*.py")):
            source = path.read_bytes()
            if b"compiling import" in source:
                digest.update(source)
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    user = os.getuid() if hasattr(os, "getuid") else 0
    roots = [Path(home_cache, "dungeon-envs"), Path(tempfile.gettempdir(), f"dungeon-envs-{user}")]
    if numba.config.CACHE_DIR:
        roots.insert(0, Path(numba.config.CACHE_DIR, "dungeon-envs"))
    for root in roots:
        with contextlib.suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if root.stat().st_uid == user:  # the cache holds code, so another user's is not to be trusted
                folder = root / digest.hexdigest()[:16]
                folder.mkdir(exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None
