"""`MaskablePPO` for a policy that gives every move a value, with rollouts that keep only what the update needs."""

import collections
import contextlib
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from dungeon_envs._api import Array

from ..._integrations.vec_env import NativeVecEnv
from ..._network.arithmetic import on_grid, sample_rows, score, softmax
from .network import ILLEGAL, MovePolicy


class Shortlist(NamedTuple):
    """The likeliest moves of some positions. Sampling and the update both treat the rest as masked."""

    context: Array
    features: Array
    tokens: Array
    actions: Array
    gains: Array
    chances: Array  # 0 where a position has fewer moves
    values: Array  # with the gains

    def expected(self) -> Array:
        return np.asarray((self.chances * self.values).sum(axis=1))


class Rollout(NamedTuple):
    """What an update needs: a row for each step, with a column for each move of its shortlist, or one for the pick.

    The fields are arrays, or tensors in a minibatch.
    """

    context: Any
    features: Any
    tokens: Any
    old_chances: Any
    advantages: Any  # each move's value less its position's
    picks: Any  # the column of the move that was played
    surprises: Any  # what the pick's return adds to its value, times `surprise_weight`
    targets: Any  # for the pick's value


def move_returns(
    rewards: Array, ended: Array, chosen: Array, expected: Array, gamma: float, gae_lambda: float
) -> Array:
    """The lambda-return of each chosen move, with the luck of later choices taken out.

    `chosen` has the chosen moves' values, and `expected` the positions', with one more row for where play stopped.
    """
    returns, surprise = np.empty_like(chosen), np.zeros_like(chosen[0])
    for step in reversed(range(len(rewards))):
        returns[step] = rewards[step] + gamma * ~ended[step] * (expected[step + 1] + gae_lambda * surprise)
        surprise = returns[step] - chosen[step]
    return returns


