"""Users' own SB3 models as players. A saved one holds pickles, so loading it needs an explicit request."""

import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import gymnasium
import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import (
    Array,
    BuiltInPlayer,
    Game,
    InputError,
    InputTypeError,
    Rules,
    quoted,
    read_bytes,
    require,
    user_path,
)

from .._common.generators import GENERATORS_LOCK
from .._common.notes import note
from .._common.sampling import softmax
from .base import Sampling, observation_size
from .spec import Keeper, Loading, Parser, PlayerSpec

_PREFIX = "sb3:"
_MOST_BYTES = 2**30
_LAST_SEEN = ("_last_obs", "_last_original_obs")


class SB3Player(BuiltInPlayer):
    """An SB3 policy, which takes the legal action with the highest logit or Q-value."""

    def __init__(
        self, policy: Any, name: str, normaliser: Any = None, last_seen: tuple[Any, ...] = (None, None)
    ) -> None:
        """A model keeps the last observations that it saw, and under `VecNormalize` the raw ones too: `last_seen`."""
        self.name = name
        self.policy = policy
        self._normaliser = normaliser
        self._last_seen = last_seen

    def act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self._scores(observations, masks).argmax(axis=1))

    def values(self, observations: Array, masks: Array) -> Array:
        if _is_q_network(self.policy):
            values = self._scores(observations, masks).max(axis=1)
        else:
            values = self._output(self.policy.predict_values, observations)[:, 0]
        return np.asarray(values if self._normaliser is None else self._normaliser.unnormalize_reward(values))

    def _scores(self, observations: Array, masks: Array) -> Array:
        def scores(seen: Any) -> Any:
            if hasattr(self.policy, "quantile_net"):
                return self.policy.quantile_net(seen).mean(dim=1)
            if hasattr(self.policy, "q_net"):
                return self.policy.q_net(seen)
            return self.policy.get_distribution(seen).distribution.logits

        return np.where(np.asarray(masks) != 0, np.nan_to_num(self._output(scores, observations)), -np.inf)

    def _output(self, network: Callable[[Any], Any], observations: Array) -> Array:
        import torch

        self.policy.set_training_mode(False)
        seen = np.asarray(observations)
        seen = seen if self._normaliser is None else self._normaliser.normalize_obs(seen)
        with torch.no_grad():
            return np.asarray(network(self.policy.obs_to_tensor(seen)[0]).cpu().numpy())

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        shape = self.policy.observation_space.shape
        needed = (observation_size(game, rules),)
        if shape != needed:
            raise InputError(
                f'the model "{self.name}" takes observations shaped {shape}, but {game.name} with '
                f"players={rules.players} has observations shaped {needed}"
            )
        if self.policy.action_space.n != (actions := game.action_count(game.pack(rules)[0])):
            raise InputError(f'the model "{self.name}" has {self.policy.action_space.n} actions, not {actions}')
        if self._normaliser is None and self._was_trained_on_changed_observations(game):
            raise InputError(
                f'the model "{self.name}" was trained on normalised observations, and plays badly without their '
                "statistics. Name it with the file from VecNormalize.save(), as in sb3:model.zip+statistics.pkl, or "
                "give the model its VecNormalize env before from_sb3. For any other wrapper, write a player."
            )

    def _was_trained_on_changed_observations(self, game: Game[Any]) -> bool:
        seen, raw = self._last_seen
        if seen is None:
            return raw is not None
        try:
            game.read_observations(seen)
        except ValueError:
            return True
        return False


class SamplingSB3Player(Sampling, SB3Player):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        return softmax(self._scores(observations, masks).astype(np.float64))


def _is_q_network(policy: Any) -> bool:
    return hasattr(policy, "q_net") or hasattr(policy, "quantile_net")


def _player_class(policy: Any, name: str, sample: bool) -> type[SB3Player]:
    """Refuses a policy that cannot play. A Q-network has no probabilities to sample from."""
    if hasattr(policy, "lstm_actor"):
        reason = "it is recurrent, and a player is asked about positions of many games, in any order"
    elif not isinstance(policy.action_space, gymnasium.spaces.Discrete):
        reason = f"its actions are {policy.action_space}, not Discrete"
    elif not isinstance(policy.observation_space, gymnasium.spaces.Box):
        reason = "its observations are not the envs' own vectors. For a wrapped env, write a player"
    elif not _is_q_network(policy) and not hasattr(policy, "get_distribution"):
        reason = "it is neither an actor-critic nor a Q-network"
    else:
        return SamplingSB3Player if sample and not _is_q_network(policy) else SB3Player
    raise InputError(f"the model {quoted(name)} cannot play: {reason}.")


