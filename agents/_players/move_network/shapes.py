"""The shapes of the network's weights, and choosing by its outputs."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from dungeon_envs._api import Array

from ..._contracts.moves import Sizes

Weights = Mapping[str, Array]


def linear_shapes(sizes: Sizes, layers: Sequence[int], detailed: bool) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear layer."""
    width = layers[0]
    shapes = {"features": (sizes.features, width), "head": (layers[-1], 2)}
    shapes |= {f"layer_{number}": pair for number, pair in enumerate(itertools.pairwise(layers))}
    if sizes.context:
        inputs = sizes.context if detailed else sizes.context - sizes.details
        shapes |= {"context": (inputs, width), "gate": (width, width), "shift": (width, width)}
    return shapes


def weight_shapes(sizes: Sizes, layers: Sequence[int], detailed: bool) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"tokens.weight": (sizes.tokens, layers[0])}
    for name, (inputs, outputs) in linear_shapes(sizes, layers, detailed).items():
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes


def on_grid(values: Array, grid: Array, padding: float = -np.inf) -> Array:
    return np.where(grid >= 0, values[grid], np.float32(padding))


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def sample_rows(chances: Array, generator: np.random.Generator) -> Array:
    """One column of each row, by chance; never one whose chance is 0."""
    totals = chances.cumsum(axis=1, dtype=np.float64)
    return np.asarray((totals <= generator.random((len(chances), 1)) * totals[:, -1:]).sum(axis=1))
