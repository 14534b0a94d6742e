"""Tile sets of Mysterious Dungeons: `dungeon tiles generate | check | show`."""

from ._games.mysterious_dungeons.tile_sets import check, generate, show

__all__ = ["check", "generate", "show"]
