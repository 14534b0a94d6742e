"""The global generators of Python, NumPy and torch, while a run trains."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch

from .seeding import GLOBALS, stream


def seed_globals(seed: int, update: int, device: str) -> None:
    """Before each update, so that a learner which draws from a global generator resumes exactly without storing it."""
    number = stream(seed, GLOBALS, update)
    random.seed(number)
    np.random.seed(number % 2**32)  # noqa: NPY002
    (torch.default_generator.manual_seed if device == "cpu" else torch.manual_seed)(number)


@contextlib.contextmanager
def globals_kept() -> Iterator[None]:
    """Leaves the caller's global generators as they were."""
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
