"""What lies beyond each side of each empty space, and the token that stands for those four things together."""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.journey import Sides
from dungeon_envs._games.mysterious_dungeons.state import SIDES, E, N, S, W
from dungeon_envs._jit.bits import lowest_bit, without_lowest
from dungeon_envs._jit.compiling import Record, inline, kernel

# "Near" spaces are those that the journey has a door onto.
WALL, REACHED, NEAR_SPACE, FAR_SPACE, LAST_DOOR, LAST_DOOR_RICH, TREASURE, FIGURE, CORRIDOR = range(9)
BEYOND = 9
_BITS = 4  # of one of those numbers
_GROUP = 8  # spaces whose patterns are worked out together, as the bytes of a word

# `planes[bit, side]` is the set of spaces where that bit is set in the number of what lies beyond that side.
PLANES = ("planes", np.int64, (_BITS, SIDES))


def _pattern_tokens() -> Array:
    """A token for each way to surround a space; turned and mirrored patterns share one."""
    sides = np.indices((BEYOND,) * SIDES).reshape(SIDES, -1)[::-1]
    weights = BEYOND ** np.arange(SIDES)
    images = [weights @ np.roll(order, turns, axis=0) for order in (sides, sides[::-1]) for turns in range(SIDES)]
    return np.asarray(np.unique(np.min(images, axis=0), return_inverse=True)[1] + 1, np.int32)


PATTERN_TOKENS = _pattern_tokens()
TOKENS = int(PATTERN_TOKENS.max()) + 1
# For each set of eight spaces, a word with a 1 in the byte of each member.
_ONES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64)


@inline
def mark(survey: Record, sides: Sides, beyond: int) -> None:
    """Say what lies beyond some sides that count as walls so far. Doing it again takes it back."""
    for bit in range(_BITS):
        all_or_none = -(beyond >> bit & 1)
        for side in range(SIDES):
            survey.planes[bit, side] ^= sides[side] & all_or_none


@inline
def digits(survey: Record, side: int, first: int) -> int:
    """What lies beyond one side of the eight spaces from `first` on, as a byte for each."""
    word = 0
    for bit in range(_BITS):
        word += _ONES[survey.planes[bit, side] >> first & 255] << bit
    return word


@kernel
def write_tokens(survey: Record, empty: int, live: int, tokens: Array) -> None:
    """One for each empty space in turn, and then zeros.

    A space's pattern is a number in base BEYOND, with a digit for each side. Two digits fit a byte.
    """
    count = 0
    first = 0
    while empty and len(tokens):
        north_east = digits(survey, N, first) + BEYOND * digits(survey, E, first)
        south_west = digits(survey, S, first) + BEYOND * digits(survey, W, first)
        while lowest_bit(empty) < first + _GROUP:
            space = lowest_bit(empty)
            byte = 8 * (space - first)
            pattern = (north_east >> byte & 255) + BEYOND * BEYOND * (south_west >> byte & 255)
            tokens[count] = PATTERN_TOKENS[pattern * (live >> space & 1)]  # out of reach is like four walls
            count += 1
            empty = without_lowest(empty)
        first += _GROUP
    for index in range(count, len(tokens)):
        tokens[index] = 0
