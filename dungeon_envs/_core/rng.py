"""The random generator that lives inside each game's state."""

import numpy as np

from .._input.checks import whole
from .._jit.compiling import Array, Record, inline, record

GENERATOR = record(("state", np.uint64))


def read_seed(seed: object) -> int:
    return whole(seed, 0, 2**128, "seed")


def deal_seeds(seed: int | None, count: int) -> Array:
    """A generator's first state for each of some games."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


@inline
def random_word(generator: Record) -> np.uint64:
    """The next 64 bits of a SplitMix64 sequence."""
    generator.state += np.uint64(0x9E3779B97F4A7C15)
    return mixed_bits(generator.state)


@inline
def mixed_bits(word: np.uint64) -> np.uint64:
    """SplitMix64's hash of a word."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def random_bits(generator: Record, bits: int) -> int:
    """A number below 2 ** bits."""
    return np.int64(random_word(generator) >> np.uint64(64 - bits))  # type: ignore[return-value]


@inline
def random_below(generator: Record, limit: int) -> int:
    """A number below a small limit; the bias is under limit / 2 ** 48."""
    return (random_bits(generator, 48) * limit) >> 48
