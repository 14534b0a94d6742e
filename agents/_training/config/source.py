"""Finding a config's file, and the files that it names."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from dungeon_envs._api import PathLike, choose, looks_like_a_path, plain, read_toml, user_path

from ..._common.notes import note
from ..._contracts.tasks import Task
from .tasks import all_tasks, task_config

CONFIG_FILE, RUN_FILE = "config.toml", "run.json"


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("dungeon_agents._configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_config(config: PathLike) -> Path | Task:
    """A file, a run folder's config, a task of the suite, or a shipped config.

    A shipped one is NAME, or where there is no such file, [configs/]NAME.toml.
    """
    path, configs = user_path(config), shipped_configs()
    if (path / CONFIG_FILE).is_file():
        return path / CONFIG_FILE
    as_in_the_source = path.parent == Path("configs") and not path.parent.exists()
    if path.is_file() or (any(mark in str(config) for mark in "/\\") and not as_in_the_source):
        return path
    if path.suffix and (path.suffix != ".toml" or plain(path.stem) not in map(plain, configs)):
        return path
    named: dict[str, Path | Task] = {**configs, **all_tasks()}
    return named[choose(path.stem, named, "config, task or file")]


def named_task(config: PathLike | Mapping[str, Any]) -> Task | None:
    found = None if isinstance(config, Mapping) else find_config(config)
    return found if isinstance(found, Task) else None


def read_config(config: PathLike | Mapping[str, Any]) -> tuple[dict[str, Any], Path | None]:
    """Its contents, unchecked, and its file if it has one."""
    if isinstance(config, Mapping):
        return dict(config), None
    found = find_config(config)
    return (task_config(found), None) if isinstance(found, Task) else (read_toml(found), found)


def note_if_shipped(config: PathLike | Mapping[str, Any]) -> None:
    if not isinstance(config, Mapping) and looks_like_a_path(str(config)) and not user_path(config).exists():
        note(f"there is no file {config}, so this is the shipped config {config_name(config)}.")


def config_name(config: PathLike | Mapping[str, Any]) -> str:
    if isinstance(config, Mapping):
        return "run"
    found = find_config(config)
    return found.name if isinstance(found, Task) else found.stem
