"""Commands as text that a shell reads back unchanged: the one that made a run, and the one that resumes it."""

import shlex
from collections.abc import Mapping
from typing import Any

from dungeon_envs._api import PathLike, user_path

from . import runs
from .config import BUDGET, Config
from .config_paths import CONFIG_FILE
from .consent import code_in


def train_command(config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any]) -> str:
    words = ["dungeon", "train", CONFIG_FILE if isinstance(config, Mapping) else user_path(config).name]
    for key, value in overrides.items():
        words += [f"--{key}", str(value)] if key in ("seed", *BUDGET) else ["--set", f"{key}={value}"]
    return shlex.join(words)


def resume_command(run: runs.RunFolder, config: Config) -> str:
    folder = str(run.path.absolute() if str(run.path).startswith("-") else run.path)
    return shlex.join(["dungeon", "train", folder, "--resume", *(["--allow-code"] if code_in(config) else [])])
