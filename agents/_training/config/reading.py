"""How a config's file and its overrides become one checked `Config`. Nothing that they name is imported here."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import GAMES, InputError, PathLike, check_version, find_game, known_keys, plain, shown

from ..._common.notes import note
from ..._common.paths import anchored_path
from ..._common.user_code import UserObjects, texts_in
from ..._contracts.learner_support import HYPERPARAMETERS
from ..._contracts.policies import RAW
from ..._contracts.registry import DEFAULT_LEARNER, learner_support, read_learner_name, support_for
from ..._evaluation.matches import as_list
from ..._players.encodings import Encoding
from ..._players.names import parse_player
from ..._players.policy_files import read_policy
from ..._players.spec import PlayerSpec
from .hyperparameters import as_data
from .overrides import OWNERS, merged, nested, refuse_other_libraries_names, section_keys
from .settings import BUDGET, FORMAT_VERSION, USUAL_OPPONENT, Config
from .source import RUN_FILE, named_task, read_config, shipped_configs
from .tasks import tuned_lines

_LEARNERS_KEYS = (*OWNERS, HYPERPARAMETERS, "encoding")  # of a config; each applies to only some learners


def _spelt(data: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `data` with every key in its proper spelling, so that an override meets the setting that it means."""
    refuse_other_libraries_names(data)
    data = known_keys(data, [*Config.model_fields, *OWNERS], "key")
    if "game" not in data:
        raise InputError(f"game: is missing. Add {' or '.join(f'game = {shown(name)}' for name in GAMES)}.")
    for section, keys in section_keys(data["game"]).items():
        if not isinstance(data.setdefault(section, {}), Mapping):
            raise InputError(f"{section}: must be a section of keys and values, not {shown(data[section])}")
        try:
            refuse_other_libraries_names(data[section])
            data[section] = known_keys(data[section], keys, "rule" if section == "rules" else "key")
        except ValueError as error:
            raise InputError(f"{section}: {error}") from None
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


def _keys_in_use(data: Mapping[str, Any]) -> list[str]:
    return [key for key in _LEARNERS_KEYS if data.get(key) and data[key] != RAW]


def _applies(key: str, learner: str) -> bool:
    support = learner_support(learner)
    return not support.has_own_features if key == "encoding" else key in (support.sections or [HYPERPARAMETERS])


def _for_learner(data: dict[str, Any], learner: str, objects: UserObjects) -> None:
    """Refuse another learner's settings, and put names in the place of objects."""
    support = learner_support(learner)
    sections = " and ".join(f"[{section}]" for section in support.sections or [HYPERPARAMETERS])
    for key in _keys_in_use(data):
        if key in OWNERS and not _applies(key, learner):
            raise InputError(f"{key}: is a section of {OWNERS[key]}. The settings of {learner} go in {sections}.")
        if not _applies(key, learner):
            raise InputError(f"{key}: does not apply to {learner}, whose sections are {sections}. Name a learner.")
    for section, model in support.sections.items():
        if "num_envs" in data and support.num_envs_key in model.model_fields:
            if support.num_envs_key in data[section]:
                raise InputError(f"num_envs and {section}.{support.num_envs_key} are one setting. Keep one.")
            data[section][support.num_envs_key] = data.pop("num_envs")

    data["learner"] = learner
    if HYPERPARAMETERS in data:
        data[HYPERPARAMETERS] = as_data(data[HYPERPARAMETERS], HYPERPARAMETERS, learner, objects)
    if callable(encoding := data.get("encoding")):
        data["encoding"] = encoding.name if isinstance(encoding, Encoding) else objects.name_code(encoding)


def _read_players_and_files(data: dict[str, Any], game: str, folder: Path, objects: UserObjects) -> list[PlayerSpec]:
    """Parse the players in place, and make all paths absolute, starting from `folder`. Return those players."""
    players = []

    def read(player: Any) -> Any:
        if hasattr(player, "act") and not isinstance(player, os.PathLike):
            player = objects.name_player(player)
        if isinstance(player, str | os.PathLike) and os.fspath(player).strip():
            player = parse_player(os.fspath(player).strip()).anchored(folder)
            players.append(player)
        return player

    if "opponents" in data:
        data["opponents"] = [read(player) for player in as_list(data["opponents"])]
    if "init" in data:
        data["init"] = read(data["init"])
    if "against" in data["evaluation"]:
        data["evaluation"]["against"] = read(data["evaluation"]["against"])
    for rule, value in data["rules"].items():
        if isinstance(value, str) and find_game(game).names_a_file(rule, value):
            data["rules"][rule] = anchored_path(value, folder)
    return players


