"""A run's seed, split into one for each purpose, and the global generators of Python, NumPy and torch."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np

# stored runs depend on these numbers
GAMES = 0
CURVE = 2
RESULT = 3
OPPONENTS = 4
GLOBALS = 5


def stream(seed: int, *purpose: int) -> int:
    """A 64-bit seed for one purpose, so that training never meets the games of `evaluate --seed N`."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0])


def seed_globals(seed: int, update: int, device: str) -> None:
    """Before each update, so that a learner which draws from a global generator resumes exactly without storing it."""
    import torch

    number = stream(seed, GLOBALS, update)
    random.seed(number)
    np.random.seed(number % 2**32)  # noqa: NPY002
    if device == "cpu":
        torch.default_generator.manual_seed(number)
    else:
        torch.manual_seed(number)  # of the CPU and of every accelerator


@contextlib.contextmanager
def globals_kept(device: str) -> Iterator[None]:
    """Put the caller's global generators back at the end of the block. `device` is as for `seed_globals`."""
    import torch

    kind = torch.device(device).type
    if kind == "cpu":
        torchs = torch.random.fork_rng(devices=[])
    else:
        torchs = torch.random.fork_rng(range(torch.get_device_module(kind).device_count()), device_type=kind)
    pythons = random.getstate()
    numpys = np.random.get_state()  # noqa: NPY002
    try:
        with torchs:
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
