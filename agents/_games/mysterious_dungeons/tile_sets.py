"""Tile sets of Mysterious Dungeons: `dungeon tiles generate | check | show`."""

from typing import Any

from dungeon_envs._api import InputError, PathLike, png, user_path, whole, write_new, write_to
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.generating import SET_NUMBER_BITS
from dungeon_envs._games.mysterious_dungeons.options import TileRules, find_tile_set, is_generated
from dungeon_envs._games.mysterious_dungeons.packing import generate_into, pack_set, unpack_set
from dungeon_envs._games.mysterious_dungeons.tile_sets import TileSet
from dungeon_envs._games.mysterious_dungeons.words import set_text

from ..._common.reports import Report
from ..._common.spelling import as_command

__all__ = ["check", "generate", "show"]


def _one_set(tile_set: Any) -> TileSet:
    found = find_tile_set(tile_set)
    if is_generated(found):
        raise InputError(f'"{found}" is a new set for each episode. Write one out with {as_command("tiles.generate")}.')
    return TileRules(tile_set=found).contents()


def generate(
    out: PathLike | None = None, *, seed: int = 0, test: bool = False, board: str = "4x4", difficulty: str = "normal"
) -> str:
    """Generate one tile set, as the text of a TOML file.

    Args:
        out: A new file to write the text to.
        seed: The set's number within its range. The same seed gives the same set.
        test: Whether to take it from the range of "generated-test", which training never sees.
        board: Rows by columns, each from 2 to 8.
        difficulty: "normal", or "hard" for about as many dark figures as treasures.

    Returns:
        The text.

    Raises:
        ValueError: An argument does not fit, or `out` exists already.
    """
    options = {"tile_set": "generated-test" if test else "generated", "board": board, "difficulty": difficulty}
    all_params = GAME.pack(GAME.read_rules(options))
    generate_into(all_params, all_params["set_numbers_from"][0] + whole(seed, 0, 2**SET_NUMBER_BITS - 1, "seed"))
    text = unpack_set(all_params[0]).as_toml()
    if out is not None:
        write_new(user_path(out), text)
    return text


def check(tile_set: PathLike) -> Report:
    """Check that a tile set is valid.

    Args:
        tile_set: The path of a tile set file, "standard" or "small".

    Returns:
        A result with the set's `name`, `rows`, `columns`, number of `tiles`, and `ceiling`. That is the mean number of
        treasures in a deal, with the rim's.

    Raises:
        ValueError: The set is not valid. The message names the fault and its place.
    """
    found = _one_set(tile_set)
    (params,) = pack_set(found)
    board = found.board
    count = len(found.tiles)
    ceiling = params["rim_treasure"] + params["tile_treasure"].sum() * board.rows * board.columns / count
    return Report(name=found.name, rows=board.rows, columns=board.columns, tiles=count, ceiling=float(ceiling))


def show(tile_set: PathLike = "standard", out: PathLike | None = None) -> str:
    """Give a tile set's board and tiles as text.

    Args:
        tile_set: The path of a tile set file, "standard" or "small".
        out: A PNG file to draw the set into as well.

    Raises:
        ValueError: The set is not valid, or `out` is not the name of a PNG file.
    """
    found = _one_set(tile_set)
    if out is not None:
        from dungeon_envs._games.mysterious_dungeons.drawing import draw_set

        write_to(out, png(draw_set(found)), ".png")
    return set_text(found)
