"""`ppo`: sb3-contrib's own `MaskablePPO`, trained through its own `learn()`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv

from dungeon_envs._api import Array, InputError, choose, require_memory

from ..._players.sb3 import SamplingSB3Player, SB3Player
from .conv_policy import ConvPolicy
from .distribution import LeanDistribution
from .settings import SUPPORT

# From SB3's name for each number that is logged to ours.
_LOGGED = {"policy_gradient_loss": "policy_loss"} | {
    name: name for name in ("value_loss", "approx_kl", "clip_fraction", "explained_variance")
}


class _AsVecEnv(VecEnv):
    """The trainer's Gymnasium env, as SB3 expects it. It is seeded and reset already."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._observations, self._info = env.reset()
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        return self._observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        """SB3 is not told which games were truncated, or it would bootstrap where the rules have ended the game."""
        self._observations, rewards, terminated, truncated, self._info = self._env.step(self._actions)
        return self._observations, rewards.astype(np.float32), terminated | truncated, [{}] * self.num_envs

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            return self._info["action_mask"]
        return self._env.call(method_name, *args, **kwargs)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._env, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._env.set_attr(attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self._env.close()


def _policy_class(policy: Any) -> Any:
    named = MaskablePPO.policy_aliases | {"ConvPolicy": ConvPolicy}
    return named[choose(policy, named, "policy")] if isinstance(policy, str) else policy


def _policy_keywords(policy_kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Torch's own activations may be named, and need no consent."""
    activation = policy_kwargs["activation_fn"]
    if isinstance(activation, str):
        activation = getattr(torch.nn, choose(activation, torch.nn.modules.activation.__all__, "activation_fn"))
    return {**policy_kwargs, "activation_fn": activation}


def _build_model(env: VecEnv, device: str, settings: Mapping[str, Any]) -> MaskablePPO:
    keywords = {key: value for key, value in settings.items() if key != "anneal"}
    keywords["policy"] = _policy_class(settings["policy"])
    keywords["policy_kwargs"] = _policy_keywords(settings["policy_kwargs"])
    return MaskablePPO(env=env, device=device, **keywords)


def _trim(model: Any) -> None:
    """Take out work that changes nothing in the algorithm."""
    policy = model.policy
    if type(policy.action_dist) is MaskableCategoricalDistribution:
        policy.action_dist = LeanDistribution(policy.action_dist.action_dim)
    if type(policy.optimizer) is torch.optim.Adam and model.device.type in ("cpu", "cuda"):
        for group in policy.optimizer.param_groups:
            if group["fused"] is None and group["foreach"] is None:  # unless the user has chosen
                group["fused"] = True
    model._update_info_buffer = lambda infos, dones: None  # noqa: SLF001 (these infos have no episodes to note)


def _load_model(model: MaskablePPO, state: Mapping[str, Any]) -> None:
    model.policy.load_state_dict({name: torch.tensor(weight) for name, weight in state["weights"].items()})
    if "optimiser" in state:
        model.policy.optimizer.load_state_dict(state["optimiser"])


class PPO:
    """SB3 draws from the global generators, which the trainer seeds before each update."""

    def __init__(self, env: Any, seed: int, device: str, **settings: Any) -> None:
        steps = env.num_envs * settings["n_steps"]
        row_bytes = 4 * (int(np.prod(env.single_observation_space.shape)) + int(env.single_action_space.n))
        require_memory(2 * steps * row_bytes, f"a rollout of {steps:,} steps", "Lower num_envs or n_steps.")
        if settings["normalize_advantage"] and steps % settings["batch_size"] == 1:
            raise InputError(
                f"batch_size={settings['batch_size']} leaves one row in the last minibatch of {steps:,} steps, and one "
                "advantage cannot be normalised. Change batch_size, n_steps or num_envs."
            )
        self._model = _build_model(_AsVecEnv(env), device, settings)
        self._settings = settings
        self._model.set_logger(Logger(None, []))
        _trim(self._model)

    def update(self, progress: float) -> dict[str, float]:
        model = self._model
        self._set_schedules(remaining=1 - progress)
        model.learn(model.n_steps * model.n_envs, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        recorded = model.logger.name_to_value
        logged = {ours: float(recorded[f"train/{theirs}"]) for theirs, ours in _LOGGED.items()}
        if np.isnan(logged["explained_variance"]):  # SB3's mark for returns that are all the same
            del logged["explained_variance"]
        return logged | {"entropy": -float(recorded["train/entropy_loss"])}

    def _set_schedules(self, remaining: float) -> None:
        """SB3 takes each call of `learn` for a whole run, so its schedules are given the true progress here."""
        for key in SUPPORT.schedules:
            value = self._settings.get(key)
            attribute = "lr_schedule" if key == "learning_rate" else key
            if callable(value):
                setattr(self._model, attribute, ConstantSchedule(value(remaining)))
            elif key == "learning_rate" and self._settings["anneal"]:
                self._model.lr_schedule = ConstantSchedule(self._settings[key] * remaining)

    def weights(self) -> dict[str, Array]:
        return {name: weight.cpu().numpy() for name, weight in self._model.policy.state_dict().items()}

    @classmethod
    def make_player(
        cls,
        weights: dict[str, Array],
        observation_space: Any,
        action_space: Any,
        policy: Any,
        policy_kwargs: Mapping[str, Any],
        sample: bool = False,
    ) -> SB3Player:
        kind = _policy_class(policy)
        with torch.random.fork_rng(devices=[]):
            network = kind(observation_space, action_space, ConstantSchedule(0), **_policy_keywords(policy_kwargs))
        network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
        return (SamplingSB3Player if sample else SB3Player)(network, "ppo")

    def load_weights(self, weights: dict[str, Array]) -> None:
        _load_model(self._model, {"weights": weights})

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights(), "optimiser": self._model.policy.optimizer.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        _load_model(self._model, state)


def to_sb3(
    env: VecEnv, device: str, settings: Mapping[str, Any], state: Mapping[str, Any], share: float, **_: Any
) -> MaskablePPO:
    gentler = {key: settings[key] * share for key in ("learning_rate", "ent_coef")}
    model = _build_model(env, device, {**settings, **gentler})
    _load_model(model, state)
    return model
