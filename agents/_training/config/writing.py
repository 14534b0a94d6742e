"""A config with its own copies of the files that it names, so that its folder works on any machine."""

import functools
import hashlib
from pathlib import Path

import tomli_w

from dungeon_envs._api import write_atomically

from .settings import Config
from .source import CONFIG_FILE

Files = dict[str, bytes]


def with_copied_players(config: Config) -> tuple[Config, Files]:
    """Return a config whose players name copies of their files, and those copies. Each is named after its contents."""
    files: Files = {}

    def keep(role: str, contents: bytes, suffix: str) -> str:
        name = f"{role}-{hashlib.sha256(contents).hexdigest()[:12]}{suffix}"
        files[name] = contents
        return name

    players = [player.copied(functools.partial(keep, "opponent")) for player in config.players()]
    init = config.init.copied(functools.partial(keep, "init")) if config.init else None
    return config.with_players(players, init), files


def config_files_of(config: Config) -> Files:
    """Return the config's own file, and the files beside it that it names."""
    config, files = with_copied_players(config)
    data = config.stored()
    game, rules = config.game_and_rules()
    for rule, (name, text) in game.rule_files(rules).items():
        data["rules"][rule] = name
        files[name] = text.encode()
    return files | {CONFIG_FILE: tomli_w.dumps(data).encode()}


def write_config(folder: Path, config: Config) -> None:
    for name, contents in config_files_of(config).items():
        write_atomically(folder / name, contents)
