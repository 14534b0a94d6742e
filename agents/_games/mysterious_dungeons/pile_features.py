"""The context, which all placements of one tile share. The meaning of each number is part of the policy format."""

from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.indexing import tile_points
from dungeon_envs._games.mysterious_dungeons.state import (
    EW,
    FIRST_SIDES,
    JOINS,
    NS,
    OPENS,
    PAIRS,
    POINTS,
    ROTATIONS,
    SIDES,
)
from dungeon_envs._jit.bits import count_bits
from dungeon_envs._jit.compiling import Record, inline, kernel

from .board_features import BOARD_FEATURES

DEAD_END, CORNER, STRAIGHT, JUNCTION, CROSSING, SEVERAL_ROOMS = range(6)
KINDS = 6 * 4  # each shape, with or without treasure and figures
ROUNDS_SHOWN = 16
TREASURE_TO_COME, FIGURES_TO_COME, SHARE_TO_COME, GAMES_TO_COME, ROUNDS_TO_COME = range(KINDS, KINDS + 5)
RIVAL = ROUNDS_TO_COME + ROUNDS_SHOWN
# The details. For tiles with several rooms: each shape of room, as empty, with treasure, or with figures.
ROOMS = RIVAL + BOARD_FEATURES
FURTHER_TREASURE = ROOMS + 4 * 3  # for each shape of tile: its treasure beyond the first point
CONTEXT = FURTHER_TREASURE + 6


@inline
def shape_of(face: Array) -> int:
    doors = face[OPENS] + face[OPENS + 1] + face[OPENS + 2] + face[OPENS + 3]
    if count_bits(face[FIRST_SIDES]) > 1:
        return SEVERAL_ROOMS
    if doors == 2:
        return STRAIGHT if face[JOINS + NS] or face[JOINS + EW] else CORNER
    if doors == 4:
        return CROSSING
    return JUNCTION if doors == 3 else DEAD_END


@inline
def count_rooms(face: Array, weight: float, out: Array) -> None:
    """Count the rooms of a tile that has several, by their shape and their items."""
    for side in range(SIDES):
        if face[FIRST_SIDES] >> side & 1:
            shape = DEAD_END
            points = face[POINTS + side]
            for pair, (first, _) in enumerate(PAIRS):
                if first == side and face[JOINS + pair]:
                    if shape != DEAD_END:  # a third doorway
                        shape = JUNCTION
                    else:
                        shape = STRAIGHT if pair in (NS, EW) else CORNER
            out[ROOMS + shape * 3 + (points > 0) + 2 * (points < 0)] += weight


@kernel
def describe_pile(params: Record, state: Record, out: Array) -> None:
    rounds = params.rows * params.columns - 1 - state.round
    unseen = max(params.tiles - 1 - state.round, 1)
    for tile in range(params.tiles):
        if state.unseen[tile]:
            gains = tile_points(params, tile, 1)
            losses = tile_points(params, tile, -1)
            face = params.faces[tile * ROTATIONS]
            shape = shape_of(face)
            out[shape * 4 + (gains > 0) + 2 * (losses < 0)] += 4 / unseen
            out[TREASURE_TO_COME] += gains * rounds / unseen / 4
            out[FIGURES_TO_COME] -= losses * rounds / unseen / 4
            out[FURTHER_TREASURE + shape] += max(gains - 1, 0) * 4 / unseen
            if shape == SEVERAL_ROOMS:
                count_rooms(face, 4 / unseen, out)
    out[SHARE_TO_COME] = rounds / unseen
    out[GAMES_TO_COME] = min(params.series - 1 - state.games_done, 4) / 4
    out[ROUNDS_TO_COME + max(min(rounds, ROUNDS_SHOWN - 1), 0)] = 1
