"""The Gymnasium env: one seat is the caller's, and opponents play inside it."""

import itertools
from typing import Any

import gymnasium
import numpy as np

from .._core.batch import GameBatch, Outputs, ResetNeeded
from .._core.opponents import Opponents
from .._core.registry import find_game
from .._core.rng import read_seed
from .._jit.compiling import Array
from .render import METADATA, Rendering
from .seeding import Seeding

_FLAGS = {bytes(flags): flags for flags in itertools.product((False, True), repeat=3)}
EPISODE_OVER = "the episode is over: call reset() before the next step"


class OneGame(Rendering):
    """A batch of one game, whose outputs are written to the same arrays each time and copied out."""

    def _use_batch(self, batch: GameBatch, render_mode: str | None) -> None:
        self._batch = batch
        self._hold(batch.fresh_outputs())
        self._set_render_mode(render_mode)

    def _hold(self, out: Outputs) -> None:
        self._out = out
        self._observation = out.observations.reshape(-1)
        self._mask = out.masks.reshape(-1)

    def render(self) -> Any:
        return self._frame()

    def close(self) -> None:
        self._close_screen()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._hold(Outputs(*map(np.array, state["_out"])))


class Env(OneGame, Seeding, gymnasium.Env[Array, Any]):
    metadata = METADATA

    def __init__(
        self,
        game: str,
        *,
        reward: str | None = None,
        on_illegal: str = "forfeit",
        opponents: Opponents = "heuristic",
        seat: int | None = None,
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        checked = found.read_rules(rules, beside=Env.__init__)
        batch = GameBatch(found, checked, reward=reward, on_illegal=on_illegal, opponents=opponents, seat=seat)
        self._use_batch(batch, render_mode)
        self.observation_space = batch.observation_space()
        self.action_space = gymnasium.spaces.Discrete(batch.action_count)
        self._over = False
        self._seat = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        seed = None if seed is None else read_seed(seed)
        self._batch.reset(self._out, seed, options)
        super().reset(seed=seed)
        self._over = False
        self._seat = self._out.seats.item()
        if self.render_mode == "human":
            self._show()
        info = {"action_mask": self._mask.copy(), "seat": self._seat, "illegal_action": False}
        return self._observation.copy(), info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        out = self._out
        if self._over or not batch.started:
            batch.require_start()
            raise ResetNeeded(EPISODE_OVER)
        batch.step_one(out, action)
        terminated, truncated, illegal = _FLAGS[out.flags.tobytes()]
        self._over = terminated or truncated
        if self.render_mode == "human":
            self._show()
        info = {"action_mask": self._mask.copy(), "seat": self._seat, "illegal_action": illegal}
        return self._observation.copy(), out.rewards.item(), terminated, truncated, info

    def action_masks(self) -> Array:
        """Which actions are legal, as sb3-contrib asks."""
        self._batch.require_start()
        return self._mask.copy().view(bool)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents, from the next reset."""
        self._batch.set_opponents(opponents)
