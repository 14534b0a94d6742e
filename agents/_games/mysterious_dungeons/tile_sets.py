"""Tile sets of Mysterious Dungeons: `dungeon tiles generate | check | show`."""

from typing import Any

from dungeon_envs._api import PathLike, png, user_path, whole, write_to
from dungeon_envs._games.mysterious_dungeons.generating import RANGES, SET_NUMBER_BITS
from dungeon_envs._games.mysterious_dungeons.options import contents_of, find_tile_set
from dungeon_envs._games.mysterious_dungeons.packing import generated_set, pack_set
from dungeon_envs._games.mysterious_dungeons.tile_sets import TileSet
from dungeon_envs._games.mysterious_dungeons.words import set_text

from ..._evaluation.reports import Report

__all__ = ["check", "generate", "show"]


def _one_set(tile_set: Any) -> TileSet:
    found = find_tile_set(tile_set)
    if isinstance(found, str) and found in RANGES:
        raise ValueError(f'"{found}" is a new set for each episode. Write one out with `dungeon tiles generate`.')
    return contents_of(found)


def generate(out: PathLike | None = None, *, seed: int = 0, test: bool = False) -> str:
    """The TOML of one generated set, from the training range or the `test` range. `out` must be a new file."""
    number = whole(seed, 0, 2**SET_NUMBER_BITS - 1, "seed") + RANGES["generated-test" if test else "generated"]
    text = generated_set(number).as_toml()
    if out is not None:
        if user_path(out).exists():
            raise ValueError(f"{out}: exists already. Choose another name.")
        write_to(out, text)
    return text


def check(tile_set: PathLike) -> Report:
    """A valid set's size and mean ceiling. An invalid one raises a ValueError that names the fault."""
    found = _one_set(tile_set)
    all_params, board, count = pack_set(found)[0], found.board, len(found.tiles)
    ceiling = all_params["rim_treasure"] + all_params["tile_treasure"].sum() * board.rows * board.columns / count
    return Report(name=found.name, rows=board.rows, columns=board.columns, tiles=count, ceiling=float(ceiling))


def show(tile_set: PathLike = "standard", out: PathLike | None = None) -> str:
    """A set as text. `out` is a PNG file to draw it into."""
    found = _one_set(tile_set)
    if out is not None:
        from dungeon_envs._games.mysterious_dungeons.drawing import draw_set

        write_to(out, png(draw_set(found)), ".png")
    return set_text(found)
