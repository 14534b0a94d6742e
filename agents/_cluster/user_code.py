"""The user's own modules, which a worker has no copy of, as files to send with a job."""

import importlib
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from site import getsitepackages, getusersitepackages

_OURS = ("dungeon_envs", "dungeon_agents")


def _import_root(name: str) -> Path | None:
    """The folder that a module was imported from, unless it is installed, or has no source of its own."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if not file or not file.endswith(".py") or name.partition(".")[0] in (*_OURS, "__main__"):
        return None
    path = Path(file).absolute()
    libraries = [sysconfig.get_path("stdlib"), getusersitepackages(), *getsitepackages()]
    depth = name.count(".") + (path.name == "__init__.py")
    return None if any(map(path.is_relative_to, libraries)) or depth >= len(path.parents) else path.parents[depth]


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
