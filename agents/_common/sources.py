"""Where the user's own modules come from, and a digest of what they say."""

import ast
import functools
import hashlib
import importlib.util
import json
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from site import getsitepackages, getusersitepackages

_OURS = ("dungeon_envs", "dungeon_agents")
_DIGITS = 12


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and file.endswith(".py") and Path(file).is_file():
        return Path(file).absolute()
    return None


def _is_installed(path: Path) -> bool:
    folders = [sysconfig.get_path("stdlib"), getusersitepackages(), *getsitepackages()]
    return any(map(path.is_relative_to, folders))


def _root_of(module: str, path: Path) -> Path:
    depth = module.count(".") + (path.name == "__init__.py")
    return path.parents[min(depth, len(path.parents) - 1)]


def import_root(module: str) -> Path | None:
    """Return the folder that a module was imported from, unless it is installed, or has no source of its own."""
    path = _file_of(module)
    if path is None or module.partition(".")[0] in _OURS or _is_installed(path):
        return None
    return _root_of(module, path)


@functools.cache
def _released_packages(folder: Path) -> set[str]:
    """Return the top-level names in a folder that came from a package index, and not from somebody's source tree."""
    names = set()
    for distribution in metadata.distributions(path=[str(folder)]):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        is_from_source = "dir_info" in origin or "vcs_info" in origin
        if not is_from_source or (distribution.read_text("INSTALLER") or "").strip() == "conda":
            record = distribution.read_text("RECORD") or ""  # a line for each installed file
            names |= {line.partition("/")[0].partition(".py,")[0] for line in record.splitlines()}
    return names


def _own_folders(package: str) -> list[Path]:
    """Return the folders that hold a top-level module or package of the user's. A library has none.

    Nothing is imported, so this also finds what only a function imports.
    """
    if package in _OURS or package in sys.stdlib_module_names:
        return []
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:  # a module that was made by hand
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    folders = [Path(place).absolute().parent for place in places]
    return [folder for folder in folders if package not in _released_packages(folder)]


def _files_along(folder: Path, name: str) -> Iterator[Path]:
    """Yield the files that importing a dotted name from a folder runs."""
    for part in name.strip(".").split("."):
        folder = folder / part
        yield from filter(Path.is_file, (Path(f"{folder}.py"), folder / "__init__.py"))


def _imported_files(tree: ast.AST, path: Path) -> Iterator[Path]:
    """Yield the user's files that one file imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            package = name.partition(".")[0]
            if isinstance(node, ast.ImportFrom) and node.level:
                folders = list(path.parents)[node.level - 1 : node.level]
            else:
                folders = _own_folders(package)
            for folder in folders:
                yield from _files_along(folder, name)
            if not package:  # as in `from . import NAME`, where the package itself may define it
                yield from filter(Path.is_file, (folder / "__init__.py" for folder in folders))


def _parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except SyntaxError:  # in a file that is being edited, or that is never imported
        return ast.Module([], [])


def digest_of(modules: Iterable[str]) -> str | None:
    """Digest some imported modules, and the user's others that they import. Comments and layout play no part.

    The result is None if one of the modules has no file, as in a notebook.
    """
    code: dict[Path, str] = {}
    for module in modules:
        first = _file_of(module)
        if first is None:
            return None
        package = module.partition(".")[0]
        root = _root_of(module, first)
        is_a_library = package in _OURS or package in _released_packages(root)
        waiting = [first]
        if not is_a_library and package != "__main__":
            waiting += _files_along(root, module)
        while waiting:
            path = waiting.pop()
            if path not in code:
                tree = _parsed(path)
                code[path] = ast.unparse(tree)
                if not is_a_library:
                    waiting += _imported_files(tree, path)
    return hashlib.sha256("\0".join(sorted(code.values())).encode()).hexdigest()[:_DIGITS]


def sources_differ(one: object, other: object) -> bool:
    """Where either is not known, they are taken to be the same."""
    return None not in (one, other) and one != other
