"""A position as its text and its picture show it: rooms with their items, turned and lit."""

from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

from .state import SIDE_NAMES, SIDES
from .tile_sets import Tile, TileSet, points_of

_COLUMN_NAMES = [*ascii_lowercase, *(f"a{letter}" for letter in ascii_lowercase)]


@dataclass(frozen=True)
class ShownRoom:
    sides: tuple[int, ...]
    items: tuple[str, ...]
    reached: bool = False


@dataclass(frozen=True)
class ShownDoor:
    row: int
    column: int
    side: int
    items: tuple[str, ...] | None  # None for an entrance
    reached: bool


@dataclass(frozen=True)
class ShownBoard:
    title: str
    rows: int
    columns: int
    spaces: list[list[ShownRoom] | None]
    doors: list[ShownDoor]


def shown_rooms(tile: Tile, rotation: int = 0, reached: str = "") -> list[ShownRoom]:
    rooms = []
    for room in tile.rooms:
        sides = tuple(sorted((SIDE_NAMES.index(side) + rotation) % SIDES for side in room.sides))
        rooms.append(ShownRoom(sides, room.items, SIDE_NAMES[sides[0]] in reached))
    return rooms


def shown_board(tile_set: TileSet, title: str, placed: list[Any], reached: list[str]) -> ShownBoard:
    board = tile_set.board
    spaces = [
        None if face is None else shown_rooms(tile_set.tiles[face[0]], face[1], lit)
        for face, lit in zip(placed, reached, strict=True)
    ]
    doors = [
        ShownDoor(
            door.row,
            door.column,
            SIDE_NAMES.index(door.side),
            getattr(door, "items", None),
            door.side in reached[door.row * board.columns + door.column],
        )
        for door in (*board.entrance, *board.rim)
    ]
    return ShownBoard(title, board.rows, board.columns, spaces, doors)


def points_words(score: int) -> str:
    return f"{score} {'point' if abs(score) == 1 else 'points'}"


def score_words(board: ShownBoard, view: dict[str, Any], seat: int) -> str:
    """In a series, a seat's score has the earlier games in it, which its board no longer shows."""
    if view["series"] == 1:
        return points_words(view["scores"][seat])
    places: list[ShownRoom | ShownDoor] = [*board.doors, *(room for rooms in board.spaces for room in rooms or ())]
    own = sum(points_of(place.items or ()) for place in places if place.reached)
    return f"{points_words(own)}, {view['scores'][seat]} in all"


def shown_boards(tile_set: TileSet, view: dict[str, Any]) -> list[ShownBoard]:
    boards = []
    for seat, (placed, reached) in enumerate(zip(view["boards"], view["reached"], strict=True)):
        board = shown_board(tile_set, "", placed, reached)
        boards.append(replace(board, title=f"Player {seat}: {score_words(board, view, seat)}"))
    return boards


def empty_board(tile_set: TileSet) -> ShownBoard:
    spaces = tile_set.board.rows * tile_set.board.columns
    return shown_board(tile_set, "Board", [None] * spaces, [""] * spaces)


def headline(view: dict[str, Any]) -> str:
    if view["over"]:
        return "Game over"
    rounds = f"{view['round'] + 1} of {len(view['boards'][0])}"
    if view["series"] == 1:
        return f"Round {rounds}"
    return f"Game {view['games_done'] + 1} of {view['series']}, round {rounds}"


def space_name(space: int, columns: int) -> str:
    """A letter for the column and a number for the row: a1 is the north-west corner."""
    row, column = divmod(space, columns)
    return f"{_COLUMN_NAMES[column]}{row + 1}"
