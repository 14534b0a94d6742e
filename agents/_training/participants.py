"""From the names in a config to the objects that take part in a run. The user's consent must have been checked."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._common.user_code import UserObjects
from .._contracts.learner_support import HYPERPARAMETERS
from .._players.learner_factory import LearnerFactory
from .._players.loading import Loading, find_player
from .config.settings import Config


class CallbackRaised(Exception):
    """Carries the callback's error past the handlers of ours. The caller must get Optuna's `TrialPruned` as it is."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Participants(NamedTuple):
    factory: LearnerFactory
    opponents: list[Any]
    against: Any  # the opponent of the curve
    callback: Callable[[dict[str, Any]], object] | None = None
    wait_for_kernels: Callable[[], object] = lambda: None

    def players(self) -> list[Any]:
        """Return the players in the order of the config's `players()`."""
        return [*self.opponents, self.against]


def learner_factory(config: Config, objects: UserObjects) -> LearnerFactory:
    return LearnerFactory(config.learner, config.encoding, config.hyperparameters, *config.game_and_rules(), objects)


def find_participants(config: Config, objects: UserObjects) -> Participants:
    game, rules = config.game_and_rules()
    factory = learner_factory(config, objects)
    *opponents, against = (
        find_player(objects.given.get(spec.name, spec), game, rules, Loading(config.seed, allow_code=True))
        for spec in config.players()
    )
    return Participants(factory, opponents, against)


def provenance(config: Config, factory: LearnerFactory) -> dict[str, Any]:
    """What makes a run's learner, and is not in its config. The `defaults` are under the names of settings."""
    defaults = {f"{HYPERPARAMETERS}.{key}": value for key, value in factory.defaults().items()}
    if config.num_envs is None:
        defaults["num_envs"] = config.games_at_once(factory.kind)
    return {"defaults": defaults, "source": factory.source()}
