"""The kinds of mistake in Dungeon Dice."""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.state import ACTIONS, ALL_TOOLS, BANK, CHALLENGE

KINDS = (
    BANKING_EARLY := "banking too early",
    ROLLING_LONG := "rolling too long",
    KEEPING_MORE := "keeping too many tools",
    KEEPING_FEWER := "keeping too few tools",
    KEEPING_OTHERS := "keeping the wrong tools",
    BANKING_OTHERS := "banking the wrong number of cards",
    CHALLENGING := "challenging instead of digging",
    DIGGING := "digging instead of challenging",
    CHALLENGING_ANOTHER := "challenging the wrong player",
    CHALLENGING_LONG := "challenging once too often",
    STOPPING_EARLY := "ending a challenge too early",
)


def _kind(played: int, best: int) -> str:
    """Beside a challenge, rolling is possible only at the start of a turn, and banking only after a won challenge."""
    if played >= CHALLENGE and best >= CHALLENGE:
        return CHALLENGING_ANOTHER
    if played >= CHALLENGE:
        return CHALLENGING_LONG if best >= BANK else CHALLENGING
    if best >= CHALLENGE:
        return STOPPING_EARLY if played >= BANK else DIGGING
    if played >= BANK:
        return BANKING_OTHERS if best >= BANK else BANKING_EARLY
    if best >= BANK:
        return ROLLING_LONG
    surplus = (played & ALL_TOOLS).bit_count() - (best & ALL_TOOLS).bit_count()
    if surplus == 0:
        return KEEPING_OTHERS
    return KEEPING_MORE if surplus > 0 else KEEPING_FEWER


_NUMBERS = np.array([[KINDS.index(_kind(played, best)) for best in range(ACTIONS)] for played in range(ACTIONS)])


def kind_numbers(played: Array, best: Array) -> Array:
    return np.asarray(_NUMBERS[played, best])
