"""The games' encodings, as lists that say how each of their numbers is read from one number of an observation."""

from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.compiling import entry


class Readings(NamedTuple):
    """Each is `offset + scale * number` where `low <= number < high`, and 0 elsewhere. All fields have one shape."""

    places: Array  # of the numbers, in an observation
    low: Array
    high: Array
    scale: Array
    offset: Array


def _readings(*fields: Any) -> Readings:
    return Readings._make(np.broadcast_arrays(*fields))


def as_they_are(places: Any, scale: Any = 1) -> Readings:
    return _readings(places, -np.inf, np.inf, scale, 0)


def flags(places: Any, least: int = 1) -> Readings:
    """1 for a whole number that is at least `least`."""
    return _readings(places, least - 0.5, np.inf, 0, 1)


def one_hot(places: Any, values: Any, unit: float = 1) -> Readings:
    """Adds an axis with a flag for each of the rising `values`, counted in `unit`s. The ends take in the rest."""
    low = (np.array(values) - 0.5) * unit
    high = (np.array(values) + 0.5) * unit
    low[0], high[-1] = -np.inf, np.inf
    return _readings(np.asarray(places)[..., None], low, high, 0, 1)


@entry
def _read(observations: Array, places: Array, terms: Array, out: Array) -> None:
    low = terms[0]
    high = terms[1]
    scale = terms[2]
    offset = terms[3]
    for row in range(len(out)):
        seen, numbers = observations[row], out[row]
        for index in range(len(places)):  # apart from the arithmetic, which can then be done many numbers at a time
            numbers[index] = seen[places[index]]
        for index in range(len(places)):
            number = numbers[index]
            reading = offset[index] + scale[index] * number
            numbers[index] = reading if (low[index] <= number) & (number < high[index]) else np.float32(0)


class Reader:
    """Gives a flat row for each observation, with the readings of all `parts` side by side."""

    def __init__(self, parts: list[Readings]) -> None:
        places, *terms = (np.concatenate([field.ravel() for field in fields]) for fields in zip(*parts, strict=True))
        self._places = places.astype(np.uint32)
        self._terms = np.array(terms, np.float32)

    def __call__(self, observations: Array) -> Array:
        out = np.empty((len(observations), len(self._places)), np.float32)
        _read(observations, self._places, self._terms, out)
        return out
