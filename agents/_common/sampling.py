"""Choosing actions by their probabilities."""

import numpy as np

from dungeon_envs._api import Array


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def sample_rows(probabilities: Array, generator: np.random.Generator) -> Array:
    """One column of each row, and never one whose probability is 0. A row need not sum to 1."""
    totals = probabilities.cumsum(axis=1, dtype=np.float64)
    return np.asarray((totals <= generator.random((len(probabilities), 1)) * totals[:, -1:]).sum(axis=1))
