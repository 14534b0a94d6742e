"""Stable-Baselines3's `VecEnv`, directly on a batch of games."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from dungeon_envs._adapters.showing import METADATA, Showing
from dungeon_envs._core.compiling import Array
from dungeon_envs._core.driver import OFFENDER_ROWS, TERMINATED_ROW, TRUNCATED_ROW
from dungeon_envs._core.guests import Opponents
from dungeon_envs._core.table import Outputs, Table, read_seed


class NativeVecEnv(Showing, VecEnv):
    """A game that ends starts again in the same step. Its info has `episode`, so no `VecMonitor` is needed."""

    def __init__(self, table: Table, render_mode: str | None = None) -> None:
        self._table = table
        self._set_render_mode(render_mode)
        super().__init__(table.size, table.observation_space(), gymnasium.spaces.Discrete(table.action_count))
        self.metadata = dict(METADATA)
        self._next_seed: int | None = None
        self._returns, self._lengths = np.zeros(table.size), np.zeros(table.size, np.int64)
        self._began = time.monotonic()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. One seed serves the batch, and no two seeds share games."""
        self._next_seed = None if seed is None else read_seed(seed)
        return [self._next_seed] * self.num_envs

    def reset(self) -> Array:
        if any(options != self._options[0] for options in self._options):
            raise ValueError("all games of a batch take the same reset options")
        out = self._table.fresh_outputs()
        self._table.reset(out, self._next_seed, self._options[0])
        self._next_seed = None
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        out.flags[:] = False
        self.reset_infos = self._infos(out)
        return out.observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        out, ended, last_seen = self.step_arrays(self._actions)
        infos, seconds = self._infos(out), round(time.monotonic() - self._began, 6)
        self._returns += out.rewards[:, 0]
        self._lengths += 1
        for row, observation in zip(np.flatnonzero(ended).tolist(), last_seen, strict=True):
            infos[row]["terminal_observation"] = observation
            infos[row]["TimeLimit.truncated"] = out.flags.item(TRUNCATED_ROW, row)
            infos[row]["episode"] = {"r": self._returns.item(row), "l": self._lengths.item(row), "t": seconds}
        self._returns[ended], self._lengths[ended] = 0, 0
        return out.observations, out.rewards[:, 0].astype(np.float32), ended, infos

    def step_arrays(self, actions: Array) -> tuple[Outputs, Array, Array]:
        """A step with no dict for each game: the outputs, which games ended, and those games' last observations."""
        out = self._table.fresh_outputs()
        self._table.step(out, actions)
        ended = out.flags[TERMINATED_ROW] | out.flags[TRUNCATED_ROW]
        last_seen = out.observations[ended]
        if len(last_seen):
            self._table.restart(out, np.flatnonzero(ended))
        return out, ended, last_seen

    def action_masks(self) -> Array:
        return self._table.action_masks()

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents, from each game's next reset."""
        self._table.set_opponents(opponents)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":
            return self.action_masks()[rows]
        if method_name in ("view", "position"):
            return [getattr(self, method_name)(row, **kwargs) for row in rows]
        if method_name == "render":
            return [self._frame(row) for row in rows]
        return [getattr(self, method_name)(*args, **kwargs)] * len(rows)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return [self._picture(row) for row in range(self.num_envs)]

    def close(self) -> None:
        self._close_screen()

    def _infos(self, out: Outputs) -> list[dict[str, Any]]:
        columns = zip(out.masks, out.seats.tolist(), out.flags[OFFENDER_ROWS].tolist(), strict=True)
        return [
            {"action_mask": mask, "seat": seat, "illegal_action": illegal, "TimeLimit.truncated": False}
            for mask, seat, illegal in columns
        ]
