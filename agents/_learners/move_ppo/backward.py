"""The gradient of `forward`, by the chain rule. A test compares it with torch's own.

`gradients` has the rows of `work`, and holds the loss's gradient by each of those numbers. An input that is 0 is
skipped: it adds nothing to `weight_gradients`, and as the output of a relu it passes nothing further back.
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
    store_lanes,
    sum_of_lanes,
    where_positive,
)

from ..._players.move_network.forward import (
    CONTEXT_UNITS,
    GATES,
    NO_POSITION,
    SHIFTS,
    TOKEN_SUM,
    inputs_in_use,
    read_context,
    read_move,
)
from ..._players.move_network.packing import CONTEXT, FEATURES, GATE, HIDDEN, OUTPUTS, SHIFT, Packed

_NOWHERE = -1


@inline
def add_to(matrix: Array, row: int, start: int, lanes: Any) -> None:
    store_lanes(matrix, row, start, load_lanes(matrix, row, start) + lanes)


@inline
def clear(matrix: Array, first: int, last: int) -> None:
    for row in range(first, last):
        for start in range(0, matrix.shape[1], LANES):
            store_lanes(matrix, row, start, all_lanes(0))


@kernel
def back_through(
    network: Packed, layer: int, inputs: Array, row: int, gradients: Array, out: int, back: int, weight_gradients: Array
) -> None:
    """From the gradients of a layer's outputs, in row `out`, add to those of its weights and its inputs, in `back`."""
    weights = network.starts[layer] + 1
    for start in range(0, gradients.shape[1], LANES):
        gradient = load_lanes(gradients, out, start)
        add_to(weight_gradients, network.starts[layer], start, gradient)
        for first in range(0, inputs.shape[1], LANES):
            in_use = inputs_in_use(inputs, row, first)
            while in_use:
                unit = first + lowest_bit(in_use)
                number = inputs[np.uint64(row), np.uint64(unit)]
                so_far = load_lanes(weight_gradients, weights + unit, start)
                store_lanes(weight_gradients, weights + unit, start, multiply_add(gradient, all_lanes(number), so_far))
                if back != _NOWHERE:
                    passed = sum_of_lanes(gradient * load_lanes(network.rows, weights + unit, start))
                    gradients[np.uint64(back), np.uint64(unit)] += passed
                in_use = without_lowest(in_use)


@inline
def back_through_head(
    network: Packed, output: int, gradient: float, work: Array, gradients: Array, weight_gradients: Array
) -> None:
    bias = network.starts[-1]
    last = len(work) - 1
    weight_gradients[bias, output] += gradient
    for start in range(0, work.shape[1], LANES):
        units = load_lanes(work, last, start)
        weights = load_lanes(network.rows, bias + 1 + output, start)
        add_to(weight_gradients, bias + 1 + output, start, units * all_lanes(gradient))
        add_to(gradients, last, start, where_positive(units, weights * all_lanes(gradient)))


@kernel
def back_through_move(
    network: Packed, features: Array, tokens: Array, move: int, work: Array, gradients: Array, weight_gradients: Array
) -> None:
    for layer in range(len(work) - 2, HIDDEN - 1, -1):
        back_through(network, layer, work, layer, gradients, layer + 1, layer, weight_gradients)
    back_through(network, FEATURES, features, move, gradients, HIDDEN, _NOWHERE, weight_gradients)
    for start in range(0, work.shape[1], LANES):
        gradient = load_lanes(gradients, HIDDEN, start)
        add_to(gradients, SHIFTS, start, gradient)
        add_to(gradients, GATES, start, gradient * load_lanes(work, TOKEN_SUM, start))
        gated = gradient * load_lanes(work, GATES, start)
        for token in tokens[move]:
            if token:
                add_to(weight_gradients, token, start, gated)


@entry
def add_gradient(
    network: Packed,
    context: Array,
    owners: Array,
    features: Array,
    tokens: Array,
    output_gradients: Array,
    work: Array,
    gradients: Array,
    weight_gradients: Array,
) -> None:
    """Each move is worked forwards again, which is quicker than fetching its units from the memory would be."""
    move = 0
    for position in range(len(context)):
        if position == 0 or context.shape[1]:
            read_context(network, context, position, work)
        clear(gradients, 0, HIDDEN)
        while move < len(owners) and owners[move] <= position:
            if owners[move] != NO_POSITION:
                read_move(network, features, tokens, move, work)
                clear(gradients, HIDDEN, len(gradients))
                for output in range(OUTPUTS):
                    back_through_head(
                        network, output, output_gradients[move, output], work, gradients, weight_gradients
                    )
                back_through_move(network, features, tokens, move, work, gradients, weight_gradients)
            move += 1
        if context.shape[1]:
            back_through(network, GATE, work, CONTEXT_UNITS, gradients, GATES, CONTEXT_UNITS, weight_gradients)
            back_through(network, SHIFT, work, CONTEXT_UNITS, gradients, SHIFTS, CONTEXT_UNITS, weight_gradients)
            back_through(network, CONTEXT, context, position, gradients, CONTEXT_UNITS, _NOWHERE, weight_gradients)
