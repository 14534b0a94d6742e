"""How a config and its overrides become one checked `Config`. Nothing that they name is imported here."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import GAMES, InputError, find_game, known_keys, normalised, quoted

from ..._common.notes import note
from ..._common.paths import anchored_path
from ..._common.user_code import UserObjects, texts_in
from ..._contracts.learner_support import HYPERPARAMETERS
from ..._contracts.policies import RAW
from ..._contracts.registry import DEFAULT_LEARNER, learner_support, read_learner_name
from ..._evaluation.matches import as_list
from ..._players.encodings import Encoding
from ..._players.names import parse_player
from ..._players.policy_files import read_policy
from ..._players.spec import PlayerSpec
from .hyperparameters import storable_hyperparameters
from .overrides import merged, nested, refuse_other_libraries_names, section_keys
from .settings import BUDGET, USUAL_OPPONENT, Config
from .source import AnyConfig, ConfigSource, read_config
from .tasks import tuned_lines
from .upgrade import policies_of_a_run

Data = dict[str, Any]  # settings in the shape of a config's file


def resolve(config: AnyConfig, overrides: Mapping[str, Any], objects: UserObjects | None = None) -> Config:
    """Return a checked config with every rule spelt out. A budget among the overrides replaces the whole budget.

    Classes and players that were passed as objects go into `objects`, and the config has their names.
    """
    objects = objects or UserObjects()
    source = read_config(config)
    with _blaming(source.label):
        data = _with_proper_keys(source.data)
        own_learner = _learner_name(data["learner"], objects) if "learner" in data else None
    learner = _chosen_learner(own_learner or DEFAULT_LEARNER, overrides, objects)
    if own_learner and learner != own_learner:
        _set_aside(data, own_learner, learner)
    with _blaming(source.label):
        _name_code(data, learner, objects)
        _read_players_and_files(data, data["game"], source.folder, objects)

    changes = _read_overrides(overrides, source, data["game"], learner, objects)
    if changes.keys() & BUDGET:
        data = {key: value for key, value in data.items() if key not in BUDGET}
    has_other_overrides = bool(overrides.keys() - {"seed", *BUDGET})
    label = f"{source.label} with its overrides" if has_other_overrides else source.label

    checked = _with_checked_rules(Config.read(merged(data, changes), label), label)
    checked = _with_policies_pinned(checked, policies_of_a_run(checked) if source.is_a_runs else None)
    return _with_checked_hyperparameters(checked, label)


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def _with_proper_keys(written: Mapping[str, Any]) -> Data:
    """Return a copy with every key in its proper spelling, so that an override meets the setting that it means."""
    refuse_other_libraries_names(written)
    data = known_keys(written, Config.model_fields, "key")
    if "game" not in data:
        raise InputError(f"game: is missing. Add {' or '.join(f'game = {quoted(name)}' for name in GAMES)}.")
    for section, keys in section_keys(data["game"]).items():
        with _blaming(section):
            if not isinstance(data.setdefault(section, {}), Mapping):
                raise InputError(f"must be a section of keys and values, not {quoted(data[section])}")
            refuse_other_libraries_names(data[section])
            data[section] = known_keys(data[section], keys, "rule" if section == "rules" else "key")
    return data


def _learner_name(learner: Any, objects: UserObjects) -> str:
    return objects.name_code(learner) if callable(learner) else read_learner_name(learner)


def _chosen_learner(own: str, overrides: Mapping[str, Any], objects: UserObjects) -> str:
    for key, learner in overrides.items():
        if normalised(key) == "learner":
            if own == f"__main__:{getattr(learner, '__qualname__', '')}":  # a script's class, which has moved since
                objects.given[own] = learner
                return own
            return _learner_name(learner, objects)
    return own


def _set_aside(data: Data, own: str, chosen: str) -> None:
    """Take out the settings of the config's own learner, since another takes its place."""
    keys = [HYPERPARAMETERS]
    if learner_support(own).num_envs:
        keys.append("num_envs")
    if learner_support(chosen).has_own_features:
        keys.append("encoding")
    if unused := [key for key in keys if data.pop(key, None) not in (None, {}, RAW)]:
        note(f"the config's {' and '.join(unused)} settings are for {own}, so they are set aside for {chosen}.")


