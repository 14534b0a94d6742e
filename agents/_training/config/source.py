"""Finding a config and reading it, once."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from dungeon_envs._api import InputError, PathLike, check_version, choose, normalised, read_toml, user_path

from ..._contracts.tasks import Task
from .settings import BUDGET, FORMAT_VERSION
from .tasks import all_tasks, task_config
from .upgrade import upgrade_config

CONFIG_FILE = "config.toml"
RUN_FILE = "run.json"


class ConfigSource(NamedTuple):
    """A config as it was written, in today's format but unchecked, and where it came from."""

    data: Mapping[str, Any]
    name: str  # for its default run folder
    label: str  # for messages
    argument: str  # for a command that trains from it
    path: Path | None = None
    task: Task | None = None

    @property
    def folder(self) -> Path:
        """Where the paths in it start from."""
        return self.path.parent if self.path else Path()

    @property
    def is_a_runs(self) -> bool:
        """Whether it is the config that a run folder has stored."""
        return self.path is not None and self.path.name == CONFIG_FILE and (self.folder / RUN_FILE).is_file()

    def stated_budget(self) -> dict[str, str]:
        return {normalised(key): str(value) for key, value in self.data.items() if normalised(key) in BUDGET}


AnyConfig: TypeAlias = PathLike | Mapping[str, Any] | ConfigSource


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("dungeon_agents._configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _as_written(config: PathLike) -> ConfigSource:
    """Read a run folder's config, a file, a shipped config or a task of the suite, whichever exists first."""
    path = user_path(config)
    argument = path.name
    if (path / CONFIG_FILE).is_file():
        path /= CONFIG_FILE
    if path.is_file() or path.suffix or any(separator in str(config) for separator in "/\\"):
        if not path.exists() and path.stem in shipped_configs():
            raise InputError(f'{config}: does not exist. A shipped config goes by its name alone: "{path.stem}".')
        return ConfigSource(read_toml(path), path.stem, str(path), argument, path)

    tasks = all_tasks()
    shipped = shipped_configs()
    name = choose(path.name, [*shipped, *tasks], "config, task or file")
    if name in tasks:
        return ConfigSource(task_config(tasks[name]), name, name, argument, task=tasks[name])
    return ConfigSource(read_toml(shipped[name]), name, name, argument, shipped[name])


def read_config(config: AnyConfig) -> ConfigSource:
    if isinstance(config, ConfigSource):
        return config
    if isinstance(config, Mapping):
        source = ConfigSource(dict(config), "run", "the config", CONFIG_FILE)
    else:
        source = _as_written(config)
    check_version(source.data, FORMAT_VERSION, source.label)
    try:
        return source._replace(data=upgrade_config(source.data))
    except ValueError as error:
        raise InputError(f"{source.label}: {error}") from None
