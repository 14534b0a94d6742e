"""The shapes of the network's weights."""

import itertools
from collections.abc import Sequence

from ..._contracts.moves import Sizes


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
