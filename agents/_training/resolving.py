"""How a config's file, its overrides and the flags combine into one checked `Config`."""

import copy
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import (
    GAMES,
    Checked,
    PathLike,
    check_version,
    choose,
    find_game,
    known_keys,
    plain,
    read_toml,
    shown,
)

from .._network.policy_file import Network
from .._pairs import Overrides, read_pairs
from .config import BUDGET, FORMAT_VERSION, PPO, Config, Evaluation, SelfPlay
from .config_paths import anchor, config_path, shipped_configs


def with_flags(overrides: Overrides, **flags: Any) -> dict[str, Any]:
    pairs = read_pairs(overrides, "--set")
    for name, value in flags.items():
        if value is not None and name in pairs:
            raise ValueError(f"{name} is given twice, by --{name} and by --set. Keep one.")
    return pairs | {name: value for name, value in flags.items() if value is not None}


def _table_keys(data: Mapping[str, Any]) -> dict[str, list[str]]:
    tables: dict[str, type[Checked]] = {"network": Network, "ppo": PPO, "self_play": SelfPlay, "evaluation": Evaluation}
    keys = {name: list(model.model_fields) for name, model in tables.items()}
    return keys | {"rules": list(find_game(data["game"]).rules_class.model_fields)}


def _spelt(data: Mapping[str, Any]) -> dict[str, Any]:
    """`data` with every key in its proper spelling, so that an override meets the setting that it means."""
    data = known_keys(data, Config.model_fields, "key")
    if "game" not in data:
        raise ValueError(f"game: is missing. Add {' or '.join(f'game = {shown(name)}' for name in GAMES)}.")
    for table, keys in _table_keys(data).items():
        if not isinstance(data.setdefault(table, {}), Mapping):
            raise ValueError(f"{table}: must be a table of keys and values, not {shown(data[table])}")
        try:
            data[table] = known_keys(data[table], keys, "rule" if table == "rules" else "key")
        except ValueError as error:
            raise ValueError(f"{table}: {error}") from None
    return data


def _nested(overrides: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted overrides as tables. A key of a table may leave out the table's name."""
    tables = _table_keys(data)
    dotted = [f"{table}.{key}" for table, keys in tables.items() for key in keys]
    names = {name: name for name in [*Config.model_fields, *dotted] if name not in tables}
    names |= {name.partition(".")[2]: name for name in dotted}
    nested: dict[str, Any] = {table: {} for table in tables}
    for written, value in overrides.items():
        table, _, key = names[choose(re.sub(r"\s*\.\s*", ".", written), names, "setting")].rpartition(".")
        if key in nested.get(table, nested):
            raise ValueError(f"the setting {shown(key)} is given twice. Keep one.")
        nested.get(table, nested)[key] = value
    return nested


def stated_budget(config: PathLike | Mapping[str, Any]) -> dict[str, str]:
    """The budget as the config itself writes it."""
    data = config if isinstance(config, Mapping) else read_toml(config_path(config))
    return {plain(key): str(value) for key, value in data.items() if plain(key) in BUDGET}


def resolve(config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any]) -> Config:
    """A checked config with every rule spelt out. A budget among the overrides replaces the config's whole budget."""
    path = None if isinstance(config, Mapping) else config_path(config)
    data = copy.deepcopy(dict(config)) if isinstance(config, Mapping) else read_toml(config_path(config))
    source = "the config" if path is None else path.stem if path in shipped_configs().values() else path
    check_version(data, FORMAT_VERSION, source)
    try:
        data = _spelt(data)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    anchor(data["game"], data, path.parent if path else Path())
    changes = _nested(overrides, data)
    anchor(data["game"], changes, Path())
    if changes.keys() & BUDGET:
        data = {key: value for key, value in data.items() if key not in BUDGET}
    for key, value in changes.items():
        data[key] = data[key] | value if key in _table_keys(data) else value
    source = f"{source} with its overrides" if overrides.keys() - {"seed", *BUDGET} else source
    checked = Config.read(data, source)
    rules = find_game(checked.game).read_rules(checked.rules, f"{source}: rules")
    if rules.players == 1 and (checked.self_play.share or checked.opponents != ("heuristic",)):
        raise ValueError(f"{source}: names opponents, but rules.players is 1. Set it to 2 or more.")
    return checked.model_copy(update={"rules": rules.as_dict()})
