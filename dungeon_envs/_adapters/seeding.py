"""Gymnasium's `np_random`, for envs whose chance comes from generators inside the kernels."""

from typing import Any

import gymnasium
import numpy as np

from .._core.batch import GameBatch
from .._input.checks import quoted
from .._input.errors import InputTypeError


def seed_from(generator: object) -> int:
    if not isinstance(generator, np.random.Generator):
        raise InputTypeError(f"np_random must be a numpy.random.Generator, not {quoted(generator)}")
    return int(generator.integers(2**63))


class Seeding:
    """Setting `np_random` draws one seed from the new generator, for the episodes that begin afterwards."""

    _batch: GameBatch
    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    @property
    def np_random(self) -> Any:
        if self._np_random is None:
            self._np_random, self._np_random_seed = gymnasium.utils.seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: Any) -> None:
        """Gymnasium's generator. Setting it seeds the episodes that begin afterwards."""
        self._batch.reseed(seed_from(generator))
        self._np_random = generator
        self._np_random_seed = -1  # Gymnasium's mark for an unknown seed
