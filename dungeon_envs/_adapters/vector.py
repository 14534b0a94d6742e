"""Native Gymnasium vector envs: one compiled call steps every game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from .._core.checks import choose, flag
from .._core.compiling import Array
from .._core.driver import OFFENDER_ROWS, TERMINATED_ROW, TRUNCATED_ROW
from .._core.guests import Opponents
from .._core.table import Outputs, Table, read_seed
from .._games import find_game
from .showing import METADATA, Showing

_AUTORESET_MODES = {"NextStep": AutoresetMode.NEXT_STEP, "SameStep": AutoresetMode.SAME_STEP}


def _batched_box(box: gymnasium.spaces.Box, size: int) -> gymnasium.spaces.Box:
    """Like `batch_space`, whose copies of the bounds would outweigh the games themselves."""
    batch = gymnasium.spaces.Box(box.low[None], box.high[None], dtype=np.float32)
    batch._shape = (size, *box.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batch, name, np.broadcast_to(getattr(batch, name), batch.shape))
    return batch


class _Batch(Showing, gymnasium.vector.VectorEnv):
    def __init__(self, table: Table, render_mode: str | None, autoreset_mode: AutoresetMode | str) -> None:
        self._table, self.num_envs = table, table.size
        self._set_render_mode(render_mode)
        name = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "").replace("-", "")
        mode = _AUTORESET_MODES[choose(name, _AUTORESET_MODES, "autoreset_mode")]
        self._same_step = mode is AutoresetMode.SAME_STEP
        self.metadata = {**METADATA, "autoreset_mode": mode}
        self.single_observation_space = box = table.observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(table.action_count)
        self.observation_space = _batched_box(box, table.size)
        self.action_space = batch_space(self.single_action_space, table.size)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        rows, out = None, self._table.fresh_outputs()
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)
            chosen = np.asarray(options.pop("reset_mask"))
            if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
                raise ValueError(f"reset_mask must be an array of bools shaped {(self.num_envs,)}")
            rows = np.flatnonzero(chosen)
        self._table.reset(out, seed, options, rows)
        if isinstance(seed, int | np.integer):
            super().reset(seed=read_seed(seed))
        out.flags[:] = False
        return out.observations, self._finish(out)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        out = self._table.fresh_outputs()
        self._table.step(out, actions)
        terminated, truncated = out.flags[TERMINATED_ROW], out.flags[TRUNCATED_ROW]
        endings = self._restart(out, terminated | truncated) if self._same_step else {}
        return out.observations, self._rewards(out), terminated, truncated, self._finish(out) | endings

    def action_masks(self) -> Array:
        return self._table.action_masks()

    def render(self) -> Any:
        frames = tuple(self._frame(index) for index in range(self.num_envs))
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        self._close_screen()

    def _restart(self, out: Outputs, ended: Array) -> dict[str, Any]:
        rows = np.flatnonzero(ended)
        if not len(rows):
            return {}
        final = np.full(self.num_envs, None)
        for row, observation in zip(rows, out.observations[rows], strict=True):
            final[row] = observation
        last = {name: values.copy() for name, values in self._info(out).items()}
        last |= {f"_{name}": ended for name in last}
        self._table.restart(out, rows)
        return {"final_obs": final, "_final_obs": ended, "final_info": last, "_final_info": ended}

    def _finish(self, out: Outputs) -> dict[str, Any]:
        """The info, with Gymnasium's `_key` entries that say which games have each key."""
        if self.render_mode == "human":
            self._show()
        info, everywhere = self._info(out), np.ones(self.num_envs, bool)
        return info | {f"_{name}": everywhere for name in info}

    def _info(self, out: Outputs) -> dict[str, Any]:
        raise NotImplementedError

    def _rewards(self, out: Outputs) -> Array:
        raise NotImplementedError


class VectorEnv(_Batch):
    """One seat of each game is the caller's."""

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
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        table = Table(
            found,
            found.read_rules(rules, beside=VectorEnv.__init__),
            num_envs,
            reward=reward,
            on_illegal=on_illegal,
            opponents=opponents,
            seat=seat,
            threads=threads,
            copy=flag(copy, "copy"),
        )
        super().__init__(table, render_mode, autoreset_mode)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents, from each game's next reset."""
        self._table.set_opponents(opponents)

    def _info(self, out: Outputs) -> dict[str, Any]:
        return {"action_mask": out.masks, "seat": out.seats, "illegal_action": out.flags[OFFENDER_ROWS]}

    def _rewards(self, out: Outputs) -> Array:
        return out.rewards.reshape(-1)


class MultiAgentVectorEnv(_Batch):
    """Every seat is the caller's. Observations and masks are those of `to_move`; rewards are shaped (envs, seats)."""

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
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        table = Table(
            found,
            found.read_rules(rules, beside=MultiAgentVectorEnv.__init__),
            num_envs,
            reward=reward,
            on_illegal=on_illegal,
            every_seat=True,
            threads=threads,
            copy=flag(copy, "copy"),
        )
        super().__init__(table, render_mode, autoreset_mode)

    @property
    def to_move(self) -> Array:
        self._table.require_start()
        return self._table.games["to_move"].astype(np.int64)

    def _info(self, out: Outputs) -> dict[str, Any]:
        return {"action_mask": out.masks, "to_move": out.seats, "illegal_action": out.flags[OFFENDER_ROWS:].T}

    def _rewards(self, out: Outputs) -> Array:
        return out.rewards