def _name_code(data: Data, learner: str, objects: UserObjects) -> None:
    """Put names in the place of the learner's classes and functions."""
    data["learner"] = learner
    encoding = data.get("encoding")
    if encoding and encoding != RAW and learner_support(learner).has_own_features:
        raise InputError(f"encoding: does not apply to {learner}, which has features of its own. Name another learner.")
    if callable(encoding):
        data["encoding"] = encoding.name if isinstance(encoding, Encoding) else objects.name_code(encoding)
    if HYPERPARAMETERS in data:
        data[HYPERPARAMETERS] = storable_hyperparameters(data[HYPERPARAMETERS], learner, objects)


def _read_players_and_files(data: Data, game: str, folder: Path, objects: UserObjects) -> list[PlayerSpec]:
    """Parse the players in place, and make all paths absolute, starting from `folder`. Return those players."""
    players = []

    def read(player: Any) -> Any:
        if hasattr(player, "act"):
            player = objects.name_player(player)
        if isinstance(player, str | os.PathLike) and (name := os.fspath(player).strip()):
            player = parse_player(name).anchored(folder)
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


def _read_overrides(
    overrides: Mapping[str, Any], source: ConfigSource, game: str, learner: str, objects: UserObjects
) -> Data:
    """A task's tuned settings count as overrides too. Any code that the overrides name is noted as the user's wish."""
    tuned = tuned_lines(source.task, learner, overrides)[0] if source.task else {}
    changes = nested({**tuned, **overrides}, game, learner)
    _name_code(changes, learner, objects)
    players = _read_players_and_files(changes, game, Path(), objects)
    objects.typed |= {text.strip() for text in texts_in(overrides)}
    objects.typed |= {code for player in players if player.runs_code for code in player.code()}
    return changes


def _with_checked_rules(config: Config, label: str) -> Config:
    rules = find_game(config.game).read_rules(config.rules, f"{label}: rules")
    if rules.players == 1 and (config.self_play.share or config.opponents != (USUAL_OPPONENT,)):
        raise InputError(f"{label}: names opponents, but rules.players is 1. Set it to 2 or more.")
    if config.evaluation.held_out and config.evaluation_rules() == rules:
        raise InputError(f"{label}: evaluation.held_out needs rules that have a separate range for testing.")
    return config.model_copy(update={"rules": rules.as_dict()})


def _with_policies_pinned(config: Config, policies: Mapping[str, str] | None) -> Config:
    game, rules = config.game_and_rules()
    players = [player.pinned(game, rules, policies) for player in config.players()]
    return config.with_players(players, config.init.pinned(game, rules, policies) if config.init else None)


def _with_checked_hyperparameters(config: Config, label: str) -> Config:
    """A built-in learner's are all spelt out, so that a later change of a default leaves the run as it was."""
    support = config.support
    if support.settings is None:
        return config
    game, rules = config.game_and_rules()
    written = config.hyperparameters
    refuse_other_libraries_names(written)
    if config.init and support.init_settings and not any(normalised(key) in support.init_settings for key in written):
        description, _ = read_policy(config.init.weights_path(game, rules))
        written = support.settings_of(description) | written
    checked = support.settings.read(written, f"{label}: {HYPERPARAMETERS} of {config.learner}")
    hyperparameters = checked.model_dump(mode="json", exclude_none=True)
    support.check_fits(game, rules, hyperparameters)
    return config.model_copy(update={HYPERPARAMETERS: hyperparameters, "num_envs": config.num_envs or support.num_envs})
