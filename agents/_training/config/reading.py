"""How a config's file and its overrides become one checked `Config`. Nothing that they name is imported here."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import GAMES, InputError, PathLike, check_version, find_game, known_keys, plain, read_toml, shown

from ..._common.notes import note
from ..._common.user_code import UserObjects
from ..._contracts.learner_support import MOVE_PPO, read_learner_name
from ..._evaluation.matches import as_list
from ..._players.encodings import RAW, Encoding
from ..._players.move_network.description import read_policy
from ..._players.names import resolved, weights_path
from .hyperparameters import as_data, with_defaults
from .overrides import HYPERPARAMETERS, merged, nested, refuse_other_libraries_names, table_keys
from .paths import RUN_FILE, anchor, config_path, shipped_configs
from .settings import BUDGET, FORMAT_VERSION, MOVE_PPO_KEYS, OTHER_LEARNERS_KEYS, Config


def _spelt(data: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `data` with every key in its proper spelling, so that an override meets the setting that it means."""
    refuse_other_libraries_names(data)
    data = known_keys(data, Config.model_fields, "key")
    if "game" not in data:
        raise InputError(f"game: is missing. Add {' or '.join(f'game = {shown(name)}' for name in GAMES)}.")
    for table, keys in table_keys(data["game"]).items():
        if not isinstance(data.setdefault(table, {}), Mapping):
            raise InputError(f"{table}: must be a table of keys and values, not {shown(data[table])}")
        try:
            refuse_other_libraries_names(data[table])
            data[table] = known_keys(data[table], keys, "rule" if table == "rules" else "key")
        except ValueError as error:
            raise InputError(f"{table}: {error}") from None
    return data


def _learner_name(learner: Any, objects: UserObjects) -> str:
    return (
        read_learner_name(learner) if isinstance(learner, str) or not callable(learner) else objects.name_code(learner)
    )


def _chosen_learner(own: str, overrides: Mapping[str, Any], objects: UserObjects) -> str:
    for key, learner in overrides.items():
        if plain(key) == "learner":
            if own == f"__main__:{getattr(learner, '__qualname__', '')}":  # a script's class, which has moved since
                objects.given[own] = learner
                return own
            return _learner_name(learner, objects)
    return own


def _keys_in_use(data: Mapping[str, Any], keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if data.get(key) and data[key] != RAW]


def _for_learner(data: dict[str, Any], learner: str, objects: UserObjects) -> None:
    """Refuse another learner's settings, and put names in the place of objects."""
    for key in _keys_in_use(data, OTHER_LEARNERS_KEYS if learner == MOVE_PPO else MOVE_PPO_KEYS):
        if learner == MOVE_PPO:
            raise InputError(
                f"{key}: does not apply to move-ppo, whose tables are [ppo] and [network]. Name a learner."
            )
        raise InputError(f"{key}: is a table of move-ppo. The settings of {learner} go in [hyperparameters].")
    if learner == MOVE_PPO and "num_envs" in data:
        if "envs" in data["ppo"]:
            raise InputError("num_envs and ppo.envs are one setting. Keep one.")
        data["ppo"]["envs"] = data.pop("num_envs")

    def player(one: Any) -> Any:
        if isinstance(one, os.PathLike):
            return os.fspath(one)
        return objects.name_player(one) if hasattr(one, "act") else one

    data["learner"] = learner
    if HYPERPARAMETERS in data:
        data[HYPERPARAMETERS] = as_data(data[HYPERPARAMETERS], HYPERPARAMETERS, learner, objects)
    if callable(encoding := data.get("encoding")):
        data["encoding"] = encoding.name if isinstance(encoding, Encoding) else objects.name_code(encoding)
    if "opponents" in data:
        data["opponents"] = [player(one) for one in as_list(data["opponents"])]
    for table, key in ((data, "init"), (data["evaluation"], "against")):
        if key in table:
            table[key] = player(table[key])


def _set_aside(data: dict[str, Any], own: str, chosen: str) -> None:
    """The settings of the config's own learner, when another takes its place."""
    keys = MOVE_PPO_KEYS if own == MOVE_PPO else OTHER_LEARNERS_KEYS if chosen == MOVE_PPO else (HYPERPARAMETERS,)
    if unused := _keys_in_use(data, keys):
        note(f"the config's {' and '.join(unused)} settings are for {own}, so they are set aside for {chosen}.")
    for key in unused:
        data[key] = RAW if key == "encoding" else {}


def _with_policies_named(config: Config, is_old_run: bool) -> Config:
    game, rules = config.game_and_rules()

    def named(player: str) -> str:
        return resolved(player, game, rules, first_release=is_old_run)

    evaluation = config.evaluation.model_copy(update={"against": named(config.evaluation.against)})
    players = {"opponents": tuple(map(named, config.opponents)), "init": config.init and named(config.init)}
    return config.model_copy(update=players | {"evaluation": evaluation})


def _with_network_of_init(config: Config) -> Config:
    """Unless the config has its own. The policy that `pretrained` stands for may be of any shape."""
    if config.init is None or config.learner != MOVE_PPO or config.network.model_fields_set:
        return config
    description = read_policy(weights_path(config.init, *config.game_and_rules()))[0]
    return config.model_copy(update={"network": getattr(description, "network", config.network)})


def stated_budget(config: PathLike | Mapping[str, Any]) -> dict[str, str]:
    """The budget as the config itself writes it."""
    data = config if isinstance(config, Mapping) else read_toml(config_path(config))
    return {plain(key): str(value) for key, value in data.items() if plain(key) in BUDGET}


def resolve(
    config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any], objects: UserObjects | None = None
) -> Config:
    """A checked config with every rule spelt out. A budget among the overrides replaces the config's whole budget.

    Classes and players that were passed as objects go into `objects`, and the config has their names.
    """
    objects = objects or UserObjects()
    path = None if isinstance(config, Mapping) else config_path(config)
    data = dict(config) if isinstance(config, Mapping) else read_toml(config_path(config))
    source = "the config" if path is None else path.stem if path in shipped_configs().values() else path
    check_version(data, FORMAT_VERSION, source)
    try:
        data = _spelt(data)
        own = _learner_name(data.get("learner", MOVE_PPO), objects)
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None

    learner = _chosen_learner(own, overrides, objects)
    if learner != own:
        _set_aside(data, own, learner)
    try:
        _for_learner(data, learner, objects)
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    changes = nested(overrides, data["game"], learner)
    _for_learner(changes, learner, objects)
    anchor(data["game"], data, path.parent if path else Path())
    anchor(data["game"], changes, Path())
    if changes.keys() & BUDGET:
        data = {key: value for key, value in data.items() if key not in BUDGET}

    source = f"{source} with its overrides" if overrides.keys() - {"seed", *BUDGET} else source
    checked = Config.read(merged(data, changes), source)
    rules = find_game(checked.game).read_rules(checked.rules, f"{source}: rules")
    if rules.players == 1 and (checked.self_play.share or checked.opponents != ("heuristic",)):
        raise InputError(f"{source}: names opponents, but rules.players is 1. Set it to 2 or more.")
    if checked.evaluation.held_out and checked.evaluation_rules() == rules:
        raise InputError(f"{source}: evaluation.held_out needs rules that have a separate range for testing.")
    hyperparameters = with_defaults(learner, checked.hyperparameters, source)
    is_old_run = checked.format_version == 1 and path is not None and path.with_name(RUN_FILE).is_file()
    complete = checked.model_copy(update={"rules": rules.as_dict(), HYPERPARAMETERS: hyperparameters})
    return _with_network_of_init(_with_policies_named(complete, is_old_run))
