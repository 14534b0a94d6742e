"""Paths that a config names."""

from pathlib import Path

from dungeon_envs._api import looks_like_a_path, user_path


def anchored_path(name: str, folder: Path) -> str:
    """Make a path absolute, starting from `folder`. A bare word that names nothing there stays as it is."""
    path = folder / user_path(name.strip())
    return str(path.absolute()) if looks_like_a_path(name) or path.exists() else name
