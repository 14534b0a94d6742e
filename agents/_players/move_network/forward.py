"""The network on the CPU, as one kernel. `move_ppo.network` has the same in torch, under the same names.

    first = relu(features(move) + sum of tokens(move) * (1 + gate(context)) + shift(context))
    logit, value = head(relu(layers(first)))

The value estimates the return after the move, without the move's own known gain. Most of a layer's inputs are 0, and
the kernel skips those. That makes it several times as quick as products of whole matrices.
"""

from typing import Any

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.bits import lowest_bit, without_lowest
from dungeon_envs._jit.compiling import entry, inline, kernel
from dungeon_envs._jit.lanes import (
    LANES,
    all_lanes,
    load_lanes,
    multiply_add,
    nonzero_lanes,
    store_lanes,
    sum_of_lanes,
    where_positive,
)

from ..._contracts.moves import Moves
from .packing import CONTEXT, FEATURES, GATE, HIDDEN, OUTPUTS, SHIFT, Packed, aligned_zeros

# The rows of `work`, the scratch matrix. The rows from HIDDEN on hold the *input* of the layer with that number, so the
# first layer's output is in row HIDDEN.
TOKEN_SUM, CONTEXT_UNITS, GATES, SHIFTS = range(HIDDEN)
NO_POSITION = -1  # the owner of a move that is only padding


def scratch_for(network: Packed) -> Array:
    return aligned_zeros(len(network.starts), network.rows.shape[1])


@inline
def inputs_in_use(inputs: Array, row: int, first: int) -> int:
    """Of the next `LANES` inputs, a set that has all those that are not 0. It never reads past the matrix's end."""
    left = inputs.shape[1] - first
    present = -1 if left >= LANES else (1 << left) - 1
    if row * inputs.shape[1] + first + LANES > inputs.size:
        return present
    in_use: int = present & nonzero_lanes(load_lanes(inputs, row, first))
    return in_use


@inline
def product(network: Packed, layer: int, inputs: Array, row: int, start: int) -> Any:
    """The outputs of a layer from `start` on, without its bias."""
    total = all_lanes(0)
    weights = network.starts[layer] + 1
    for first in range(0, inputs.shape[1], LANES):
        in_use = inputs_in_use(inputs, row, first)
        while in_use:
            unit = first + lowest_bit(in_use)
            number = all_lanes(inputs[np.uint64(row), np.uint64(unit)])  # unsigned: Numba need not test for negatives
            total = multiply_add(load_lanes(network.rows, weights + unit, start), number, total)
            in_use = without_lowest(in_use)
    return total


@kernel
def linear(network: Packed, layer: int, inputs: Array, row: int, work: Array, out: int, relu: bool) -> None:
    for start in range(0, work.shape[1], LANES):
        units = product(network, layer, inputs, row, start) + load_lanes(network.rows, network.starts[layer], start)
        store_lanes(work, out, start, where_positive(units, units) if relu else units)


@kernel
def read_context(network: Packed, context: Array, position: int, work: Array) -> None:
    """What all moves of a position share. Without a context, the gates are 1 and the shifts are only a bias."""
    if context.shape[1]:
        linear(network, CONTEXT, context, position, work, CONTEXT_UNITS, True)
    linear(network, GATE, work, CONTEXT_UNITS, work, GATES, False)
    linear(network, SHIFT, work, CONTEXT_UNITS, work, SHIFTS, False)
    for start in range(0, work.shape[1], LANES):
        bias = load_lanes(network.rows, network.starts[FEATURES], start)
        store_lanes(work, GATES, start, load_lanes(work, GATES, start) + all_lanes(1))
        store_lanes(work, SHIFTS, start, load_lanes(work, SHIFTS, start) + bias)


@kernel
def read_move(network: Packed, features: Array, tokens: Array, move: int, work: Array) -> None:
    """Leaves the head's input in the last row of `work`."""
    for start in range(0, work.shape[1], LANES):
        total = all_lanes(0)
        for token in tokens[move]:
            if token:
                total = total + load_lanes(network.rows, token, start)
        store_lanes(work, TOKEN_SUM, start, total)
        units = product(network, FEATURES, features, move, start)
        units = units + load_lanes(work, TOKEN_SUM, start) * load_lanes(work, GATES, start)
        units = units + load_lanes(work, SHIFTS, start)
        store_lanes(work, HIDDEN, start, where_positive(units, units))
    for layer in range(HIDDEN, len(work) - 1):
        linear(network, layer, work, layer, work, layer + 1, True)


@inline
def head(network: Packed, work: Array, output: int) -> float:
    total = all_lanes(0)
    bias = network.starts[-1]
    for start in range(0, work.shape[1], LANES):
        weights = load_lanes(network.rows, bias + 1 + output, start)
        total = multiply_add(weights, load_lanes(work, len(work) - 1, start), total)
    number: float = sum_of_lanes(total) + network.rows[bias, output]
    return number


@entry
def score_moves(
    network: Packed, context: Array, owners: Array, features: Array, tokens: Array, work: Array, out: Array
) -> None:
    position = NO_POSITION
    for move in range(len(owners)):
        if owners[move] != NO_POSITION:
            if position == NO_POSITION or (owners[move] != position and context.shape[1]):
                position = owners[move]
                read_context(network, context, position, work)
            read_move(network, features, tokens, move, work)
            for output in range(OUTPUTS):
                out[move, output] = head(network, work, output)


def score(network: Packed, moves: Moves) -> tuple[Array, Array]:
    """The logit and the value of each move."""
    out = np.zeros((len(moves.owners), OUTPUTS), np.float32)
    context = network.part_read(moves.context)
    score_moves(network, context, moves.owners, moves.features, moves.tokens, scratch_for(network), out)
    return out[:, 0], out[:, 1]
