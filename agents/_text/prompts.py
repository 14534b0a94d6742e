"""A decision as a prompt, made from nothing but the mover's observation."""

import contextlib
import functools
import hashlib
from typing import Any

from dungeon_envs import Position
from dungeon_envs._api import Array, Game, InputTypeError, game_of, position_from, shown

from .._contracts.registry import support_for
from .replies import Unreadable, find_move

VERSION = 1  # of the wording. Results depend on it, so any change to a prompt raises it.
_HOW_TO_ANSWER = 'Which move is best? You may think first. Then write a last line with "Answer:" and that move.'


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


class Decision:
    """`mask` narrows the legal moves. Its `actions` and `moves` are those that the prompt lists, in that order."""

    def __init__(self, game: Game[Any], observation: Array, mask: Array | None = None) -> None:
        self._support, self._position = support_for(game), position_from(game, observation, 0)
        self._legal = [action for action in self._position.legal_actions() if mask is None or mask[action]]
        self._distinct = self._support.words.distinct_actions(self._position, self._legal)

    @property
    def has_a_choice(self) -> bool:
        return len(self._distinct) > 1

    @property
    def forced_action(self) -> int:
        """Where there is no choice. A game that is over offers action 0."""
        return self._distinct[0] if self._distinct else 0

    @functools.cached_property
    def _table(self) -> str:
        return "\n".join(self._support.words.table_words(self._position))

    @functools.cached_property
    def actions(self) -> list[int]:
        """Shuffled, so that a move's place says nothing of its value, and always alike for one table."""
        return sorted(self._distinct, key=lambda action: digest(self._table, self._position.describe(action)))

    @functools.cached_property
    def moves(self) -> list[str]:
        return list(map(self._position.describe, self.actions))

    @functools.cached_property
    def prompt(self) -> str:
        support, position = self._support, self._position
        rules = "\n".join(f"- {line}" for line in support.words.rules_words(position))
        parts = [f"You are playing {support.words.title}. The rules:\n{rules}", f"The table:\n{self._table}"]
        if not self.actions:
            return "\n\n".join([*parts, "The game is over." if position.is_over else "Chance decides what comes next."])
        effects = support.words.effects(position, self.actions)
        lines = [
            f"- {move} ({effect})" if effect else f"- {move}" for move, effect in zip(self.moves, effects, strict=True)
        ]
        return "\n\n".join([*parts, "\n".join(["The legal moves, and what each does:", *lines]), _HOW_TO_ANSWER])

    def place_of(self, action: int) -> int:
        """In the list, of the move that has this action's result."""
        return next(
            place
            for place, listed in enumerate(self.actions)
            if len(self._support.words.distinct_actions(self._position, [listed, action])) == 1
        )

    def second_prompt(self, refusal: Unreadable) -> str:
        return f"{self.prompt}\n\nYour last reply could not be used: {refusal}. This is your last try."

    def read(self, reply: object) -> int:
        """A legal move that is not listed, since another has the same result, is understood too."""
        if not self.actions:
            raise Unreadable("no move is due")
        try:
            return self.actions[find_move(reply, self.moves)]
        except Unreadable:
            with contextlib.suppress(Unreadable):
                return self._legal[find_move(reply, list(map(self._position.describe, self._legal)))]
            raise


def _decision(position: Position) -> Decision:
    if not isinstance(position, Position):
        raise InputTypeError(
            f"{shown(position)} is not a position. Get one from env.unwrapped.position(), or from a game module's "
            "from_observation()."
        )
    return Decision(game_of(position), position.observation())


def prompt(position: Position) -> str:
    """The rules in force, the table, the legal moves, and how to answer. It calls the mover player 0."""
    return _decision(position).prompt


def read_move(position: Position, reply: str) -> int:
    """The action that a reply's last answer names, or a ValueError that says what was wrong."""
    return _decision(position).read(reply)
