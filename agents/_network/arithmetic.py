"""The network in NumPy. `move_ppo.network` has the same in torch, under the same names.

    first = relu(features(move) + sum of tokens(move) * (1 + gate(context)) + shift(context))
    logit, value = head(relu(layers(first)))

The value estimates the return after the move, without the move's own known gain.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from dungeon_envs._api import Array, entry

from .moves import Moves, Sizes

Weights = Mapping[str, Array]
_CHUNK = 1024  # moves at a time, so that the layers' outputs stay in the processor's cache


def linear_shapes(sizes: Sizes, layers: Sequence[int]) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear layer."""
    width = layers[0]
    shapes = {"features": (sizes.features, width), "head": (layers[-1], 2)}
    shapes |= {f"layer_{number}": pair for number, pair in enumerate(itertools.pairwise(layers))}
    if sizes.context:
        shapes |= {"context": (sizes.context, width), "gate": (width, width), "shift": (width, width)}
    return shapes


def weight_shapes(sizes: Sizes, layers: Sequence[int]) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"tokens.weight": (sizes.tokens, layers[0])}
    for name, (inputs, outputs) in linear_shapes(sizes, layers).items():
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes


@entry
def _first_layer(
    table: Array, tokens: Array, owners: Array, gates: Array, shifts: Array, total: Array, out: Array
) -> None:
    """Complete the first layer in `out`, in one pass. `total` is scratch space."""
    for move in range(len(out)):
        for unit in range(len(total)):
            total[unit] = 0
        for token in tokens[move]:
            if token:
                row = table[token]
                for unit in range(len(total)):
                    total[unit] += row[unit]
        owner = owners[move] if len(gates) > 1 else 0
        gate, shift, target = gates[owner], shifts[owner], out[move]
        for unit in range(len(total)):
            value = target[unit] + total[unit] * gate[unit] + shift[unit]
            target[unit] = value if value > 0 else np.float32(0)


@entry
def _add_and_clip(bias: Array, out: Array) -> None:
    for move in range(len(out)):
        target = out[move]
        for unit in range(len(bias)):
            value = target[unit] + bias[unit]
            target[unit] = value if value > 0 else np.float32(0)


def score(weights: Weights, moves: Moves) -> tuple[Array, Array]:
    """The logit and the value of each move."""

    def linear(name: str, inputs: Array) -> Array:
        return np.asarray(inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])

    table, shifts = weights["tokens.weight"], weights["features.bias"][None].copy()
    gates = np.ones_like(shifts)
    if moves.context.shape[1]:
        context = np.maximum(linear("context", moves.context), 0)
        gates, shifts = gates + linear("gate", context), shifts + linear("shift", context)
    layers = list(
        itertools.takewhile(lambda name: f"{name}.bias" in weights, map("layer_{}".format, itertools.count()))
    )
    out, scratch = np.empty((len(moves.owners), 2), np.float32), np.empty_like(table[0])
    for start in range(0, len(out), _CHUNK):
        part = slice(start, start + _CHUNK)
        hidden = moves.features[part] @ weights["features.weight"].T
        _first_layer(table, moves.tokens[part], moves.owners[part], gates, shifts, scratch, hidden)
        for name in layers:
            hidden = hidden @ weights[f"{name}.weight"].T
            _add_and_clip(weights[f"{name}.bias"], hidden)
        out[part] = linear("head", hidden)
    return out[:, 0], out[:, 1]


def on_grid(values: Array, grid: Array, padding: float = -np.inf) -> Array:
    return np.where(grid >= 0, values[grid], np.float32(padding))


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def sample_rows(chances: Array, generator: np.random.Generator) -> Array:
    """One column of each row, by chance; never one whose chance is 0."""
    totals = chances.cumsum(axis=1, dtype=np.float64)
    return np.asarray((totals <= generator.random((len(chances), 1)) * totals[:, -1:]).sum(axis=1))
