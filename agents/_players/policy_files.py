"""Policy files as players. One that names the user's code runs it only with their consent."""

from pathlib import Path
from typing import Any

from dungeon_envs._api import InputError, find_game, plain

from .._common.user_code import UserObjects, require_consent
from .._contracts.learner_support import BUILT_IN, MOVE_PPO, code_names, for_playing
from .move_network.description import Description, LearnerDescription, read_policy
from .move_network.player import PolicyPlayer, SamplingPolicyPlayer
from .recipe import Recipe


def code_in_policy(description: Description | LearnerDescription) -> list[str]:
    """What playing it would import."""
    if isinstance(description, Description):
        return []
    hyperparameters = for_playing(description.learner, description.hyperparameters)
    return code_names(description.learner, description.encoding, hyperparameters)


def read_player(
    name: str, path: Path, sample: bool = False, any_shape: bool = False, allow_code: bool = False, learner: Any = None
) -> Any:
    """`learner` is a class to use in place of the one that the file names."""
    description, weights = read_policy(path)
    made_by = description.learner if isinstance(description, LearnerDescription) else MOVE_PPO
    if learner is not None and made_by in BUILT_IN:
        raise InputError(f"{name}: was trained by {made_by}, which is built in. Leave out learner.")
    if isinstance(description, Description):
        return (SamplingPolicyPlayer if sample else PolicyPlayer)(name, description, weights, any_shape)

    objects, game = UserObjects(), find_game(description.env_id)
    if learner is not None:
        objects.given[made_by] = learner
    require_consent([code for code in code_in_policy(description) if code not in objects.given], name, allow_code)
    if made_by == MOVE_PPO or any(game.names_a_file(plain(rule), value) for rule, value in description.rules.items()):
        raise InputError(f"{path}: is not a policy file that dungeon-envs wrote")
    rules, hyperparameters = game.read_rules(description.rules, path), for_playing(made_by, description.hyperparameters)
    player = Recipe(made_by, description.encoding, hyperparameters, game, rules, objects).player(name, weights, sample)
    player.description = description.model_dump(mode="json")
    return player
