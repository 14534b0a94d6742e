"""The rule options of Mysterious Dungeons."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator

from ..._core.contract import MAX_PLAYERS
from ..._core.game import Rules
from ..._input.checks import FLAG, choose, plain, shown, whole_from
from ..._input.files import looks_like_a_path, user_path
from .generating import RANGES
from .state import MAX_SERIES
from .tile_sets import SHIPPED_SETS, TileSet, parse_tile_set, read_tile_set, shipped_set

SET_NAMES = (*SHIPPED_SETS, *RANGES)


def names_a_file(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and plain(value) not in map(plain, SET_NAMES))


def find_tile_set(value: Any) -> str | TileSet:
    """The name of a built-in set, or the contents of a user's."""
    if isinstance(value, TileSet):
        return value
    if isinstance(value, dict):
        return parse_tile_set(value)
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"must be a name or the path of a file, not {shown(value)}")
    if names_a_file(value) and (looks_like_a_path(str(value)) or os.path.exists(user_path(value))):
        return read_tile_set(value)
    return choose(str(value), SET_NAMES, "tile set or file")


def contents_of(tile_set: str | TileSet) -> TileSet:
    """A generated set has the standard set's size, which stands in for it until an episode begins."""
    if isinstance(tile_set, TileSet):
        return tile_set
    return shipped_set(tile_set if tile_set in SHIPPED_SETS else "standard")


class TileRules(Rules):
    players: Annotated[int, whole_from(1, MAX_PLAYERS)] = 1
    step_by_step: Annotated[bool, FLAG] = False
    series: Annotated[int, whole_from(1, MAX_SERIES)] = 1
    tile_set: Annotated[str | TileSet, BeforeValidator(find_tile_set)] = "standard"
