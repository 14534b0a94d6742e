"""The setting `init`: weights to start from."""

from dungeon_envs._api import Array, InputError, find_game, quoted

from .._contracts.policies import Weights
from .._players.learner_factory import LearnerFactory
from .._players.policy_files import read_policy
from .config.settings import Config


def read_init(config: Config, factory: LearnerFactory) -> dict[str, Array]:
    """Only the weights are read, so no code that the file names is run."""
    assert config.init is not None
    where = f"init: {config.init}"
    if not hasattr(factory.kind, "load_weights"):
        raise InputError(f"{where}: the learner {quoted(factory.name)} lacks load_weights(self, weights)")
    description, weights = read_policy(config.init.weights_path(factory.game, factory.rules))
    made = {
        "game": (find_game(description.env_id).name, config.game),
        "learner": (description.learner, config.learner),
        "encoding": (description.encoding, config.encoding),
    }
    for setting, (was, now) in made.items():
        if was.rpartition(":")[2] != now.rpartition(":")[2]:  # a class may have moved to another module
            raise InputError(f"{where}: was trained with the {setting} {quoted(was)}, and this run has {quoted(now)}")
    return weights


def check_same_shapes(stored: Weights, fresh: Weights, init: object) -> None:
    for name in sorted(stored.keys() | fresh.keys()):
        was, now = (weights[name].shape if name in weights else None for weights in (stored, fresh))
        if was != now:
            raise InputError(
                f"init: {init}: its weight {quoted(name)} is shaped {was}, and this run's is shaped {now}. Use the "
                "network's settings, and the size of game, that it was trained with."
            )
