"""Mysterious Dungeons, after the game by Reiner Knizia (Trefl): lay tiles, and score what you can reach.

Rule options: `players`, `step_by_step`, `series`, `tile_set`, `board`, `difficulty`.
"""

from ._adapters.registration import register_game

__all__ = ["decode", "env", "from_observation", "jax_env", "layout", "parallel_env", "positions", "vector_env"]

_makers = register_game(
    "mysterious-dungeons", "MysteriousDungeons-v0", "dungeon_envs._games.mysterious_dungeons.game:GAME", parallel=True
)
env = _makers.env
parallel_env = _makers.parallel_env
vector_env = _makers.vector_env
jax_env = _makers.jax_env
decode = _makers.decode
layout = _makers.layout
from_observation = _makers.from_observation
positions = _makers.positions
