"""The gradient of `forward`, by the chain rule. A test compares it with torch's own.

`slopes` has the rows of `work`, and holds the loss's slope by each of those numbers. An input that is 0 is skipped: it
adds nothing to its weights' gradient, and as the output of a relu it passes no slope further back.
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
    network: Packed, layer: int, inputs: Array, row: int, slopes: Array, out: int, back: int, gradient: Array
) -> None:
    """From the slopes of a layer's outputs, in row `out`, add to its gradient and to its inputs' slopes, in `back`."""
    weights = network.starts[layer] + 1
    for start in range(0, slopes.shape[1], LANES):
        slope = load_lanes(slopes, out, start)
        add_to(gradient, network.starts[layer], start, slope)
        for first in range(0, inputs.shape[1], LANES):
            in_use = inputs_in_use(inputs, row, first)
            while in_use:
                unit = first + lowest_bit(in_use)
                number, so_far = inputs[np.uint64(row), np.uint64(unit)], load_lanes(gradient, weights + unit, start)
                store_lanes(gradient, weights + unit, start, multiply_add(slope, all_lanes(number), so_far))
                if back != _NOWHERE:
                    passed = sum_of_lanes(slope * load_lanes(network.rows, weights + unit, start))
                    slopes[np.uint64(back), np.uint64(unit)] += passed
                in_use = without_lowest(in_use)


@inline
def back_through_head(network: Packed, output: int, slope: float, work: Array, slopes: Array, gradient: Array) -> None:
    bias, last = network.starts[-1], len(work) - 1
    gradient[bias, output] += slope
    for start in range(0, work.shape[1], LANES):
        units, weights = load_lanes(work, last, start), load_lanes(network.rows, bias + 1 + output, start)
        add_to(gradient, bias + 1 + output, start, units * all_lanes(slope))
        add_to(slopes, last, start, where_positive(units, weights * all_lanes(slope)))


@kernel
def back_through_move(
    network: Packed, features: Array, tokens: Array, move: int, work: Array, slopes: Array, gradient: Array
) -> None:
    for layer in range(len(work) - 2, HIDDEN - 1, -1):
        back_through(network, layer, work, layer, slopes, layer + 1, layer, gradient)
    back_through(network, FEATURES, features, move, slopes, HIDDEN, _NOWHERE, gradient)
    for start in range(0, work.shape[1], LANES):
        slope = load_lanes(slopes, HIDDEN, start)
        add_to(slopes, SHIFTS, start, slope)
        add_to(slopes, GATES, start, slope * load_lanes(work, TOKEN_SUM, start))
        gated = slope * load_lanes(work, GATES, start)
        for token in tokens[move]:
            if token:
                add_to(gradient, token, start, gated)


@entry
def add_gradient(
    network: Packed,
    context: Array,
    owners: Array,
    features: Array,
    tokens: Array,
    output_slopes: Array,
    work: Array,
    slopes: Array,
    gradient: Array,
) -> None:
    """Each move is worked forwards again, which is quicker than fetching its units from the memory would be."""
    move = 0
    for position in range(len(context)):
        if position == 0 or context.shape[1]:
            read_context(network, context, position, work)
        clear(slopes, 0, HIDDEN)
        while move < len(owners) and owners[move] <= position:
            if owners[move] != NO_POSITION:
                read_move(network, features, tokens, move, work)
                clear(slopes, HIDDEN, len(slopes))
                for output in range(OUTPUTS):
                    back_through_head(network, output, output_slopes[move, output], work, slopes, gradient)
                back_through_move(network, features, tokens, move, work, slopes, gradient)
            move += 1
        if context.shape[1]:
            back_through(network, GATE, work, CONTEXT_UNITS, slopes, GATES, CONTEXT_UNITS, gradient)
            back_through(network, SHIFT, work, CONTEXT_UNITS, slopes, SHIFTS, CONTEXT_UNITS, gradient)
            back_through(network, CONTEXT, context, position, slopes, CONTEXT_UNITS, _NOWHERE, gradient)
