"""Policy files, and their players. One that names the user's code runs it only with their consent."""

from pathlib import Path
from typing import Any

from dungeon_envs._api import Array, InputError, PathLike, find_game, plain

from .._common.sources import sources_differ
from .._common.tensor_files import read_tensors, write_tensors
from .._common.user_code import UserObjects, require_consent
from .._contracts.policies import FORMAT_VERSION, Description, Weights
from .._contracts.registry import DEFAULT_LEARNER, LEARNERS, learner_support
from .recipe import Recipe, code_names

MAX_FILE_BYTES = 2**30


def write_policy(path: Path, description: Description, weights: Weights) -> None:
    write_tensors(path, description.stored(), weights)


def read_policy(path: PathLike) -> tuple[Description, dict[str, Array]]:
    data, weights = read_tensors(path, "policy", FORMAT_VERSION, MAX_FILE_BYTES)
    description = learner_support(str(data.get("learner", DEFAULT_LEARNER))).description.read(data, path)
    try:
        description.check_weights(weights)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return description, weights


def code_in_policy(description: Description) -> list[str]:
    """What playing it would import."""
    hyperparameters = learner_support(description.learner).for_playing(description.hyperparameters)
    return code_names(description.learner, description.encoding, hyperparameters)


def _defaults_in(description: Description) -> dict[str, Any]:
    defaults = description.training.get("defaults")
    return defaults if isinstance(defaults, dict) else {}


def read_player(name: str, path: Path, sample: bool = False, allow_code: bool = False, learner: Any = None) -> Any:
    """`learner` is a class to use in place of the one that the file names."""
    description, weights = read_policy(path)
    made_by, support = description.learner, learner_support(description.learner)
    if learner is not None and made_by in LEARNERS:
        raise InputError(f"{name}: was trained by {made_by}, which is built in. Leave out learner.")
    if player := support.player_without_torch(name, description, weights, sample):
        return player

    objects, game = UserObjects(), find_game(description.env_id)
    if learner is not None:
        objects.given[made_by] = learner
    require_consent([code for code in code_in_policy(description) if code not in objects.given], name, allow_code)
    if any(game.names_a_file(plain(rule), value) for rule, value in description.rules.items()):
        raise InputError(f"{path}: is not a policy file that dungeon-envs wrote")
    rules, hyperparameters = game.read_rules(description.rules, path), support.for_playing(description.hyperparameters)
    recipe = Recipe(made_by, description.encoding, hyperparameters, game, rules, objects, _defaults_in(description))
    try:
        player = recipe.player(name, weights, sample)
    except InputError as error:
        if sources_differ(description.training.get("source"), recipe.source()):
            raise InputError(f"{error}. Its code has changed since {name} was trained.") from error.__cause__
        raise
    player.description = description.stored()
    return player
