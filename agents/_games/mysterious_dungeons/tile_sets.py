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
from ..._common.spelling import spelt_command

__all__ = ["check", "generate", "show"]


def _one_set(tile_set: Any) -> TileSet:
    found = find_tile_set(tile_set)
    if is_generated(found):
        raise InputError(
            f'"{found}" is a new set for each episode. Write one out with {spelt_command("tiles.generate")}.'
        )
    return TileRules(tile_set=found).contents()


def generate(
    out: PathLike | None = None, *, seed: int = 0, test: bool = False, board: str = "4x4", difficulty: str = "normal"
) -> str:
    """The TOML of one generated set, from the training range or the `test` range. `out` must be a new file."""
    options = {"tile_set": "generated-test" if test else "generated", "board": board, "difficulty": difficulty}
    all_params = GAME.pack(GAME.read_rules(options))
    generate_into(all_params, all_params["set_numbers_from"][0] + whole(seed, 0, 2**SET_NUMBER_BITS - 1, "seed"))
    text = unpack_set(all_params[0]).as_toml()
    if out is not None:
        write_new(user_path(out), text)
    return text


def check(tile_set: PathLike) -> Report:
    """A valid set's size and mean ceiling. An invalid one raises a ValueError that names the fault."""
    found = _one_set(tile_set)
    all_params = pack_set(found)[0]
    board = found.board
    count = len(found.tiles)
    ceiling = all_params["rim_treasure"] + all_params["tile_treasure"].sum() * board.rows * board.columns / count
    return Report(name=found.name, rows=board.rows, columns=board.columns, tiles=count, ceiling=float(ceiling))


def show(tile_set: PathLike = "standard", out: PathLike | None = None) -> str:
    """A set as text. `out` is a PNG file to draw it into."""
    found = _one_set(tile_set)
    if out is not None:
        from dungeon_envs._games.mysterious_dungeons.drawing import draw_set

        write_to(out, png(draw_set(found)), ".png")
    return set_text(found)
