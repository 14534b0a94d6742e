"""Dungeon Dice, after the game by Parker Brothers: push your luck to tunnel out of prison.

Rule options: `players`, `goal`, `challenge_cards`, `keeps`, `guards`, `hot_dice`, `max_turns`.
"""

from ._adapters.registration import register_game

__all__ = ["decode", "env", "from_observation", "jax_env", "layout", "positions", "vector_env"]

_makers = register_game("dungeon-dice", "DungeonDice-v0", "dungeon_envs._games.dungeon_dice.game:GAME")
env = _makers.env
vector_env = _makers.vector_env
jax_env = _makers.jax_env
decode = _makers.decode
layout = _makers.layout
from_observation = _makers.from_observation
positions = _makers.positions
