"""The outcomes of rolls and challenges, with their probabilities."""

import functools
import itertools
import math
from collections.abc import Hashable

import numpy as np

from ..._core import contract
from ..._jit.compiling import Array, Record, implements
from .rules import count_dice
from .state import CHALLENGE_GUARDS, CHALLENGE_ROLLS, CHALLENGING, COUNT_BITS, DICE, FACES, PARAMS

A_CHALLENGE = 0  # in the place of a number of dice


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


def _as_tables() -> tuple[Array, Array, Array]:
    events = [challenge_outcomes(), *map(roll_outcomes, range(1, DICE + 1))]
    counts = np.array([len(event) for event in events])
    outcomes = np.zeros((len(events), counts.max()), np.int32)
    probabilities = np.zeros((len(events), counts.max()))
    for dice, event in enumerate(events):
        outcomes[dice, : len(event)] = list(event)
        probabilities[dice, : len(event)] = [probability for _, probability in event.values()]
    return counts, outcomes, probabilities


COUNTS, OUTCOMES, PROBABILITIES = _as_tables()  # each has a row for A_CHALLENGE, and for each number of dice


@implements(contract.list_outcomes, PARAMS)
def list_outcomes(params: Record, state: Record, outcomes: Array, probabilities: Array) -> int:
    dice = A_CHALLENGE if state.phase == CHALLENGING else DICE - count_dice(state.wall)
    for index in range(COUNTS[dice]):
        outcomes[index] = OUTCOMES[dice, index]
        probabilities[index] = PROBABILITIES[dice, index]
    return int(COUNTS[dice])
