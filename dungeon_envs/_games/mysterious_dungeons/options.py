"""The rule options of Mysterious Dungeons."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo, field_validator

from ..._core.contract import MAX_PLAYERS
from ..._core.game import Rules
from ..._input.checks import FLAG, choose, is_list, normalised, quoted, whole_from
from ..._input.errors import InputError
from ..._input.files import looks_like_a_path, user_path
from .generating import LONGEST_SIDE, RANGES, SHORTEST_SIDE, USUAL_SIDE, tile_count
from .state import MAX_SERIES
from .tile_sets import SHIPPED_SETS, TileSet, parse_tile_set, read_tile_set, shipped_set

SET_NAMES = (*SHIPPED_SETS, *RANGES)


def names_a_file(value: object) -> bool:
    return isinstance(value, os.PathLike) or (
        isinstance(value, str) and normalised(value) not in map(normalised, SET_NAMES)
    )


def find_tile_set(value: Any) -> str | TileSet:
    """The name of a built-in set, or the contents of a user's."""
    if isinstance(value, TileSet):
        return value
    if isinstance(value, Mapping):
        return parse_tile_set(value)
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"must be a name or the path of a file, not {quoted(value)}")
    if names_a_file(value) and (looks_like_a_path(str(value)) or os.path.exists(user_path(value))):
        return read_tile_set(value)
    return choose(str(value), SET_NAMES, "tile set or file")


def read_board(value: object) -> tuple[int, int]:
    """Rows and columns, from text such as "6x6" or from a pair of numbers."""
    text = "x".join(map(str, value)) if is_list(value) else str(value)
    found = re.fullmatch(r"(\d\d?)\s*(?:x|×|\*|by)\s*(\d\d?)", text.strip().lower())
    if not found or not all(SHORTEST_SIDE <= int(side) <= LONGEST_SIDE for side in found.groups()):
        raise InputError(
            f'must be rows by columns, such as "6x6", each from {SHORTEST_SIDE} to {LONGEST_SIDE}, not {quoted(value)}'
        )
    return int(found[1]), int(found[2])


def _stand_in(rows: int, columns: int) -> TileSet:
    """It gives a generated set its size, until an episode begins."""
    board = {"rows": rows, "columns": columns, "entrance": [{"row": 0, "column": 0, "side": "N"}]}
    tiles = [{"rooms": [{"sides": "NESW"}]}] * tile_count(rows, columns)
    return TileSet.read({"name": "generated", "board": board, "tiles": tiles})


def is_generated(tile_set: object) -> bool:
    return isinstance(tile_set, str) and tile_set in RANGES


class TileRules(Rules):
    """`board` and `difficulty` are None unless a generated set differs from the usual 4 by 4 and "normal"."""

    players: Annotated[int, whole_from(1, MAX_PLAYERS)] = 1
    step_by_step: Annotated[bool, FLAG] = False
    series: Annotated[int, whole_from(1, MAX_SERIES)] = 1
    tile_set: Annotated[str | TileSet, BeforeValidator(find_tile_set)] = "standard"
    board: str | None = None
    difficulty: str | None = None

    @field_validator("board", "difficulty", mode="before")
    @classmethod
    def _for_a_generated_set(cls, value: object, info: ValidationInfo) -> str | None:
        if value is None:
            return None
        if not is_generated(info.data.get("tile_set")):
            raise InputError('is for tile_set="generated" or "generated-test". A fixed set has its own.')
        if info.field_name == "difficulty":
            return "hard" if choose(value, ("normal", "hard"), "difficulty") == "hard" else None
        rows, columns = read_board(value)
        return None if rows == columns == USUAL_SIDE else f"{rows}x{columns}"

    def contents(self) -> TileSet:
        if isinstance(self.tile_set, TileSet):
            return self.tile_set
        if self.tile_set in SHIPPED_SETS:
            return shipped_set(self.tile_set)
        return _stand_in(*read_board(self.board)) if self.board else shipped_set("standard")
