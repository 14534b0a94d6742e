"""Mysterious Dungeons on the browser's page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import planning, records_of
from dungeon_envs._games.mysterious_dungeons.drawing import draw_board, draw_tile, space_box
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.scene import headline, score_words, shown_boards, shown_rooms, space_name
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS

from ..._contracts.scenes import Picture, Piece, Scene, Spot, image_address
from .wording import board_words, rooms_words

_PROMPT = (
    "Turn the tile, and place it on a marked space. Corridors that lead from a door with an arrow are lit: treasure "
    "there is +1, and a dark figure −2."
)


def _pictures(
    view: dict[str, Any], rules: TileRules, names: Sequence[str], seat: int, legal: Sequence[int]
) -> list[Picture]:
    """The board of `seat` comes first, with the `legal` placements."""
    boards, pictures = shown_boards(rules.contents(), view), []
    for other in (*range(seat, len(boards)), *range(seat)):
        board, image = boards[other], draw_board(boards[other])
        spots = [
            Spot(space_name(space, board.columns), space_box(board, space, image), [*range(first, first + ROTATIONS)])
            for space, first in ((action // ROTATIONS, action) for action in legal[::ROTATIONS])
            if other == seat
        ]
        title = f"{names[other]}: {score_words(board, view, other)}"
        pictures.append(Picture(title, image_address(image), ". ".join(board_words(board)), spots))
    return pictures


def scene(position: Position, rules: TileRules, names: Sequence[str], seat: int) -> Scene:
    """The view has no placement of a round that has not ended."""
    view = position.view()
    pictures = _pictures(view, rules, names, seat, position.legal_actions() if seat == position.to_move else [])
    if view["tile"] is None:
        return Scene(headline(view), pictures=pictures)
    turned = [shown_rooms(rules.contents().tiles[view["tile"]], rotation) for rotation in range(ROTATIONS)]
    piece = Piece("Tile to place", [image_address(draw_tile(rooms)) for rooms in turned], [*map(rooms_words, turned)])
    return Scene(headline(view), _PROMPT, pictures, piece)


def finished_game(before: Position, action: int, rules: TileRules, names: Sequence[str], seat: int) -> Scene | None:
    """Where this placement ends a game of a series, and so clears the boards: those boards, as if it were the last."""
    all_params, states = records_of(before)
    number = int(states["games_done"][0]) + 1
    all_params["series"] = number
    planning.move_all(all_params, states, np.array([action]))
    view = GAME.view(all_params[0], states[0]) | {"series": rules.series}
    if not view["over"] or number == rules.series:
        return None
    return Scene(f"Game {number} of {rules.series} is over", pictures=_pictures(view, rules, names, seat, []))
