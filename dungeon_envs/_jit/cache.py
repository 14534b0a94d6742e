"""A disk cache of machine code that survives edits, races, damage and read-only installs.

Numba's own notices an edit only in an entry's own file, and trusts whatever it finds on the disk.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache

from .._input.writing import write_atomically
from .fingerprint import fingerprint

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def use_disk_cache(dispatcher: Any) -> None:
    if (folder := _cache_folder()) is not None:
        dispatcher._cache = _SharedCache(dispatcher.py_func, folder)


def has_stored_code(dispatcher: Any) -> bool:
    """A quick guess: the code that is there may be of an earlier edit."""
    folder = _cache_folder()
    return folder is not None and any(folder.glob(f"{_name_of(dispatcher.py_func)}-*"))


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


class _CheckedFiles:
    """Stands in for Numba's index and data files, which can come to disagree, and whose damage nothing notices.

    Each signature has one file, named after its key. It begins with a checksum of that key and of the machine code.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._function = function
        self._name = _name_of(function)

    def load(self, key: Any) -> Any:
        key = self._with_sources(key)
        try:
            contents = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = contents[:_CHECKSUM_BYTES], contents[_CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def save(self, key: Any, compiled: Any) -> None:
        key = self._with_sources(key)
        code = serialize.dumps(compiled)
        # A write that fails, or that collides with another process's, costs one more compilation.
        with contextlib.suppress(OSError):
            write_atomically(self._path(key), self._checksum(key, code) + code)

    def _with_sources(self, key: Any) -> str:
        return f"{key} {fingerprint(self._function, str(key))}"

    def _checksum(self, key: Any, code: bytes) -> bytes:
        return hashlib.sha256(f"{self._name} {key}".encode() + code).digest()

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._name}-{self._checksum(key, b'').hex()[:16]}.nbc"


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made safe for processes that start together, and quick to load."""

    announced = False

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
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
def _cache_folder() -> Path | None:
    """The first writable place for machine code, named after the tools that make it."""
    tools = (sys.version, np.__version__, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(str(tools).encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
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
