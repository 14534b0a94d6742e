"""The tile tasks of the suite."""

from dungeon_envs._games.mysterious_dungeons.game import GAME

from ..._contracts.tasks import Task

# No score can pass the mean of the treasure that is dealt.
TASKS = (
    Task(
        "tiles-small",
        GAME.name,
        {"tile_set": "small"},
        "Planning six moves ahead, on a board that is solved.",
        random=0.29,
        heuristic=3.715128968,
        possible=(-100, 9.3),
        reference=6.241815476,
    ),
    Task(
        "tiles-standard",
        GAME.name,
        {"tile_set": "standard"},
        "Building corridors on one board, whose layout can be learnt by heart.",
        random=0.35,
        heuristic=10.975,
        possible=(-100, 16.3),
        reference=15.71,
        best_known="search",
    ),
    Task(
        "tiles-unseen",
        GAME.name,
        {"tile_set": "generated"},
        "Generalising to boards and tiles that training never showed.",
        random=0.66,
        heuristic=11.057,
        possible=(-100, 16.3),
        reference=15.44,
        best_known="search",
    ),
    Task(
        "tiles-unseen-hard",
        GAME.name,
        {"tile_set": "generated", "board": "6x6", "difficulty": "hard"},
        "The same on 6 by 6 boards, where a careless corridor costs more than it gains.",
        random=-2.8,
        heuristic=13.921,
        possible=(-200, 23.6),
        reference=23.02,
        best_known="search",
    ),
)
