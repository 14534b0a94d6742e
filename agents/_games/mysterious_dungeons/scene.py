"""Mysterious Dungeons on the browser's page."""

from collections.abc import Sequence

from dungeon_envs import Position
from dungeon_envs._games.mysterious_dungeons.drawing import draw_board, draw_tile, space_box
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.scene import (
    ShownBoard,
    ShownRoom,
    headline,
    points_words,
    shown_boards,
    shown_rooms,
    space_name,
)
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS, SIDE_NAMES

from ..._contracts.scenes import Picture, Piece, Scene, Spot, image_address

_PROMPT = (
    "Turn the tile, and place it on a marked space. Lit corridors are reached: treasure there is +1, a dark figure −2."
)


def _rooms_words(rooms: Sequence[ShownRoom]) -> str:
    return "; ".join(" ".join(["".join(SIDE_NAMES[side] for side in room.sides), *room.items]) for room in rooms)


def _board_words(board: ShownBoard) -> str:
    def name(space: int) -> str:
        return space_name(space, board.columns)

    doors = [
        f"{name(door.row * board.columns + door.column)} {SIDE_NAMES[door.side]}: "
        + " ".join(door.items or ["entrance"])
        for door in board.doors
    ]
    return ". ".join(
        [*doors, *(f"{name(space)}: {_rooms_words(rooms)}" for space, rooms in enumerate(board.spaces) if rooms)]
    )


def scene(position: Position, rules: TileRules, names: Sequence[str], seat: int) -> Scene:
    """The board of `seat` comes first. The view has no placement of a round that has not ended."""
    view, tile_set, pictures = position.view(), rules.contents(), []
    boards, legal = shown_boards(tile_set, view), position.legal_actions()
    for other in (*range(seat, len(boards)), *range(seat)):
        board, image = boards[other], draw_board(boards[other])
        spots = [
            Spot(space_name(space, board.columns), space_box(board, space, image), [*range(first, first + ROTATIONS)])
            for space, first in ((action // ROTATIONS, action) for action in legal[::ROTATIONS])
            if other == position.to_move
        ]
        title = f"{names[other]}: {points_words(view['scores'][other])}"
        pictures.append(Picture(title, image_address(image), _board_words(board), spots))
    if view["tile"] is None:
        return Scene(headline(view), pictures=pictures)
    turned = [shown_rooms(tile_set.tiles[view["tile"]], rotation) for rotation in range(ROTATIONS)]
    piece = Piece("Tile to place", [image_address(draw_tile(rooms)) for rooms in turned], [*map(_rooms_words, turned)])
    return Scene(headline(view), _PROMPT, pictures, piece)
