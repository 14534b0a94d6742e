"""Stable-Baselines3's `VecEnv`, directly on a batch of games."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from dungeon_envs._api import (
    METADATA,
    OFFENDER_ROWS,
    TERMINATED_ROW,
    TRUNCATED_ROW,
    Array,
    EachGame,
    Endings,
    GameBatch,
    InputError,
    Outputs,
    is_list,
    read_seed,
)


def _infos(masks: Array, seats: Array, offended: Array) -> list[dict[str, Any]]:
    columns = zip(masks, seats.tolist(), offended.tolist(), strict=True)
    return [{"action_mask": mask, "seat": seat, "illegal_action": illegal} for mask, seat, illegal in columns]


class NativeVecEnv(EachGame, VecEnv):
    """A game that ends starts again in the same step. Its info has `episode`, so no `VecMonitor` is needed."""

    def __init__(self, batch: GameBatch, render_mode: str | None = None) -> None:
        self._batch = batch
        self._set_render_mode(render_mode)
        super().__init__(batch.size, batch.observation_space(), gymnasium.spaces.Discrete(batch.action_count))
        self.metadata = dict(METADATA)
        self._next_seed: int | list[int] | None = None
        self._returns = np.zeros(batch.size)
        self._lengths = np.zeros(batch.size, np.int64)
        self._began = time.monotonic()

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Seed the next reset. One seed serves the batch, so that no two seeds share games; a list seeds each game."""
        if is_list(seed):
            self._next_seed = seeds = [read_seed(one) for one in seed]
            return seeds
        self._next_seed = read_seed(super().seed()[0] if seed is None else seed)
        return [self._next_seed] * self.num_envs

    def reset(self) -> Array:
        if any(options != self._options[0] for options in self._options):
            raise InputError("set_options: all games of a native vector env take the same reset options")
        out = self._batch.fresh_outputs()
        self._batch.reset(out, self._next_seed, self._options[0])
        self._next_seed = None
        self._reset_options()
        self._returns[:] = 0
        self._lengths[:] = 0
        self.reset_infos = _infos(out.masks, out.seats, np.zeros(self.num_envs, bool))
        return out.observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        """As in SB3's own, the info of a game's last step is about that game, and `reset_infos` has the next one's."""
        out, ended, endings = self.step_arrays(self._actions)
        infos = _infos(out.masks, out.seats, out.flags[OFFENDER_ROWS])
        seconds = round(time.monotonic() - self._began, 6)
        self._returns += out.rewards[:, 0]
        self._lengths += 1
        for info, cut_off in zip(infos, (ended & ~out.flags[TERMINATED_ROW]).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_off
        for row, observation, mask, seat in zip(endings.rows.tolist(), *endings[1:], strict=True):
            info = infos[row]
            self.reset_infos[row] = {
                "action_mask": out.masks[row].copy(),
                "seat": info["seat"],
                "illegal_action": False,
            }
            info["terminal_observation"] = observation
            info["action_mask"] = mask
            info["seat"] = int(seat)
            info["episode"] = {"r": self._returns.item(row), "l": self._lengths.item(row), "t": seconds}
        self._returns[ended] = 0
        self._lengths[ended] = 0
        return out.observations, out.rewards[:, 0].astype(np.float32), ended, infos

    def step_arrays(self, actions: Array) -> tuple[Outputs, Array, Endings]:
        """A step with no dict for each game: the outputs, whether each game ended, and how those did."""
        out = self._batch.fresh_outputs()
        endings = self._batch.step_and_restart(out, actions)
        return out, out.flags[TERMINATED_ROW] | out.flags[TRUNCATED_ROW], endings

    def action_masks(self) -> Array:
        return self._batch.action_masks()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        return self._call_each(self._rows(indices), method_name, *args, **kwargs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._get_each(self._rows(indices), attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._set_each(attr_name, dict.fromkeys(self._rows(indices), value))

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor"] * len(self._rows(indices))

    def get_images(self) -> Sequence[Array | None]:
        return [self._picture(row) for row in range(self.num_envs)]

    def close(self) -> None:
        self._close_screen()

    def _rows(self, indices: Any) -> list[int]:
        rows = self._batch.rows if indices is None else self._batch.rows[np.array(indices, np.int64, ndmin=1)]
        return list(rows.tolist())