def clipped_gain(ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """PPO's surrogate objective."""
    return torch.minimum(ratios * advantages, ratios.clamp(1 - clip_range, 1 + clip_range) * advantages)


class MovePPO(MaskablePPO):
    """The advantage of a move is its value less the position's, plus `surprise_weight` of what its return adds.

    The first part is known for every move, so its clipped objective is averaged over the shortlist, not sampled.
    """

    policy: MovePolicy

    def __init__(
        self, *args: Any, shortlist: int = 6, shaping: float = 0.0, surprise_weight: float = 1.0, **kwargs: Any
    ) -> None:
        self.shortlist, self.shaping, self.surprise_weight = shortlist, shaping, surprise_weight
        self.generator = np.random.default_rng()
        self.seconds: dict[str, float] = collections.Counter()  # type: ignore[assignment]
        self.statistics: dict[str, float] = {}
        self._rollout: Rollout | None = None
        super().__init__(*args, **kwargs)

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        if seed is not None:
            self.generator = np.random.default_rng(seed)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_rollout"]

    @contextlib.contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[part] += time.perf_counter() - began

    def _shortlist(self, weights: dict[str, Array], observations: Array, masks: Array) -> Shortlist:
        with self.timing("features"):
            moves = self.policy.describe(observations, masks)
        with self.timing("policy"):
            logits, values = score(weights, moves)
        grid = moves.best(logits, self.shortlist)
        if not np.isfinite(logits).all():
            raise FloatingPointError("the policy's output is not a finite number")
        gains = on_grid(moves.gains, grid, 0) * np.float32(self.shaping)
        chances, tokens = softmax(on_grid(logits, grid)), moves.tokens.take(grid, axis=0) * (grid >= 0)[..., None]
        features, actions = moves.features.take(grid, axis=0), moves.actions[grid]
        return Shortlist(moves.context, features, tokens, actions, gains, chances, on_grid(values, grid, 0) + gains)

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback | None,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """A truncated game counts as ended: the rules call it a tie."""
        if not use_masking or self.clip_range_vf is not None:
            raise ValueError(
                "this model always uses masks and never clips values: leave out use_masking and clip_range_vf"
            )
        weights, rows, steps = self.policy.scorer.arrays(), np.arange(env.num_envs), []
        lean = callback is None and isinstance(env, NativeVecEnv)
        masks = env.action_masks() if isinstance(env, NativeVecEnv) else get_action_masks(env)
        if callback:
            callback.on_rollout_start()
        for _ in range(n_rollout_steps):
            listed = self._shortlist(weights, np.asarray(self._last_obs), masks)
            picks = sample_rows(listed.chances, self.generator)
            actions = listed.actions[rows, picks]
            self.num_timesteps += env.num_envs
            with self.timing("env"):
                if lean and isinstance(env, NativeVecEnv):
                    out, dones, _ = env.step_arrays(actions)
                    self._last_obs, rewards, masks = out.observations, out.rewards[:, 0], out.masks
                else:
                    self._last_obs, rewards, dones, infos = env.step(actions)  # type: ignore[assignment]
                    masks = get_action_masks(env)
                    self._update_info_buffer(infos, dones)
            if callback:
                callback.update_locals(locals())
                if not callback.on_step():
                    return False
            steps.append((*listed, picks, (1 - self.shaping) * rewards + listed.gains[rows, picks], dones))
        *columns, picks, shaped, ended = (np.stack(column) for column in zip(*steps, strict=True))
        listed = Shortlist(*(column.reshape(picks.size, *column.shape[2:]) for column in columns))
        expected, chosen = listed.expected(), listed.values[np.arange(picks.size), picks.ravel()]
        ahead = np.append(expected, self._shortlist(weights, np.asarray(self._last_obs), masks).expected())
        returns = move_returns(
            shaped, ended, chosen.reshape(picks.shape), ahead.reshape(-1, env.num_envs), self.gamma, self.gae_lambda
        ).ravel()
        spread = (returns - expected).std() + 1e-6 if self.normalize_advantage else 1.0
        picks = picks.reshape(-1, 1)
        self._rollout = Rollout(
            context=listed.context,
            features=listed.features,
            tokens=listed.tokens,
            old_chances=listed.chances,
            advantages=(listed.values - expected[:, None]) / spread,
            picks=picks,
            surprises=(returns - chosen)[:, None] * (self.surprise_weight / spread),
            targets=returns[:, None] - np.take_along_axis(listed.gains, picks, axis=1),
        )
        if callback:
            callback.on_rollout_end()
        return True

    def losses(self, batch: Rollout, clip_range: float) -> dict[str, Tensor]:
        old_chances, picks = batch.old_chances, batch.picks
        logits, values = self.policy.scorer(batch.context, batch.features, batch.tokens)
        listed = old_chances > 1e-20
        log_chances = logits.masked_fill(~listed, ILLEGAL).log_softmax(dim=1)
        chances = log_chances.exp()
        ratios = chances / old_chances.clamp(min=1e-20)
        gain = (old_chances * clipped_gain(ratios, batch.advantages, clip_range)).sum(dim=1).mean()
        gain = gain + clipped_gain(ratios.gather(1, picks), batch.surprises, clip_range).mean()
        return {
            "policy_loss": -gain,
            "value_loss": torch.nn.functional.mse_loss(values.gather(1, picks), batch.targets),
            "entropy": -(chances * log_chances).sum(dim=1).mean(),
            "approx_kl": (old_chances * (old_chances.clamp(min=1e-20).log() - log_chances.detach())).sum(dim=1).mean(),
        }

    def _minibatches(self, size: int) -> Iterator[Tensor]:
        for _ in range(self.n_epochs):
            self._n_updates += 1
            yield from torch.as_tensor(self.generator.permutation(size), device=self.device).split(
                self.batch_size or size
            )

    def train(self) -> None:
        optimizer, progress = self.policy.optimizer, self._current_progress_remaining
        optimizer.param_groups[0]["lr"] = self.lr_schedule(progress)
        clip_range = self.clip_range(progress)  # type: ignore[operator]
        rollout, history = [torch.as_tensor(column, device=self.device) for column in self._rollout or ()], []
        for rows in self._minibatches(len(rollout[0])):
            parts = self.losses(Rollout(*(column.index_select(0, rows) for column in rollout)), clip_range)
            history.append([part.item() for part in parts.values()])
            if self.target_kl is not None and parts["approx_kl"] > 1.5 * self.target_kl:  # SB3's rule
                break
            loss = parts["policy_loss"] + self.vf_coef * parts["value_loss"] - self.ent_coef * parts["entropy"]
            optimizer.zero_grad()
            loss.backward()
            size = torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
            if not (loss + size).isfinite():
                raise FloatingPointError("the loss is NaN or infinite")
            optimizer.step()
        self.statistics = dict(zip(parts, np.mean(history, axis=0).tolist(), strict=True))
        for name, value in self.statistics.items() if hasattr(self, "_logger") else ():
            self.logger.record(f"train/{name}", value)
