"""A disk cache of machine code that survives edits, races, damage and read-only installs.

Numba's own notices an edit only in an entry's own file, and trusts whatever it finds on the disk.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import stat
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from .._input.writing import write_atomically
from .fingerprint import fingerprint
from .progress import PROGRESS

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_USER = os.getuid() if hasattr(os, "getuid") else 0
_ROOT_USER = 0


class _Folders(NamedTuple):
    to_read: list[Path]
    to_write: Path | None


def use_disk_cache(dispatcher: Any) -> None:
    dispatcher._cache = _SharedCache(_CheckedFiles(cache_folders(), dispatcher.py_func))


def has_stored_code(dispatcher: Any) -> bool:
    """Guess quickly whether an entry is cached. The code that is there may be of an earlier edit."""
    pattern = f"{_name_of(dispatcher.py_func)}-*"
    return any(any(folder.glob(pattern)) for folder in cache_folders().to_read)


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


class _CheckedFiles:
    """Stands in for Numba's index and data files, which can come to disagree, and whose damage nothing notices.

    Each signature has one file, named after its key. It begins with a checksum of that key and of the machine code.
    """

    def __init__(self, folders: _Folders, function: Callable[..., Any]) -> None:
        self._folders = folders
        self._function = function
        self.name = _name_of(function)

    def load(self, key: Any) -> Any:
        key = self._with_sources(key)
        for folder in self._folders.to_read:
            try:
                contents = (folder / self._file_name(key)).read_bytes()
            except OSError:
                continue
            checksum, code = contents[:_CHECKSUM_BYTES], contents[_CHECKSUM_BYTES:]
            if checksum == self._checksum(key, code):
                return pickle.loads(code)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        if self._folders.to_write is None:
            return
        key = self._with_sources(key)
        code = serialize.dumps(compiled)
        with contextlib.suppress(OSError):  # a write that fails costs one more compilation
            write_atomically(self._folders.to_write / self._file_name(key), self._checksum(key, code) + code)

    def _with_sources(self, key: Any) -> str:
        return f"{key} {fingerprint(self._function, str(key))}"

    def _checksum(self, key: Any, code: bytes) -> bytes:
        return hashlib.sha256(f"{self.name} {key}".encode() + code).digest()

    def _file_name(self, key: Any) -> str:
        return f"{self.name}-{self._checksum(key, b'').hex()[:16]}.nbc"


class _SharedCache(NullCache):  # type: ignore[misc]
    """What a dispatcher asks for machine code. Numba's own needs a writable folder, and loads all of the compiler."""

    def __init__(self, files: _CheckedFiles) -> None:
        self._files = files

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        processor = target_context.codegen().magic_tuple()
        stored = self._files.load((signature, processor))
        if stored is None:
            PROGRESS.announce()
            return None
        return CompileResult._rebuild(target_context, *stored)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            warnings.warn(f"{self._files.name} cannot be cached: it refers to a large global array", stacklevel=1)
            return
        processor = compiled.codegen.magic_tuple()
        self._files.save((signature, processor), compiled._reduce())


@functools.cache
def cache_folders() -> _Folders:
    """Where machine code is kept. Each folder is named after the tools that make the code."""
    tools = (sys.version, np.__version__, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(str(tools).encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    roots = [Path(home_cache, "dungeon-envs"), Path(tempfile.gettempdir(), f"dungeon-envs-{_USER}")]
    if numba.config.CACHE_DIR:
        roots.insert(0, Path(numba.config.CACHE_DIR, "dungeon-envs"))
    return _usable([root / digest.hexdigest()[:16] for root in roots])


def _usable(candidates: Sequence[Path]) -> _Folders:
    """The first folder that can be written is read too, and so is any read-only one before it."""
    to_read = []
    for folder in candidates:
        with contextlib.suppress(OSError):
            # What root compiles, as when it builds a container image, is for the other users to read.
            folder.parent.mkdir(mode=0o755 if _USER == _ROOT_USER else 0o700, parents=True, exist_ok=True)
            if not _is_trusted(folder.parent):
                continue
            folder.mkdir(mode=0o755, exist_ok=True)
            if not _is_trusted(folder):
                continue
            to_read.append(folder)
            tempfile.TemporaryFile(dir=folder).close()
            return _Folders(to_read, folder)
    return _Folders(to_read, None)


def _is_trusted(folder: Path) -> bool:
    """The cache holds code. Another user's counts only if they alone can write it, and could change this package."""
    status = folder.stat()
    if status.st_uid == _USER:
        return True
    others_may_write = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in (_ROOT_USER, Path(__file__).stat().st_uid) and not others_may_write