def _set_aside(data: dict[str, Any], own: str, chosen: str) -> None:
    """The settings of the config's own learner, when another takes its place."""
    owns = [key for key in _keys_in_use(data) if _applies(key, own)]
    if unused := [key for key in owns if key != "encoding" or not _applies(key, chosen)]:
        note(f"the config's {' and '.join(unused)} settings are for {own}, so they are set aside for {chosen}.")
    for key in unused:
        data[key] = RAW if key == "encoding" else {}


def _with_policies_named(config: Config, is_a_runs: bool) -> Config:
    game, rules = config.game_and_rules()
    policies = support_for(game).players.version_1_policies(rules) if is_a_runs and config.format_version == 1 else None

    players = [player.pinned(game, rules, policies) for player in config.players()]
    return config.with_players(players, config.init.pinned(game, rules, policies) if config.init else None)


def _hyperparameters(config: Config, data: Mapping[str, Any], source: object) -> dict[str, Any]:
    """A built-in learner's are checked and spelt out, so that a later change of a default leaves the run as it was."""
    support, (game, rules) = config.support, config.game_and_rules()
    if not support.sections:
        return config.hyperparameters
    found: dict[str, Any] = {}
    for section, model in support.sections.items():
        written = data.get(section, {})
        refuse_other_libraries_names(written)
        if section == support.warm_start_section and config.init and not written:
            description = read_policy(config.init.weights_path(game, rules))[0]
            written = description.stored().get(section, {})
        checked = model.read(written, f"{source}: {section} of {config.learner}")
        found |= checked.model_dump(mode="json", exclude_none=True)
    support.check_fits(game, rules, found)
    return found


def stated_budget(config: PathLike | Mapping[str, Any]) -> dict[str, str]:
    """The budget as the config itself writes it."""
    return {plain(key): str(value) for key, value in read_config(config)[0].items() if plain(key) in BUDGET}


def resolve(
    config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any], objects: UserObjects | None = None
) -> Config:
    """A checked config with every rule spelt out. A budget among the overrides replaces the config's whole budget.

    Classes and players that were passed as objects go into `objects`, and the config has their names.
    """
    objects = objects or UserObjects()
    (data, path), task = read_config(config), named_task(config)
    source = "the config" if path is None else path.stem if path in shipped_configs().values() else path
    source = task.name if task else source
    check_version(data, FORMAT_VERSION, source)
    try:
        data = _spelt(data)
        own = _learner_name(data.get("learner", DEFAULT_LEARNER), objects)
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None

    learner = _chosen_learner(own, overrides, objects)
    if learner != own:
        _set_aside(data, own, learner)
    try:
        _for_learner(data, learner, objects)
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    tuned = tuned_lines(task, learner, overrides)[0] if task else {}
    changes = nested({**tuned, **overrides}, data["game"], learner)
    _for_learner(changes, learner, objects)
    _read_players_and_files(data, data["game"], path.parent if path else Path(), objects)
    typed_players = _read_players_and_files(changes, data["game"], Path(), objects)
    objects.typed |= {text.strip() for text in texts_in(overrides)}
    objects.typed |= {code for player in typed_players if player.runs_code for code in player.code()}
    if changes.keys() & BUDGET:
        data = {key: value for key, value in data.items() if key not in BUDGET}

    source = f"{source} with its overrides" if overrides.keys() - {"seed", *BUDGET} else source
    data = merged(data, changes)
    checked = Config.read({key: value for key, value in data.items() if key not in OWNERS}, source)
    rules = find_game(checked.game).read_rules(checked.rules, f"{source}: rules")
    if rules.players == 1 and (checked.self_play.share or checked.opponents != (USUAL_OPPONENT,)):
        raise InputError(f"{source}: names opponents, but rules.players is 1. Set it to 2 or more.")
    if checked.evaluation.held_out and checked.evaluation_rules() == rules:
        raise InputError(f"{source}: evaluation.held_out needs rules that have a separate range for testing.")
    is_a_runs = path is not None and path.with_name(RUN_FILE).is_file()
    checked = _with_policies_named(checked.model_copy(update={"rules": rules.as_dict()}), is_a_runs)
    return checked.model_copy(update={HYPERPARAMETERS: _hyperparameters(checked, data, source)})
