"""A config with its own copies of the files that it names, so that its folder works on any machine."""

import hashlib
from pathlib import Path
from typing import Any

import tomli_w

from dungeon_envs._api import read_bytes, write_atomically

from ..._players.names import is_sb3, policy_path, with_path
from ..._players.policy_files import MAX_FILE_BYTES
from ..._players.sb3 import MAX_SB3_BYTES
from .paths import CONFIG_FILE
from .settings import Config


def policy_bytes(path: str) -> bytes:
    return read_bytes(policy_path(path), MAX_FILE_BYTES)


def with_own_files(config: Config) -> tuple[dict[str, Any], dict[str, bytes]]:
    """A config that names only files beside it, and those files. A policy's copy is named after its contents."""
    data, files = config.stored(), {}

    def copied(contents: bytes, suffix: str, role: str = "opponent") -> str:
        name = f"{role}-{hashlib.sha256(contents).hexdigest()[:12]}{suffix}"
        files[name] = contents
        return name

    def with_copies(player: str) -> str:
        if is_sb3(player):
            suffixes = iter((".zip", ".pkl"))
            return with_path(player, lambda path: copied(read_bytes(path, MAX_SB3_BYTES), next(suffixes)))
        return with_path(player, lambda path: copied(policy_bytes(path), ".safetensors"))

    data["opponents"] = [with_copies(name) for name in config.opponents]
    data["evaluation"]["against"] = with_copies(config.evaluation.against)
    if config.init:
        data["init"] = with_path(config.init, lambda path: copied(policy_bytes(path), ".safetensors", "init"))
    game, rules = config.game_and_rules()
    for rule, (name, text) in game.rule_files(rules).items():
        data["rules"][rule], files[name] = name, text.encode()
    return data, files


def config_files_of(config: Config) -> dict[str, bytes]:
    data, files = with_own_files(config)
    return files | {CONFIG_FILE: tomli_w.dumps(data).encode()}


def write_config(folder: Path, config: Config) -> None:
    for name, contents in config_files_of(config).items():
        write_atomically(folder / name, contents)
