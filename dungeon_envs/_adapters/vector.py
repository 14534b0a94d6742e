"""Native Gymnasium vector envs: one compiled call steps every game."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from .._core.batch import Endings, GameBatch, Outputs, ResetNeeded
from .._core.driver import OFFENDER_ROWS, TERMINATED_ROW, TRUNCATED_ROW
from .._core.opponents import Opponents
from .._core.positions import Positions, positions_of
from .._core.registry import find_game
from .._core.rng import read_seed
from .._input.checks import choose, flag, is_list
from .._input.errors import InputError
from .._jit.compiling import Array
from .each_game import EachGame
from .render import METADATA
from .seeding import Seeding

_AUTORESET_MODES = {mode.value: mode for mode in AutoresetMode}


def batched_box(box: gymnasium.spaces.Box, size: int) -> gymnasium.spaces.Box:
    """Like `batch_space`, whose copies of the bounds would outweigh the games themselves."""
    batch = gymnasium.spaces.Box(box.low[None], box.high[None], dtype=box.dtype.type)
    batch._shape = (size, *box.shape)  # noqa: SLF001
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batch, name, np.broadcast_to(getattr(batch, name), batch.shape))
    return batch


class _VectorEnv(EachGame, Seeding, gymnasium.vector.VectorEnv):
    def __init__(self, batch: GameBatch, render_mode: str | None, autoreset_mode: AutoresetMode | str) -> None:
        self._batch = batch
        self.num_envs = batch.size
        self._set_render_mode(render_mode)
        name = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "").replace("-", "")
        mode = _AUTORESET_MODES[choose(name, _AUTORESET_MODES, "autoreset_mode")]
        self.autoreset_mode = mode
        self.metadata = {**METADATA, "autoreset_mode": mode}
        self.single_observation_space = box = batch.observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(batch.action_count)
        self.observation_space = batched_box(box, batch.size)
        self.action_space = batch_space(self.single_action_space, batch.size)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Begin an episode in each game, and give the first observations and info.

        Args:
            seed: One number for the whole batch, or a list with a number or None for each game.
            options: As for `Env.reset`, and the same for every game. `{"reset_mask": flags}` resets only some games.
        """
        rows = None
        out = self._batch.fresh_outputs()
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = np.asarray(options.pop("reset_mask"))
            if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
                raise InputError(f"reset_mask must be an array of bools shaped {(self.num_envs,)}")
            if not chosen.all():
                if not self._batch.started:
                    raise ResetNeeded("no game is in play, so reset_mask must be true for every game, or be left out")
                rows = np.flatnonzero(chosen)
        self._batch.reset(out, seed, options, rows)
        if isinstance(seed, int | np.integer):
            super().reset(seed=read_seed(seed))
        out.flags[:] = False
        return out.observations, self._finish(out, {})

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Take one action in each game.

        Args:
            actions: Integers shaped (envs,), as a list, an array or a torch tensor.

        Returns:
            The observations, the rewards, `terminated`, `truncated` and the info.

        Raises:
            gymnasium.error.ResetNeeded: No game is in play, or one has ended and autoreset is disabled.
            RuntimeError: Another thread is using this env.
        """
        out = self._batch.fresh_outputs()
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            final = self._final_info(out, self._batch.step_and_restart(out, actions))
        else:
            if self.autoreset_mode is AutoresetMode.DISABLED:
                self._require_all_in_play()
            self._batch.step(out, actions)
            final = {}
        terminated, truncated = out.flags[TERMINATED_ROW], out.flags[TRUNCATED_ROW]
        return out.observations, self._rewards(out), terminated, truncated, self._finish(out, final)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method, or read an attribute, for each game.

        There is no env object for each game. So `name` is `action_masks`, `view`, `position`, `render`,
        `set_opponents`, a space, or something that `set_attr` has set. Any other raises an AttributeError.
        """
        return tuple(self._call_each(range(self.num_envs), name, *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of each game. It takes the same names as `call`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each game, to one value for all or to a list with one for each."""
        values = values if is_list(values) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"set_attr got {len(values)} values for {self.num_envs} games")
        self._set_each(name, dict(enumerate(values)))

    def action_masks(self) -> Array:
        """Give a bool for each game and action that says whether it is legal."""
        return self._batch.action_masks()

    def positions(self, seed: int | None = None) -> Positions:
        """Copy all games into a `Positions` to plan from. Each gets a hidden future of its own, from `seed`."""
        return positions_of(self._batch, seed, self._usage)

    def render(self) -> Any:
        """Give each game's text or RGB array, or show the first game, according to `render_mode`."""
        frames = tuple(self._frame(index) for index in range(self.num_envs))
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window of `render_mode="human"`, if there is one."""
        self._close_screen()

    def _require_all_in_play(self) -> None:
        self._batch.require_start()
        if (ended := self._batch.have_ended()).any():
            raise ResetNeeded(
                f'game {ended.argmax()} is over, and autoreset is disabled: call reset(options={{"reset_mask": ended}})'
            )

    def _final_info(self, out: Outputs, endings: Endings) -> dict[str, Any]:
        """What Gymnasium reports of games that ended and began again in one step."""
        if not len(endings.rows):
            return {}
        ended = np.zeros(self.num_envs, bool)
        observations = np.full(self.num_envs, None)
        ended[endings.rows] = True
        for row, observation in zip(endings.rows.tolist(), endings.observations, strict=True):
            observations[row] = observation
        last = out._replace(masks=out.masks.copy(), seats=out.seats.copy(), flags=out.flags.copy())
        last.masks[endings.rows] = endings.masks
        last.seats[endings.rows] = endings.seats
        out.flags[OFFENDER_ROWS:] = False  # a forfeit ends a game, so it is no news of the one that follows
        info = self._info(last)
        info |= {f"_{name}": ended for name in info}
        return {"final_obs": observations, "_final_obs": ended, "final_info": info, "_final_info": ended}

    def _finish(self, out: Outputs, final: dict[str, Any]) -> dict[str, Any]:
        """The info, with Gymnasium's `_key` entries that say which games have each key."""
        if self.render_mode == "human":
            self._show()
        info = self._info(out)
        everywhere = np.ones(self.num_envs, bool)
        return info | {f"_{name}": everywhere for name in info} | final

    def _info(self, out: Outputs) -> dict[str, Any]:
        raise NotImplementedError

    def _rewards(self, out: Outputs) -> Array:
        raise NotImplementedError


class VectorEnv(_VectorEnv):
    """The vector env that `gymnasium.make_vec` gives. You hold one seat in each of its games.

    Each info has `action_mask` (int8), `seat` and `illegal_action`, with a row for each game.

    Args:
        game: The game's name. `gymnasium.make_vec` fills it in.
        num_envs: The number of games.
        reward: As for `Env`.
        on_illegal: As for `Env`.
        opponents: As for `Env`.
        seat: As for `Env`.
        threads: Splits the batch over so many cores. The results are the same for any number.
        copy: With False, each step overwrites the arrays of the step before. By default, arrays that you hold stay
            valid.
        autoreset_mode: Gymnasium's `AutoresetMode`: next step, same step, or disabled. A step that only resets a game
            ignores its action.
        max_episode_steps: Truncates an episode after so many of your steps.
        render_mode: As for `Env`.
        **rules: The game's rule options.

    Raises:
        ValueError: An option is unknown, or its value does not fit.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        reward: str | None = None,
        on_illegal: str = "forfeit",
        opponents: Opponents = "heuristic",
        seat: int | None = None,
        threads: int = 1,
        copy: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        batch = GameBatch(
            found,
            found.read_rules(rules, beside=VectorEnv.__init__),
            num_envs,
            reward=reward,
            on_illegal=on_illegal,
            opponents=opponents,
            seat=seat,
            threads=threads,
            copy=flag(copy, "copy"),
            max_episode_steps=max_episode_steps,
        )
        super().__init__(batch, render_mode, autoreset_mode)

    def _info(self, out: Outputs) -> dict[str, Any]:
        return {"action_mask": out.masks, "seat": out.seats, "illegal_action": out.flags[OFFENDER_ROWS]}

    def _rewards(self, out: Outputs) -> Array:
        return out.rewards.reshape(-1)


class MultiAgentVectorEnv(_VectorEnv):
    """The batch of games that a game module's `vector_env` gives. You move for every seat.

    Each game's observation and `info["action_mask"]` are those of the seat in `info["to_move"]`. Rewards and
    `info["illegal_action"]` are shaped (envs, seats). It takes the options of `VectorEnv`, except `opponents` and
    `seat`.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        reward: str | None = None,
        on_illegal: str = "forfeit",
        threads: int = 1,
        copy: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        batch = GameBatch(
            found,
            found.read_rules(rules, beside=MultiAgentVectorEnv.__init__),
            num_envs,
            reward=reward,
            on_illegal=on_illegal,
            every_seat=True,
            threads=threads,
            copy=flag(copy, "copy"),
            max_episode_steps=max_episode_steps,
        )
        super().__init__(batch, render_mode, autoreset_mode)

    def set_opponents(self, opponents: Opponents) -> None:
        """Raise a ValueError, since this env has no opponents."""
        raise InputError("every seat of this env is yours, so it has no opponents. Use gymnasium.make_vec for those.")

    @property
    def to_move(self) -> Array:
        """The seat that is to move in each game."""
        self._batch.require_start()
        return self._batch.states["to_move"].astype(np.int64)

    def _info(self, out: Outputs) -> dict[str, Any]:
        return {"action_mask": out.masks, "to_move": out.seats, "illegal_action": out.flags[OFFENDER_ROWS:].T}

    def _rewards(self, out: Outputs) -> Array:
        return out.rewards
