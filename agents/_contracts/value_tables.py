"""What `exact_values` gives, for any game."""

import functools
import io
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import (
    Array,
    InputError,
    PathLike,
    deal_seeds,
    observed_array,
    require_memory,
    without_torch,
    write_to,
)

FORMAT_VERSION = 1
MAX_ROWS = 10**7


class Columns(NamedTuple):
    observations: Array
    masks: Array
    visits: Array
    values: Array
    action_values: Array
    best_action_values: Array


def empty_columns(rows: int, observation_size: int, actions: int, mend: str) -> Columns:
    """Refuses a table that is too large. `mend` says how to make it smaller."""
    if rows > MAX_ROWS:
        raise InputError(f"the table would have {rows:,} rows, and the limit is {MAX_ROWS:,}. {mend}")
    require_memory(rows * (4 * observation_size + 17 * actions + 16), f"a table of {rows:,} rows", mend)
    return Columns(
        observations=np.empty((rows, observation_size), np.float32),
        masks=np.empty((rows, actions), bool),
        visits=np.empty(rows),
        values=np.empty(rows),
        action_values=np.full((rows, actions), np.nan),
        best_action_values=np.full((rows, actions), np.nan),
    )


def _hashes(observations: Array) -> Array:
    """Each number's bits, with the upper ones folded down, times a random odd word for its place."""
    bits = (observations + np.float32(0)).view(np.uint32)  # adding 0 takes the sign off a zero
    return np.asarray((bits ^ bits >> 16).astype(np.uint64) @ (deal_seeds(0, bits.shape[1]) | np.uint64(1)))


class ValueTable:
    """A player's true values. Each array has a row for each position, and an illegal action's value is NaN."""

    def __init__(self, columns: Columns, best_response: Player) -> None:
        self.observations, self.masks = columns.observations, columns.masks
        self.visits = columns.visits  # how often a game meets each position, averaged over the seats
        self.values, self.action_values = columns.values, columns.action_values  # when the player goes on playing
        self.best_action_values = columns.best_action_values  # when the best response does
        self.best_response = best_response
        self.description: dict[str, Any] = {}  # the game, its rules and the players' names

    def __len__(self) -> int:
        return len(self.visits)

    def __repr__(self) -> str:
        return f"<exact values of {len(self):,} positions>"

    def rows(self, observations: Any) -> Array:
        """Where each observation is in the table, or -1 if it is not there. One observation gives one number."""
        given = np.asarray(observed_array(without_torch(observations)), np.float32)
        if not given.ndim or given.shape[-1] != self.observations.shape[1]:
            raise InputError(
                f"this table's observations have {self.observations.shape[1]} numbers, and these are shaped "
                f"{given.shape}"
            )
        (keys, order), batch = self._index, given.reshape(-1, given.shape[-1])
        found = order[np.searchsorted(keys, _hashes(batch)).clip(max=len(keys) - 1)]
        return np.where((self.observations[found] == batch).all(axis=1), found, -1).reshape(given.shape[:-1])[()]

    @functools.cached_property
    def _index(self) -> tuple[Array, Array]:
        """The observations' hashes in rising order, and their rows."""
        keys = np.concatenate([_hashes(part) for part in np.array_split(self.observations, 1 + len(self) // 2**16)])
        order = keys.argsort()
        return keys[order], order

    def save(self, path: PathLike) -> Path:
        """Write the arrays as `.npz`, with `format_version`, and `description` as JSON text. Nothing is pickled."""
        arrays, data = {name: getattr(self, name) for name in Columns._fields}, io.BytesIO()
        np.savez_compressed(data, format_version=FORMAT_VERSION, description=json.dumps(self.description), **arrays)
        return write_to(path, data.getvalue(), ".npz")
