"""The same network on the CPU, for rows that differ little from the row before them: it works out only what changes.

The network is a graph of *cells*. A cell is one space of a board in one layer, or a whole layer that is not
convolutional. A cell's outputs times its weights are its *products*, which have a part for each place in the next
layer's window. A *link* adds one such part to the sums of a later cell.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.bits import lowest_bit, without_lowest
from dungeon_envs._jit.compiling import entry, inline
from dungeon_envs._jit.lanes import (
    LANES,
    all_lanes,
    load_lanes,
    multiply_add,
    nonzero_lanes,
    store_lanes,
    where_positive,
)

from ..._players.move_network.packing import aligned_zeros
from .network import ValueNetwork

_CHANGES, _PRODUCTS = range(2)  # rows of scratch space


class Graph(NamedTuple):
    """The first cells are the input's, and the last is the value."""

    widths: Array  # for each cell
    biases: Array  # padded with minus infinity, so that whatever is added to the padding gives no output
    first_rows: Array  # for each cell, where its weights begin
    product_widths: Array
    first_links: Array  # for each cell, and one more for the end
    targets: Array  # for each link, the cell that it leads to
    offsets: Array  # and where its part of the products begins
    weights: Array  # a row for each output


def _padded(blocks: list[Array], filler: float) -> Array:
    blocks = [np.atleast_2d(block) for block in blocks]
    width = max(block.shape[1] for block in blocks)
    stacked = aligned_zeros(sum(map(len, blocks)), width + -width % LANES)
    stacked[:] = filler
    for block, end in zip(blocks, itertools.accumulate(map(len, blocks)), strict=True):
        stacked[end - len(block) : end, : block.shape[1]] = block
    return stacked


