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
        """Give the position as text or as an RGB array, or show it, according to `render_mode`."""
        return self._frame()

    def close(self) -> None:
        """Close the window of `render_mode="human"`, if there is one."""
        self._close_screen()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._hold(Outputs(*map(np.array, state["_out"])))


class Env(OneGame, Seeding, gymnasium.Env[Array, Any]):
    """The Gymnasium env that `gymnasium.make` gives. You hold one seat, and the opponents move inside `step`.

    Each info has `action_mask` (int8), `seat` and `illegal_action`.

    Args:
        game: The game's name. `gymnasium.make` fills it in.
        reward: "outcome", or the game's own measure: "turns" for dice, and "score" for tiles. The default is "outcome"
            with rivals, and the game's own measure alone.
        on_illegal: What an illegal action does. "forfeit" ends the episode with the worst return, sets
            `info["illegal_action"]`, and warns once. "raise" raises a ValueError that says why, and changes nothing.
            "random" plays a random legal action instead. A value outside the action space always raises.
        opponents: A player's name, a player, or a list with one for each other seat, starting after yours. A name that
            would run code is refused, since it may come from somebody's saved spec. Pass `dungeon_agents.load(name,
            game)` instead.
        seat: Your seat, or None to draw one at each reset.
        render_mode: "ansi" for text, "rgb_array" for a picture, or "human". That draws in a notebook cell or a
            Matplotlib window, and prints text where there is no display.
        **rules: The game's rule options. `help(dungeon_dice_v0)` and `help(mysterious_dungeons_v0)` list them.

    Raises:
        ValueError: An option is unknown, or its value does not fit.
    """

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
        """Begin an episode, and give the first observation and info.

        Args:
            seed: Seeds this episode and all later ones, and any opponent that has a `seed` method.
            options: `{"deal": [...]}` fixes the first tiles. `{"dice": [...]}` fixes the first dice, whoever rolls
                them.
        """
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
        """Take an action, and let the opponents move until it is your turn again or the game ends.

        Returns:
            The observation, the reward, `terminated`, `truncated` and the info.

        Raises:
            gymnasium.error.ResetNeeded: No game is in play.
        """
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
        """Give a bool for each action that says whether it is legal, as sb3-contrib asks."""
        self._batch.require_start()
        return self._mask.copy().view(bool)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents from the next reset on. It takes the same values as the option `opponents`."""
        self._batch.set_opponents(opponents)
