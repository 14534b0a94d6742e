"""Dungeon Dice, after the game by Parker Brothers: push your luck to tunnel out of prison.

Rule options: `players`, `goal`, `challenge_cards`, `keeps`, `guards`, `hot_dice`, `max_turns`.
"""

from ._adapters.makers import Makers

__all__ = ["decode", "env", "from_observation", "vector_env"]

_makers = Makers("dungeon-dice")
env = _makers.env
vector_env = _makers.vector_env
decode = _makers.decode
from_observation = _makers.from_observation
