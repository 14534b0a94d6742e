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
_ROWS_HASHED_AT_ONCE = 2**16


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


@functools.cache
def _odd_words(count: int) -> Array:
    return deal_seeds(0, count) | np.uint64(1)


def _hashes(observations: Array) -> Array:
    """Each number's bits, with the upper ones folded down, times a random odd word for its place."""
    bits = (observations + np.float32(0)).view(np.uint32)  # adding 0 takes the sign off a zero
    return np.asarray((bits ^ bits >> 16).astype(np.uint64) @ _odd_words(bits.shape[1]))


class PositionTable:
    """Some positions in a fixed order, which can be looked up by their observations."""

    def __init__(self, observations: Array, masks: Array) -> None:
        self.observations = observations
        self.masks = masks

    def __len__(self) -> int:
        return len(self.observations)

    def rows(self, observations: Any) -> Array:
        """Finds the row of each observation.

        Args:
            observations: One of the env's observations, or a batch of any shape, as an array or a tensor.

        Returns:
            A row number for each, or -1 where the table lacks that position. One observation gives one number.

        Raises:
            ValueError: The observations have another length than this table's.
        """
        given = np.asarray(observed_array(without_torch(observations)), np.float32)
        size = self.observations.shape[1]
        if not given.ndim or given.shape[-1] != size:
            raise InputError(f"this table's observations have {size} numbers, and these are shaped {given.shape}")
        hashes, order = self._index
        batch = given.reshape(-1, size)
        nearest = order[np.searchsorted(hashes, _hashes(batch)).clip(max=len(hashes) - 1)]
        is_there = (self.observations[nearest] == batch).all(axis=1)
        return np.where(is_there, nearest, -1).reshape(given.shape[:-1])[()]

    @functools.cached_property
    def _index(self) -> tuple[Array, Array]:
        """The observations' hashes in rising order, and their rows."""
        parts = np.array_split(self.observations, 1 + len(self) // _ROWS_HASHED_AT_ONCE)
        hashes = np.concatenate([_hashes(part) for part in parts])
        order = hashes.argsort()
        return hashes[order], order


class ValueTable(PositionTable):
    """A player's true values, from `exact_values`. Each array has a row for each position.

    A value is the chance of winning at a table, minus the turns still needed for a lone dice player, and the mean final
    score in the tile game. An illegal action's value is NaN. `len(table)` is the number of positions.

    Attributes:
        observations: The env's observation of each position. For dice, the table has every position in which the
            player can have to move. For tiles, it has those that the player reaches.
        masks: Which actions are legal, shaped (positions, actions).
        visits: How often a game meets each position, averaged over the seats. A game that may never end counts as
            one of about `max_turns` turns.
        values: Each position's value when the player goes on playing.
        action_values: Each action's value when the player goes on playing, shaped (positions, actions).
        best_action_values: Each action's value when the best response to the opponents goes on playing.
        best_response: That best response, as a player.
        description: The game, its rules and the players' names.
    """

    def __init__(self, columns: Columns, best_response: Player) -> None:
        super().__init__(columns.observations, columns.masks)
        self.visits = columns.visits
        self.values = columns.values
        self.action_values = columns.action_values
        self.best_action_values = columns.best_action_values
        self.best_response = best_response
        self.description: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"<exact values of {len(self):,} positions>"

    def save(self, path: PathLike) -> Path:
        """Writes the arrays to an `.npz` file, with `format_version`, and `description` as JSON. Nothing is pickled.

        Args:
            path: The file's name.

        Returns:
            The path that was written.

        Raises:
            ValueError: The name does not end in `.npz`.
        """
        arrays = {name: getattr(self, name) for name in Columns._fields}
        data = io.BytesIO()
        np.savez_compressed(data, format_version=FORMAT_VERSION, description=json.dumps(self.description), **arrays)
        return write_to(path, data.getvalue(), ".npz")
