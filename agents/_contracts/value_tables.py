"""What `exact_values` gives, for any game."""

import io
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import Array, InputError, PathLike, require_memory, write_to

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

    def save(self, path: PathLike) -> Path:
        """Write the arrays as `.npz`, with `format_version`, and `description` as JSON text. Nothing is pickled."""
        arrays, data = {name: getattr(self, name) for name in Columns._fields}, io.BytesIO()
        np.savez_compressed(data, format_version=FORMAT_VERSION, description=json.dumps(self.description), **arrays)
        return write_to(path, data.getvalue(), ".npz")
