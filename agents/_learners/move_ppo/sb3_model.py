"""`move-ppo` behind the interface of `MaskablePPO`, so that SB3's `learn`, callbacks and `save` work on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from dungeon_envs._api import InputError, find_game

from ..._players.move_network.description import Network
from .network import import_adam
from .rollouts import Collector, Rollout, Stopwatches
from .sb3_policy import MovePolicy
from .settings import MovePPOSettings
from .update import improve


class MovePPO(MaskablePPO):
    policy: MovePolicy

    def __init__(
        self,
        *args: Any,
        shortlist: int = 6,
        shaping: float = 0.0,
        surprise_weight: float = 1.0,
        move_values: bool = True,
        **kwargs: Any,
    ) -> None:
        self.shortlist = shortlist
        self.shaping = shaping
        self.surprise_weight = surprise_weight
        self.move_values = move_values
        self.generator = np.random.default_rng()
        self._rollout: Rollout | None = None
        super().__init__(*args, **kwargs)

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        if seed is not None:
            self.generator = np.random.default_rng(seed)

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        if not use_masking or self.clip_range_vf is not None:
            raise InputError(
                "this model always uses masks and never clips values: leave out use_masking and clip_range_vf"
            )
        game = find_game(self.policy.game)
        weights = self.policy.scorer.arrays()
        collector = Collector(game, self.policy.rivals, weights, self._settings(), Stopwatches())
        callback.on_rollout_start()
        for _ in range(n_rollout_steps):
            actions = collector.choose(np.asarray(self._last_obs), get_action_masks(env), self.generator)
            self._last_obs, rewards, dones, infos = env.step(actions)  # type: ignore[assignment]
            self.num_timesteps += env.num_envs
            self._update_info_buffer(infos, dones)
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            collector.record(rewards, dones)
        self._rollout, _ = collector.finish(np.asarray(self._last_obs), get_action_masks(env), self.normalize_advantage)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        assert self._rollout is not None
        most_kl = np.inf if self.target_kl is None else 1.5 * self.target_kl  # SB3's rule
        logged = improve(
            self.policy.scorer, self.policy.optimizer, self._rollout, self._settings(), self.generator, most_kl
        )
        self._n_updates += self.n_epochs
        for name, value in logged.items():
            self.logger.record(f"train/{name}", value)

    def _settings(self) -> MovePPOSettings:
        """From SB3's attributes, which a user may change at any time."""
        remaining = self._current_progress_remaining
        return MovePPOSettings.model_construct(
            batch_size=self.batch_size or self.n_steps * self.n_envs,
            epochs=self.n_epochs,
            learning_rate=self.lr_schedule(remaining),
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
            clip_range=self.clip_range(remaining),  # type: ignore[operator]
            entropy=self.ent_coef,
            value_weight=self.vf_coef,
            max_grad_norm=self.max_grad_norm,
            shortlist=self.shortlist,
            surprise_weight=self.surprise_weight,
            shaping=self.shaping,
            move_values=self.move_values,
        )

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_rollout"]


def to_sb3(
    env: VecEnv,
    device: str,
    settings: Mapping[str, Any],
    state: Mapping[str, Any],
    share: float,
    game: str,
    players: int,
) -> MovePPO:
    network = {key: value for key, value in settings.items() if key in Network.model_fields}
    same_names = ("batch_size", "gamma", "gae_lambda", "clip_range", "max_grad_norm")
    our_own = ("shortlist", "shaping", "surprise_weight", "move_values")
    model = MovePPO(
        MovePolicy,
        env,
        learning_rate=settings["learning_rate"] * share,
        ent_coef=settings["entropy"] * share,
        n_steps=settings["rollout_steps"],
        n_epochs=settings["epochs"],
        vf_coef=settings["value_weight"],
        policy_kwargs={"game": game, **network, "rivals": players > 1},
        device=device,
        **{key: settings[key] for key in same_names + our_own},
    )
    model.policy.scorer.load_arrays(state["weights"])
    if "adam" in state:
        import_adam(model.policy.scorer, model.policy.optimizer, state["adam"])
    return model
