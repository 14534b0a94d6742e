"""From the names in a config to the objects that take part in a run. The user's consent must have been checked."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._common.user_code import UserObjects
from .._players.loading import Loading, find_player
from .._players.recipe import Recipe
from .config.settings import Config


class CallbackRaised(Exception):
    """Carries the callback's error past the handlers of ours. The caller must get Optuna's `TrialPruned` as it is."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Participants(NamedTuple):
    recipe: Recipe
    opponents: list[Any]
    against: Any  # the opponent of the curve
    callback: Callable[[dict[str, Any]], object] | None = None
    wait_for_kernels: Callable[[], object] = lambda: None


def find_participants(config: Config, objects: UserObjects) -> Participants:
    game, rules = config.game_and_rules()
    recipe = Recipe(config.learner, config.encoding, config.hyperparameters, game, rules, objects)
    *opponents, against = (
        find_player(objects.given.get(name, name), game, rules, Loading(config.seed, allow_code=True))
        for name in (*config.opponents, config.evaluation.against)
    )
    return Participants(recipe, opponents, against)
