"""Mysterious Dungeons, after the game by Reiner Knizia (Trefl): lay tiles, and score what you can reach.

Importing this registers the id `MysteriousDungeons-v0`. Every env and every command of the game takes these keywords.

Rule options:
    players: The number of seats, from 1 to 5. Default: 1.
    step_by_step: Whether the first tile must go at an entrance door, and each later one beside a placed tile.
        Default: False.
    series: The number of games in one episode. Each has empty boards and a new shuffle, and the total score counts.
        Default: 1.
    tile_set: The board and its tiles. "small" has 2 by 3 spaces and eight tiles, and can be solved exactly.
        "generated" and "generated-test" make a new set for each episode. It may also be the path of a tile set file,
        or that file's contents as a dict. Default: "standard".
    board: For a generated set, its rows by columns, each from 2 to 8. Default: "4x4".
    difficulty: For a generated set, "hard" gives about as many dark figures as treasures. Default: "normal".
"""

from ._adapters import registration as _registration

__all__ = ["decode", "env", "from_observation", "jax_env", "layout", "parallel_env", "positions", "vector_env"]

_makers = _registration.register_game(
    "mysterious-dungeons",
    "MysteriousDungeons-v0",
    "dungeon_envs._games.mysterious_dungeons.game:GAME",
    parallel=True,
    description=__doc__,
)
env = _makers.env
parallel_env = _makers.parallel_env
vector_env = _makers.vector_env
jax_env = _makers.jax_env
decode = _makers.decode
layout = _makers.layout
from_observation = _makers.from_observation
positions = _makers.positions