def graph_of(network: ValueNetwork, shape: tuple[int, ...]) -> Graph:
    """`shape` is that of a row of input."""
    board = shape[1:] if network.convolutions else (1, 1)
    cells = np.arange(math.prod(board)).reshape(board)
    biases = [np.zeros(math.prod(shape) // cells.size)] * cells.size
    first_rows = []
    product_widths = []
    links: list[tuple[int, int, int]] = []
    blocks: list[Array] = []
    for layer in (*network.convolutions, *network.layers):
        weight = layer.weight.detach().cpu().numpy()
        bias = layer.bias.detach().cpu().numpy()
        if weight.ndim == 4:
            window = weight.shape[2:]
            around = np.pad(cells, layer.padding[0], constant_values=-1)
        else:  # a mean over the board, if there is one, and then the layer
            window = cells.shape
            around = cells
            weight = weight[..., None, None] / cells.size
        first_rows += [sum(map(len, blocks))] * cells.size
        blocks.append(weight.transpose(1, 2, 3, 0).reshape(weight.shape[1], -1))
        product_widths += [blocks[-1].shape[1]] * cells.size

        sources = np.lib.stride_tricks.sliding_window_view(around, window)
        cells = len(biases) + np.arange(math.prod(sources.shape[:2])).reshape(sources.shape[:2])
        biases += [bias] * cells.size
        offsets = np.arange(0, product_widths[-1], len(bias)).reshape(weight.shape[2:])
        columns = np.broadcast_arrays(sources, cells[..., None, None], offsets)
        links += [link for link in zip(*(column.ravel().tolist() for column in columns), strict=True) if link[0] >= 0]

    origins, targets, offsets = np.array(sorted(links)).T.copy()
    return Graph(
        widths=np.array([len(bias) for bias in biases]),
        biases=_padded(biases, -np.inf),
        first_rows=np.array(first_rows),
        product_widths=np.array(product_widths),
        first_links=np.searchsorted(origins, np.arange(len(biases))),
        targets=targets,
        offsets=offsets,
        weights=_padded(blocks, 0),
    )


@inline
def pass_on(graph: Graph, cell: int, start: int, work: Array, sums: Array, is_stale: Array) -> None:
    """Add the changes of a cell's outputs from `start` on to the sums of the cells that it is linked to."""
    changed = nonzero_lanes(load_lanes(work, _CHANGES, 0))
    first_row = graph.first_rows[cell] + start
    if not changed:
        return
    for column in range(0, graph.product_widths[cell], LANES):
        total = all_lanes(0.0)
        units = changed
        while units:
            unit = lowest_bit(units)
            units = without_lowest(units)
            weights = load_lanes(graph.weights, first_row + unit, column)
            total = multiply_add(weights, all_lanes(work[_CHANGES, np.uint64(unit)]), total)
        store_lanes(work, _PRODUCTS, column, total)
    for link in range(graph.first_links[cell], graph.first_links[cell + 1]):
        target = graph.targets[link]
        is_stale[target] = True
        for column in range(0, graph.widths[target], LANES):
            part = load_lanes(work, _PRODUCTS, graph.offsets[link] + column)
            store_lanes(sums, target, column, load_lanes(sums, target, column) + part)


@inline
def read_input(rows: Array, row: int, all_of_it: bool, cells: int, sums: Array, is_stale: Array) -> None:
    """A row has one channel after another, each with a number for every cell."""
    size = rows.shape[1]
    if all_of_it:
        for cell in range(cells):
            is_stale[cell] = True
            for channel in range(size // cells):
                sums[cell, channel] = rows[row, channel * cells + cell]
        return
    for next_start in range(0, size, LANES):
        start = min(next_start, size - LANES)
        changed = nonzero_lanes(load_lanes(rows, row, start) - load_lanes(rows, row - 1, start))
        while changed:
            index = np.uint32(start + lowest_bit(changed))
            changed = without_lowest(changed)
            its_channel = index // np.uint32(cells)
            its_cell = index % np.uint32(cells)
            sums[its_cell, its_channel] = rows[row, index]
            is_stale[its_cell] = True


@entry
def _values(
    graph: Graph, rows: Array, groups: Array, sums: Array, outputs: Array, work: Array, is_stale: Array, out: Array
) -> None:
    """Each group starts afresh, so no other group can change its rounding."""
    size = rows.shape[1]
    last = len(graph.widths) - 1
    input_cells = size // graph.widths[0]
    for row in range(len(rows)):
        is_first = row == 0 or groups[row] != groups[row - 1]
        for cell in range(len(sums) if is_first else 0):
            is_stale[cell] = True
            for start in range(0, graph.widths[cell], LANES):
                store_lanes(outputs, cell, start, all_lanes(0.0))
                if cell >= input_cells:
                    store_lanes(sums, cell, start, load_lanes(graph.biases, cell, start))
        read_input(rows, row, is_first or size < LANES, input_cells, sums, is_stale)
        for cell in range(last):
            for start in range(0, graph.widths[cell] if is_stale[cell] else 0, LANES):
                new = load_lanes(sums, cell, start)
                new = new if cell < input_cells else where_positive(new, new)
                store_lanes(work, _CHANGES, 0, new - load_lanes(outputs, cell, start))
                store_lanes(outputs, cell, start, new)
                pass_on(graph, cell, start, work, sums, is_stale)
            is_stale[cell] = False
        out[row] = sums[last, 0]


def values_of(graph: Graph, rows: Array, groups: Array) -> Array:
    """The network's value of each row. Rows that are much alike should be neighbours, with one number in `groups`."""
    inputs = np.ascontiguousarray(rows, np.float32).reshape(len(rows), -1)
    sums = aligned_zeros(*graph.biases.shape)
    outputs = aligned_zeros(*graph.biases.shape)
    work = aligned_zeros(2, graph.weights.shape[1] + LANES)
    out = np.empty(len(rows), np.float32)
    _values(graph, inputs, groups, sums, outputs, work, np.empty(len(graph.widths), bool), out)
    return out
