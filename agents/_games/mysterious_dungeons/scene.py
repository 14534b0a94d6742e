"""Mysterious Dungeons on the browser's page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL.Image import Image

from dungeon_envs import Position
from dungeon_envs._api import planning, records_of
from dungeon_envs._games.mysterious_dungeons.drawing import draw_board, draw_tile, space_box
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.scene import (
    ShownBoard,
    headline,
    score_words,
    shown_boards,
    shown_rooms,
    space_name,
)
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS

from ..._contracts.scenes import Picture, Piece, Scene, Spot, image_address
from .wording import board_words, rooms_words

_PROMPT = (
    "Turn the tile, and place it on a marked space. Corridors that lead from a door with an arrow are lit: treasure "
    "there is +1, and a dark figure −2."
)


def _spots(board: ShownBoard, image: Image, legal: Sequence[int]) -> list[Spot]:
    spots = []
    for space in sorted({action // ROTATIONS for action in legal}):
        actions = [space * ROTATIONS + rotation for rotation in range(ROTATIONS)]
        spots.append(Spot(space_name(space, board.columns), space_box(board, space, image), actions))
    return spots


def _pictures(
    view: dict[str, Any], rules: TileRules, names: Sequence[str], seat: int, legal: Sequence[int]
) -> list[Picture]:
    """Draw every board. That of `seat` comes first, with the `legal` placements."""
    boards = shown_boards(rules.contents(), view)
    pictures = []
    for owner in (*range(seat, len(boards)), *range(seat)):
        board = boards[owner]
        image = draw_board(board)
        spots = _spots(board, image, legal) if owner == seat else []
        title = f"{names[owner]}: {score_words(board, view, owner)}"
        pictures.append(Picture(title, image_address(image), ". ".join(board_words(board)), spots))
    return pictures


def scene(position: Position, rules: TileRules, names: Sequence[str], seat: int) -> Scene:
    """The view has no placement of a round that has not ended."""
    view = position.view()
    pictures = _pictures(view, rules, names, seat, position.legal_actions() if seat == position.to_move else [])
    if view["tile"] is None:
        return Scene(headline(view), pictures=pictures)
    turned = [shown_rooms(rules.contents().tiles[view["tile"]], rotation) for rotation in range(ROTATIONS)]
    images = [image_address(draw_tile(rooms)) for rooms in turned]
    piece = Piece("Tile to place", images, [rooms_words(rooms) for rooms in turned])
    return Scene(headline(view), _PROMPT, pictures, piece)


def finished_game(before: Position, action: int, rules: TileRules, names: Sequence[str], seat: int) -> Scene | None:
    """Show the finished boards, if this placement ends a game of a series and so clears them."""
    all_params, states = records_of(before)
    number = int(states["games_done"][0]) + 1
    all_params["series"] = number  # as if this game were the last, which keeps its boards
    planning.move_all(all_params, states, np.array([action]))
    view = GAME.view(all_params[0], states[0]) | {"series": rules.series}
    if not view["over"] or number == rules.series:
        return None
    return Scene(f"Game {number} of {rules.series} is over", pictures=_pictures(view, rules, names, seat, []))
