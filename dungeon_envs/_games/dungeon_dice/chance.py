"""The odds of rolls and challenges."""

import functools
import itertools
import math
from collections.abc import Hashable

from .state import CHALLENGE_GUARDS, CHALLENGE_ROLLS, COUNT_BITS, DICE, FACES


@functools.cache
def roll_outcomes(dice: int) -> dict[int, tuple[Hashable, float]]:
    """Each roll of some dice, named by its faces in rising order."""
    outcomes: dict[int, tuple[Hashable, float]] = {}
    for faces in itertools.combinations_with_replacement(range(FACES), dice):
        orders = math.factorial(dice) // math.prod(math.factorial(faces.count(face)) for face in set(faces))
        outcomes[sum(1 << COUNT_BITS * face for face in faces)] = faces, orders / FACES**dice
    return outcomes


@functools.cache
def challenge_outcomes() -> dict[int, tuple[Hashable, float]]:
    """Each die is rolled until it shows a guard or the rolls run out, so the guards set aside are binomial."""
    miss = (1 - 1 / FACES) ** CHALLENGE_ROLLS
    failure = sum(
        math.comb(DICE, hits) * (1 - miss) ** hits * miss ** (DICE - hits) for hits in range(CHALLENGE_GUARDS)
    )
    return {0: ("failure", failure), 1: ("success", 1 - failure)}
