"""The env that a learner gets: it counts the steps, encodes the observations, and can be stored in mid-game."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from typing import Any

from gymnasium.vector import AutoresetMode

from dungeon_envs._api import (
    Array,
    Endings,
    Game,
    GameBatch,
    InputError,
    Outputs,
    Rules,
    VectorEnv,
    batched_box,
    import_games,
)

from .._contracts.policies import RAW
from .._players.encodings import Encoding


class TrainingEnv(VectorEnv):
    """A Gymnasium vector env in same-step mode. It is seeded already, so `reset` ignores a seed.

    The first `reset` shows the games as they are: just dealt, or as a checkpoint left them.
    """

    def __init__(self, game: Game[Any], rules: Rules, num_envs: int, encoding: Encoding, budget: int | None) -> None:
        mode = AutoresetMode.SAME_STEP
        super().__init__(game.name, num_envs, on_illegal="raise", autoreset_mode=mode, **rules.as_dict())
        self._encoding = encoding
        self._budget = budget
        self.resets = 0
        self._is_frozen = False
        self.single_observation_space = encoding.space
        self.observation_space = batched_box(encoding.space, num_envs)
        self.steps = 0
        self.seconds = {"env": 0.0, "encoding": 0.0}

    @property
    def batch(self) -> GameBatch:
        return self._batch

    @property
    def budget_is_spent(self) -> bool:
        return self._budget is not None and self.steps >= self._budget

    def deal(self, seed: int) -> None:
        super().reset(seed=seed)

    @contextlib.contextmanager
    def putting_back(self, games: Mapping[str, Array], steps: int, resets: int) -> Iterator[None]:
        """For making the learner again: inside the block, every `reset` only shows the stored games."""
        import_games(self._batch, games)
        self.steps = steps
        self._is_frozen = True
        yield
        self._is_frozen = False
        if resets > 1:  # a learner that resets only once may do so in its next update, and must then see these games
            self.resets = resets

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        began = time.perf_counter()
        if (self.resets or options) and not self._is_frozen:
            observations, info = super().reset(options=options)
        else:
            out = self._batch.fresh_outputs()
            self._batch.look(out)
            out.flags[:] = False
            observations = out.observations
            info = self._finish(out, {})
        self.resets += 1
        self.seconds["env"] += time.perf_counter() - began
        return self._encoded(observations), info

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        began = time.perf_counter()
        observations, rewards, terminated, truncated, info = super().step(actions)
        self.steps += self.num_envs
        self.seconds["env"] += time.perf_counter() - began
        began = time.perf_counter()
        encoded = self._encoded(observations)
        self.seconds["encoding"] += time.perf_counter() - began
        return encoded, rewards, terminated, truncated, info

    def set_opponents(self, opponents: Any) -> None:
        raise InputError("the trainer seats the opponents of this env. Use the settings opponents and self_play.")

    def _final_info(self, out: Outputs, endings: Endings) -> dict[str, Any]:
        return super()._final_info(out, endings._replace(observations=self._encoded(endings.observations)))

    def _encoded(self, observations: Array) -> Array:
        return observations if self._encoding.name == RAW else self._encoding(observations)
