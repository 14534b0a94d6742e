"""The dice tasks of the suite."""

import math

from dungeon_envs._games.dungeon_dice.game import GAME

from ..._contracts.tasks import SELF_PLAY, Task

TASKS = (
    Task(
        "dice-alone",
        GAME.name,
        {"players": 1},
        "Weighing risk, where every turn is paid and most of a return is luck.",
        random=17.526795825,
        heuristic=8.630904173,
        possible=(8.3, math.inf),
        reference=8.306798603,
    ),
    Task(
        "dice-against-optimal",
        GAME.name,
        {"players": 2},
        "Learning from wins and losses alone, against perfect play.",
        random=0.116843440,
        heuristic=0.436792894,
        possible=(0, 0.5001),
        reference=0.5,
        against="optimal",
    ),
    Task(
        "dice-long",
        GAME.name,
        {"players": 2, "goal": 20, "max_turns": 100_000},
        "Giving credit over a long game, which a new learner seldom wins.",
        random=0.029238622,
        heuristic=0.472764830,
        possible=(0, 0.5001),
        reference=0.5,
        against="optimal",
    ),
    Task(
        "dice-self-play-two",
        GAME.name,
        {"players": 2},
        "Finding perfect play with no teacher.",
        random=0.391813694,
        heuristic=0.070201705,
        possible=(-0.0001, 0.5001),
        reference=0,
        against=SELF_PLAY,
    ),
    Task(
        "dice-self-play-three",
        GAME.name,
        {"players": 3},
        "Self-play where best replies go round in circles.",
        random=0.434338563,
        heuristic=0.242777267,
        possible=(-0.0001, 0.6667),
        reference=0,
        against=SELF_PLAY,
    ),
)