def from_sb3(model: Any, *, sample: bool = False, seed: int | None = None) -> Player:
    """Make a player of a Stable-Baselines3 model. It only ever takes legal actions.

    Args:
        model: A `MaskablePPO`, `PPO`, `A2C`, `DQN` or `QRDQN` model that was trained on the envs' own observations.
            If its env is a `VecNormalize`, the player uses those statistics.
        sample: Whether to draw actions from the policy, instead of taking the best. A Q-network cannot.
        seed: The seed for those draws.

    Returns:
        A player that also has `values`.

    Raises:
        TypeError: `model` is not an SB3 model.
        ValueError: Its policy cannot play, for example because it is recurrent.
    """
    if not hasattr(model, "get_vec_normalize_env"):
        raise InputTypeError(f"from_sb3 takes a MaskablePPO, PPO, A2C, DQN or QRDQN model, not {quoted(model)}")
    name = type(model).__name__
    last_seen = tuple(getattr(model, key) for key in _LAST_SEEN)
    player = _player_class(model.policy, name, sample)(model.policy, name, model.get_vec_normalize_env(), last_seen)
    if isinstance(player, Sampling):
        player.seed(seed)
    elif sample:
        note(f"sample has no effect, since {name} has no probabilities to draw from.")
    return player


def _model_path(path: str) -> Path:
    """SB3 lets a model's name leave out ".zip"."""
    zipped = user_path(f"{path}.zip")
    return zipped if not user_path(path).is_file() and zipped.is_file() else user_path(path)


def _unpickle_statistics(path: str, policy: Any) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    data = read_bytes(path, _MOST_BYTES)
    try:
        found = pickle.loads(data)
    except Exception as error:
        raise InputError(f"{path}: is not a file from VecNormalize.save(): {type(error).__name__}: {error}") from None
    if not isinstance(found, VecNormalize) or found.observation_space.shape != policy.observation_space.shape:
        raise InputError(f"{path}: does not hold the VecNormalize statistics of this model")
    return found


def _unpickle(name: str, path: str, statistics: str | None, sample: bool) -> Player:
    """Builds the policy alone. Loading the model would allocate its buffers, and reseed Python, NumPy and torch."""
    require("train", "loading an SB3 model")
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        data, weights, _ = load_from_zip_file(_model_path(path), device="cpu")
        assert data is not None, "it has no description"
        spaces = data["observation_space"], data["action_space"]
        with GENERATORS_LOCK, torch.random.fork_rng(devices=[]):
            policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
    except Exception as error:
        raise InputError(f"{path}: is not a saved SB3 model: {type(error).__name__}: {error}") from None
    normaliser = _unpickle_statistics(statistics, policy) if statistics else None
    last_seen = tuple(data.get(key) for key in _LAST_SEEN)
    return _player_class(policy, name, sample)(policy, name, normaliser, last_seen)


@dataclass(frozen=True)
class Sb3(PlayerSpec):
    """`sb3:model.zip`, or `sb3:model.zip+statistics.pkl` with the file from `VecNormalize.save()`."""

    model: str
    statistics: str | None = None

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        if not name.startswith(_PREFIX):
            return None
        return cls(name, *re.split(r"(?<=\.zip)\+", name.removeprefix(_PREFIX), maxsplit=1, flags=re.IGNORECASE))

    @property
    def runs_code(self) -> bool:
        return True

    def loads_in_another_process(self) -> bool:
        return True

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Player:
        return _unpickle(self.name, self.model, self.statistics, how.sample)

    def with_paths(self, change: Callable[[str], str]) -> PlayerSpec:
        return _from_files(change(self.model), self.statistics and change(self.statistics))

    def anchored(self, folder: Path) -> PlayerSpec:
        return self.with_paths(lambda path: str(_model_path(str(folder / user_path(path))).absolute()))

    def copied(self, keep: Keeper) -> PlayerSpec:
        model = keep(read_bytes(self.model, _MOST_BYTES), ".zip")
        return _from_files(model, self.statistics and keep(read_bytes(self.statistics, _MOST_BYTES), ".pkl"))


def _from_files(model: str, statistics: str | None) -> Sb3:
    return Sb3(_PREFIX + "+".join(filter(None, [model, statistics])), model, statistics)
