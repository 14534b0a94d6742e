"""Dungeon Dice, after the game by Parker Brothers: push your luck to tunnel out of prison.

Importing this registers the id `DungeonDice-v0`. Every env and every command of the game takes these keywords.

Rule options:
    players: The number of seats, from 1 to 4. A lone player tries to escape in few turns. Default: 2.
    goal: The number of banked cards that wins. Default: 8.
    challenge_cards: The cards that an opponent must hold to be challenged, and that a won challenge takes. 0 turns
        challenges off. Default: 3.
    keeps: With "forced", every matching tool goes to the wall. Default: "choose".
    guards: With "every", each rolled guard goes to the wall, and counts as a die moved. Default: "matching".
    hot_dice: Whether a full wall may be cleared to roll six dice again, with its cards still at stake. Default: False.
    max_turns: The episode is truncated, as a tie, after this many turns of all seats together. Default: 1000.
"""

from ._adapters import registration as _registration

__all__ = ["decode", "env", "from_observation", "jax_env", "layout", "positions", "vector_env"]

_makers = _registration.register_game(
    "dungeon-dice", "DungeonDice-v0", "dungeon_envs._games.dungeon_dice.game:GAME", description=__doc__
)
env = _makers.env
vector_env = _makers.vector_env
jax_env = _makers.jax_env
decode = _makers.decode
layout = _makers.layout
from_observation = _makers.from_observation
positions = _makers.positions
