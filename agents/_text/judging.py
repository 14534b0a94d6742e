"""The exact values of a language model's moves, in questions and in whole games."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import Array, Game, Rules, records_of

from .._contracts.registry import support_for
from .._contracts.solving import NO_LOSS, NotExact
from .._evaluation.solving import note_a_long_solve
from .._players.base import is_slow


def worst_action(actions: Sequence[int], values: Array | None, generator: np.random.Generator) -> int:
    """Return the move that is played for a model that named none: the worst, or a random one if no value is known."""
    if values is None or np.isnan(values).all():
        return int(generator.choice(actions))
    return min(actions, key=lambda action: values[action])


def worst_return(position: Position) -> float:
    """Return what a forfeit leaves a player with, in the game's usual reward."""
    all_params, _ = records_of(position)
    return -1.0 if position.players > 1 else float(all_params["worst_tally"][0])


def kinds_of(game: Game[Any], observation: Array, actions: Sequence[int], values: Array) -> list[str]:
    """Name the kind of mistake that each action would be. A best action gets ""."""
    support = support_for(game)
    mistakes = [action for action in actions if values[action] < np.nanmax(values) - NO_LOSS]
    numbers: list[int] = []
    if mistakes:
        numbers = support.questions.mistake_kinds(observation, np.array(mistakes), values).tolist()
    names = {action: support.solving.mistake_kinds[number] for action, number in zip(mistakes, numbers, strict=True)}
    return [names.get(action, "") for action in actions]


class Referee:
    """The values of moves against some opponents.

    The game is solved when they are first needed. Copies of an env share that work, and a pickled one does it again.
    """

    def __init__(self, game: Game[Any], rules: Rules, opponents: Sequence[Any]) -> None:
        self._game = game
        self._rules = rules
        self._opponents = opponents

    @functools.cached_property
    def _values_of(self) -> Callable[[Array], Array] | None:
        if not any(is_slow(one, self._rules) for one in self._opponents):
            note_a_long_solve(self._game, self._rules)
            with contextlib.suppress(NotExact):
                return support_for(self._game).questions.known_action_values(self._rules, self._opponents)
        return None

    def knows_every_position(self) -> bool:
        return support_for(self._game).questions.knows_every_position(self._rules) and self._values_of is not None

    def action_values(self, observation: Array) -> Array | None:
        """Return each action's value, or None where they are not known."""
        if self._values_of is None:
            return None
        (values,) = self._values_of(observation[None])
        return None if np.isnan(values).all() else values

    def cost_of_giving_up(self, position: Position, value: float) -> float:
        """Return the gap from a move of this value to the worst result. Among rivals, that is no chance of winning."""
        worst = 0.0 if position.players > 1 else worst_return(position)
        return support_for(self._game).questions.final_result(position, value) - worst

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Referee, (self._game, self._rules, self._opponents)
