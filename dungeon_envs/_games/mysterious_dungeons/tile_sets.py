"""Tile sets as users write them: reading, checking and writing the TOML format."""

import functools
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from ..._input.checks import Checked, choose, is_list, list_of, normalised, quoted, whole_from
from ..._input.errors import InputError
from ..._input.files import PathLike, check_version, read_toml
from .state import (
    FIGURE_POINTS,
    MAX_DOORS,
    MAX_ITEMS,
    MAX_LENGTH,
    MAX_SPACES,
    MAX_TILES,
    SIDE_NAMES,
    SIDES,
    TREASURE_POINTS,
)

FORMAT_VERSION = 1
SHIPPED_SETS = ("standard", "small")
TREASURES = ("goblet", "gem", "diamond", "coins", "ring", "crown")
FIGURES = ("imp", "bat", "spider", "goblin", "ghost", "skeleton")
_SIDE_WORDS = {"north": "N", "east": "E", "south": "S", "west": "W"}


def _item(name: object) -> str:
    if isinstance(name, str) and normalised(name) == "pile_of_coins":
        return "coins"
    return choose(name, TREASURES + FIGURES, "item")


def _sides(written: object) -> str:
    """Read a room's sides. "sn", "N, S", "north south" and ["N", "S"] all give NS."""
    parts: list[Any] = list(written) if is_list(written) else [written]
    if not all(isinstance(part, str) for part in parts):
        raise InputError(f'must be letters such as "NE", not {quoted(written)}')
    letters = ""
    for word in re.findall(r"[^\s,;/+-]+", " ".join(parts)):
        if set(word.upper()) <= set(SIDE_NAMES):
            letters += word.upper()
        else:
            letters += _SIDE_WORDS[choose(word, _SIDE_WORDS, "side")]
    if not letters:
        raise InputError("names no side. Use one or more of N, E, S and W.")
    for side in SIDE_NAMES:
        if letters.count(side) > 1:
            raise InputError(f"names the side {side} twice")
    return "".join(side for side in SIDE_NAMES if side in letters)


def _side(written: object) -> str:
    side = _sides(written)
    if len(side) > 1:
        raise InputError(f"a door has one side, not {quoted(written)}")
    return side


def _name(written: object) -> str:
    if not isinstance(written, str) or re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", written.strip()):
        raise InputError(f"must be one line of text, not {quoted(written)}")
    return written.strip()


Items = Annotated[tuple[Annotated[str, BeforeValidator(_item)], ...], list_of("items", MAX_ITEMS)]


def treasure_in(items: tuple[str, ...]) -> int:
    return sum(item in TREASURES for item in items)


def points_of(items: tuple[str, ...]) -> int:
    return sum(TREASURE_POINTS if item in TREASURES else FIGURE_POINTS for item in items)


class Room(Checked):
    sides: Annotated[str, BeforeValidator(_sides)]
    items: Items = ()


class Tile(Checked):
    rooms: Annotated[tuple[Room, ...], list_of("rooms", SIDES)]

    @model_validator(mode="after")
    def _sides_are_distinct(self) -> Self:
        for side in SIDE_NAMES:
            claims = [number for number, room in enumerate(self.rooms) if side in room.sides]
            if len(claims) > 1:
                raise InputError(f"rooms {claims[0]} and {claims[1]} both open onto side {side}. Give it to one.")
        return self


class Door(Checked):
    row: Annotated[int, whole_from(0, MAX_LENGTH - 1)]
    column: Annotated[int, whole_from(0, MAX_LENGTH - 1)]
    side: Annotated[str, BeforeValidator(_side)]


class RimDoor(Door):
    items: Items = ()


class Board(Checked):
    rows: Annotated[int, whole_from(1, MAX_LENGTH)]
    columns: Annotated[int, whole_from(1, MAX_LENGTH)]
    entrance: Annotated[tuple[Door, ...], list_of("doors", MAX_DOORS)] = ()
    rim: Annotated[tuple[RimDoor, ...], list_of("doors", MAX_DOORS)] = ()

    @model_validator(mode="after")
    def _doors_fit(self) -> Self:
        if self.rows * self.columns > MAX_SPACES:
            raise InputError(f"has {self.rows * self.columns} spaces, and the limit is {MAX_SPACES}")
        if not self.entrance:
            raise InputError('has no entrance. Add one, such as entrance = [{ row = 0, column = 0, side = "N" }].')
        taken: dict[tuple[int, int, str], str] = {}
        for kind, doors in (("entrance", self.entrance), ("rim", self.rim)):
            for number, door in enumerate(doors):
                name = f"{kind} door {number} (row {door.row}, column {door.column}, side {door.side})"
                spaces_to_the_wall = {
                    "N": door.row,
                    "E": self.columns - 1 - door.column,
                    "S": self.rows - 1 - door.row,
                    "W": door.column,
                }
                if door.row >= self.rows or door.column >= self.columns or spaces_to_the_wall[door.side]:
                    raise InputError(
                        f"{name} is not in the outer wall of a {self.rows} by {self.columns} board. "
                        "Rows and columns count from 0, at the north-west corner."
                    )
                other = taken.setdefault((door.row, door.column, door.side), f"{kind} door {number}")
                if other != f"{kind} door {number}":
                    raise InputError(f"{name} is in the same place as {other}")
        return self


class TileSet(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = FORMAT_VERSION
    name: Annotated[str, BeforeValidator(_name)] = "custom"
    board: Board
    tiles: Annotated[tuple[Tile, ...], list_of("tiles", MAX_TILES)] = ()

    @model_validator(mode="after")
    def _tiles_fill_the_board(self) -> Self:
        spaces = self.board.rows * self.board.columns
        if len(self.tiles) < spaces:
            raise InputError(f"has {len(self.tiles)} tiles, fewer than the board's {spaces} spaces. Add tiles.")
        return self

    def as_toml(self) -> str:
        """For people to edit: a door or a tile's rooms on each line. `tomli_w` picks its own layout, by line length."""

        def table(entry: Checked) -> str:
            fields = entry.model_dump(mode="json", exclude_defaults=True)
            return "{ " + ", ".join(f"{key} = {json.dumps(value)}" for key, value in fields.items()) + " }"

        name = json.dumps(self.name, ensure_ascii=False)
        lines = [f"format_version = {FORMAT_VERSION}", f"name = {name}", "", "[board]"]
        lines += [f"rows = {self.board.rows}", f"columns = {self.board.columns}"]
        for key, doors in (("entrance", self.board.entrance), ("rim", self.board.rim)):
            lines += [f"{key} = [", *(f"  {table(door)}," for door in doors), "]"]
        for tile in self.tiles:
            lines += ["", "[[tiles]]", f"rooms = [{', '.join(map(table, tile.rooms))}]"]
        return "\n".join(lines) + "\n"


def parse_tile_set(data: Mapping[str, Any], source: object = "") -> TileSet:
    check_version(data, FORMAT_VERSION, source or "the tile set")
    return TileSet.read(data, source)


def read_tile_set(path: PathLike) -> TileSet:
    return parse_tile_set(read_toml(path), path)


@functools.cache
def shipped_set(name: str) -> TileSet:
    return read_tile_set(Path(__file__).with_name(f"{name}.toml"))


def standard_set() -> TileSet:
    return shipped_set("standard")
