"""A run's seed, split into one for each purpose."""

import numpy as np

GAMES, _NO_LONGER_USED, CURVE, RESULT, OPPONENTS, GLOBALS = range(6)


def stream(seed: int, *purpose: int) -> int:
    """A 64-bit seed for one purpose, so that training never meets the games of `evaluate --seed N`."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0])
