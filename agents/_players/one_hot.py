"""Numbers as rows of zeros with a single one, for the games' `one-hot` encodings."""

import numpy as np

from dungeon_envs._api import Array


def one_hot(numbers: Array, low: int, high: int) -> Array:
    """Adds an axis with a place for each number from `low` to `high`. Numbers beyond those count as the nearest."""
    return np.asarray(numbers.clip(low, high)[..., None] == np.arange(low, high + 1))


def side_by_side(fields: list[Array]) -> Array:
    """One flat row for each row of the fields."""
    return np.concatenate([field.reshape(len(field), -1) for field in fields], axis=1, dtype=np.float32)
