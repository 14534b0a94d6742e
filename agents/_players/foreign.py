"""Players made of users' own code and models. Loading these runs that code, so each needs an explicit request."""

import importlib
import inspect
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import Array, BuiltInPlayer, Game, Rules, read_bytes, shown, user_path

from .._extras import require
from .._network.arithmetic import softmax
from .base import Sampling, observation_size

IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
SB3_PREFIX = "sb3:"
MAX_SB3_BYTES = 2**30


class FunctionPlayer:
    def __init__(self, name: str, act: Callable[[Array, Array], Any]) -> None:
        self.name, self.act = name, act


def import_player(name: str, offered: dict[str, Any]) -> Any:
    """`module:callable`: a player, an act function, or a class or factory that takes any of the `offered` names."""
    module, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
        if hasattr(found, "act") and not isinstance(found, type):
            return found
        parameters = inspect.signature(found).parameters.values()
        required = [
            one.name for one in parameters if one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD
        ]
        if len(required) == 2 and not offered.keys() & required and not isinstance(found, type):
            return FunctionPlayer(name, found)
        return found(**{one.name: offered[one.name] for one in parameters if one.name in offered})
    except Exception as error:
        raise ValueError(f"the player {shown(name)} could not be made: {type(error).__name__}: {error}") from error


class SB3Player(BuiltInPlayer):
    def __init__(self, model: Any, name: str, normaliser: Any = None) -> None:
        self.name, self._model, self._normaliser = (
            name,
            model,
            model.get_vec_normalize_env() if normaliser is None else normaliser,
        )

    def act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self._logits(observations, masks).argmax(axis=1))

    def _logits(self, observations: Array, masks: Array) -> Array:
        import torch

        policy, normaliser = self._model.policy, self._normaliser
        policy.set_training_mode(False)
        seen = np.asarray(observations) if normaliser is None else normaliser.normalize_obs(np.asarray(observations))
        with torch.no_grad():
            logits = policy.get_distribution(policy.obs_to_tensor(seen)[0]).distribution.logits.cpu().numpy()
        return np.where(np.asarray(masks) != 0, logits, -np.inf)

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        shape, needed = self._model.observation_space.shape, (observation_size(game, rules),)
        if shape != needed:
            raise ValueError(
                f'the model "{self.name}" takes observations shaped {shape}, but {game.name} with '
                f"players={rules.players} has observations shaped {needed}"
            )
        if self._normaliser is None and self._was_trained_on_changed_observations(game):
            raise ValueError(
                f'the model "{self.name}" was trained on normalised observations, and plays badly without their '
                "statistics. Name it with the file from VecNormalize.save(), as in sb3:model.zip+statistics.pkl, or "
                "give the model its VecNormalize env before from_sb3. For any other wrapper, write a player."
            )

    def _was_trained_on_changed_observations(self, game: Game[Any]) -> bool:
        """A model keeps the last observations that it saw, and under `VecNormalize` the raw ones too."""
        seen, raw = self._model._last_obs, self._model._last_original_obs  # noqa: SLF001
        if seen is None:
            return raw is not None
        try:
            game.read_observations(seen)
        except ValueError:
            return True
        return False


class SamplingSB3Player(Sampling, SB3Player):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        return softmax(self._logits(observations, masks).astype(np.float64))


def from_sb3(model: Any, *, sample: bool = False, seed: int | None = None) -> Player:
    """A `MaskablePPO`, `PPO` or `A2C` model as a player. It takes the likeliest legal action unless asked to sample."""
    if not hasattr(getattr(model, "policy", None), "get_distribution"):
        raise TypeError(f"from_sb3 takes a MaskablePPO, PPO or A2C model, not {shown(model)}")
    if not sample:
        return SB3Player(model, type(model).__name__)
    player = SamplingSB3Player(model, type(model).__name__)
    player.seed(seed)
    return player


def sb3_files(name: str) -> list[str]:
    """The model in "sb3:model.zip", or the model and its statistics in "sb3:model.zip+statistics.pkl"."""
    return re.split(r"(?<=\.zip)\+", name.removeprefix(SB3_PREFIX), maxsplit=1, flags=re.IGNORECASE)


def model_path(path: str) -> Path:
    """SB3 lets a model's name leave out ".zip"."""
    zipped = user_path(f"{path}.zip")
    return zipped if not user_path(path).is_file() and zipped.is_file() else user_path(path)


def _unpickle_statistics(path: str, model: Any) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    data = read_bytes(path, MAX_SB3_BYTES)
    try:
        found = pickle.loads(data)
    except Exception as error:
        raise ValueError(f"{path}: is not a file from VecNormalize.save(): {type(error).__name__}: {error}") from None
    if not isinstance(found, VecNormalize) or found.observation_space.shape != model.observation_space.shape:
        raise ValueError(f"{path}: does not hold the VecNormalize statistics of this model")
    return found


def unpickle_sb3(name: str, sample: bool) -> Any:
    require("train", "loading an SB3 model")
    from sb3_contrib import MaskablePPO

    path, *statistics = sb3_files(name)
    try:
        # With its seed, loading would reseed Python, NumPy and torch.
        model = MaskablePPO.load(model_path(path), device="cpu", custom_objects={"seed": None})
    except Exception as error:
        raise ValueError(f"{path}: is not a saved MaskablePPO model: {type(error).__name__}: {error}") from None
    normaliser = _unpickle_statistics(statistics[0], model) if statistics else None
    return (SamplingSB3Player if sample else SB3Player)(model, name, normaliser)
