"""The network's weights as the kernels want them: all in one matrix, whose rows are padded with zeros to whole `Lanes`.

| a row for each token | the first linear layer: its bias, then a row for each input | the next layer | ...

The head is last. It has only two outputs, so it has a row for each of those instead.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.lanes import LANES

from ..._contracts.policies import Weights

# The linear layers, as indices of `Packed.starts`. The hidden layers follow, and the head is last.
FEATURES, CONTEXT, GATE, SHIFT, HIDDEN = range(5)
OUTPUTS = 2  # the logit and the value
_CACHE_LINE = 64


class Packed(NamedTuple):
    rows: Array
    starts: Array  # the row of each layer's bias

    def part_read(self, context: Array) -> Array:
        """The columns of a context that this network has weights for."""
        return np.ascontiguousarray(context[:, : self.starts[CONTEXT + 1] - self.starts[CONTEXT] - 1])


def aligned_zeros(rows: int, width: int) -> Array:
    """A matrix that begins where a line of the processor's cache does. Elsewhere, many loads would fetch two lines."""
    room = np.zeros(4 * rows * width + _CACHE_LINE, np.uint8)
    return np.ndarray((rows, width), np.float32, room, -room.__array_interface__["data"][0] % _CACHE_LINE)


def _layer_names(weights: Weights) -> list[str]:
    hidden = itertools.takewhile(lambda name: f"{name}.bias" in weights, map("layer_{}".format, itertools.count()))
    return ["features", "context", "gate", "shift", *hidden, "head"]


def _places(packed: Packed, weights: Weights) -> Iterator[tuple[str, Array]]:
    """For each weight, the part of the matrix that holds it, in the weight's own shape."""
    tokens, width = weights["tokens.weight"].shape
    yield "tokens.weight", packed.rows[:tokens, :width]
    for name, start in zip(_layer_names(weights), packed.starts, strict=True):
        if f"{name}.bias" in weights:
            outputs, inputs = weights[f"{name}.weight"].shape
            yield f"{name}.bias", packed.rows[start, :outputs]
            below = packed.rows[start + 1 :]
            yield f"{name}.weight", below[:outputs, :inputs] if name == "head" else below[:inputs, :outputs].T


def pack(weights: Weights) -> Packed:
    starts = []
    rows = len(weights["tokens.weight"])
    widest = 0
    for name in _layer_names(weights):
        matrix = weights.get(f"{name}.weight")  # a network without a context lacks three layers
        outputs, inputs = (0, 0) if matrix is None else matrix.shape
        starts.append(rows)
        rows += 1 + (OUTPUTS if name == "head" else inputs)
        widest = max(widest, outputs)
    packed = Packed(aligned_zeros(rows, math.ceil(widest / LANES) * LANES), np.array(starts, np.int64))
    for name, place in _places(packed, weights):
        place[...] = weights[name]
    return packed


def unpack(packed: Packed, like: Weights) -> dict[str, Array]:
    return {name: np.ascontiguousarray(place) for name, place in _places(packed, like)}
