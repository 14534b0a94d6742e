"""The user's own modules, which a worker has no copy of, as files to send with a job."""

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from .._common.sources import import_root


def _import_root(name: str) -> Path | None:
    """A worker has a main script of its own."""
    return None if name == "__main__" else import_root(name)


def import_roots(modules: Iterable[str]) -> set[Path]:
    return {root for name in modules if (root := _import_root(name))}


def source_files(modules: Iterable[str]) -> dict[str, bytes]:
    """The source of some imported modules, and of all others that were imported from the same folders."""
    roots = import_roots(modules)
    files = {}
    for name, module in list(sys.modules.items()) if roots else ():
        if (root := _import_root(name)) and root in roots:
            path = Path(str(module.__file__)).absolute()
            files[path.relative_to(root).as_posix()] = path.read_bytes()
    return files


def make_importable(files: dict[str, bytes], folder: Path) -> None:
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
