"""Where the user's own modules come from, and a digest of what they say."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from site import getsitepackages, getusersitepackages

_OURS = ("dungeon_envs", "dungeon_agents")
_DIGITS = 12


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).absolute() if file and file.endswith(".py") and Path(file).is_file() else None


def import_root(module: str) -> Path | None:
    """The folder that a module was imported from, unless it is installed, or has no source of its own."""
    if not (path := _file_of(module)) or module.partition(".")[0] in _OURS:
        return None
    libraries = [sysconfig.get_path("stdlib"), getusersitepackages(), *getsitepackages()]
    depth = module.count(".") + (path.name == "__init__.py")
    return None if any(map(path.is_relative_to, libraries)) or depth >= len(path.parents) else path.parents[depth]


def _imported_files(tree: ast.AST, path: Path, root: Path) -> Iterator[Path]:
    """Those below `root`. They are found by their paths, since a function may not have imported them yet."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            base, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base, package = path.parents[node.level - 1] if node.level else root, node.module or ""
            names = [package, *(f"{package}.{alias.name}" for alias in node.names)]
        else:
            continue
        for place in (base.joinpath(*name.split(".")) for name in names if name.partition(".")[0] not in _OURS):
            yield from filter(Path.is_file, (Path(f"{place}.py"), place / "__init__.py"))


def digest_of(modules: Iterable[str]) -> str | None:
    """Of some imported modules, and of the user's others that they import. Comments and layout play no part.

    None if one of them has no file, as in a notebook.
    """
    code: dict[Path, str] = {}
    for module in modules:
        if not (first := _file_of(module)):
            return None
        root, waiting = import_root(module), [first]
        while waiting:
            if (path := waiting.pop()) not in code:
                try:
                    tree = ast.parse(path.read_bytes())
                except SyntaxError:  # in a file that is being edited, or that is never imported
                    tree = ast.Module([], [])
                code[path] = ast.unparse(tree)
                waiting += _imported_files(tree, path, root) if root else []
    return hashlib.sha256("\0".join(sorted(code.values())).encode()).hexdigest()[:_DIGITS]


def sources_differ(one: object, other: object) -> bool:
    """Where either is not known, they are taken to be the same."""
    return None not in (one, other) and one != other
