"""A decision as a prompt, made from nothing but the mover's observation."""

import contextlib
import functools
import hashlib
from typing import Any

from dungeon_envs import Position
from dungeon_envs._api import Array, Game, InputTypeError, find_game, flag, game_of, opening, position_from, quoted

from .._contracts.registry import support_for
from .replies import Unreadable, find_move

VERSION = 1
"""The version of the prompts' wording. Results depend on it, so report it. Any change to a prompt raises it."""

_HOW_TO_ANSWER = 'Which move is best? You may think first. Then write a last line with "Answer:" and that move.'


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def rules_text(position: Position) -> str:
    words = support_for(game_of(position)).words
    rules = "\n".join(f"- {line}" for line in words.rules_words(position))
    return f"You are playing {words.title}. The rules:\n{rules}"


class Decision:
    """The choice that an observation offers. `mask` narrows the legal moves.

    Its `actions` and `moves` are those that the prompt lists, in that order.
    """

    def __init__(self, game: Game[Any], observation: Array, mask: Array | None = None, *, brief: bool = False) -> None:
        self.observation = observation
        self._is_brief = brief
        self._words = support_for(game).words
        self._position = position_from(game, observation, 0)
        self._legal = [action for action in self._position.legal_actions() if mask is None or mask[action]]
        self._distinct = self._words.distinct_actions(self._position, self._legal)

    @property
    def has_a_choice(self) -> bool:
        return len(self._distinct) > 1

    @property
    def forced_action(self) -> int:
        """The action to play where there is no choice. A game that is over offers action 0."""
        return self._distinct[0] if self._distinct else 0

    @functools.cached_property
    def _table(self) -> str:
        return "\n".join(self._words.table_words(self._position))

    @functools.cached_property
    def actions(self) -> list[int]:
        """They are shuffled, so that a move's place says nothing of its value, and always alike for one table."""
        return sorted(self._distinct, key=lambda action: digest(self._table, self._position.describe(action)))

    @functools.cached_property
    def moves(self) -> list[str]:
        return list(map(self._position.describe, self.actions))

    def _moves_text(self) -> str:
        if not self.actions:
            return "The game is over." if self._position.is_over else "Chance decides what comes next."
        lines = ["The legal moves, and what each does:"]
        for move, effect in zip(self.moves, self._words.effects(self._position, self.actions), strict=True):
            lines.append(f"- {move} ({effect})" if effect else f"- {move}")
        return "\n".join(lines)

    @functools.cached_property
    def prompt(self) -> str:
        parts = [f"The table:\n{self._table}", self._moves_text()]
        if not self._is_brief:
            parts.insert(0, rules_text(self._position))
            if self.actions:
                parts.append(_HOW_TO_ANSWER)
        return "\n\n".join(parts)

    def place_of(self, action: int) -> int:
        """Return the place in the list of the move that has this action's result."""
        return next(
            place
            for place, listed in enumerate(self.actions)
            if len(self._words.distinct_actions(self._position, [listed, action])) == 1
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


def _decision(position: Position, brief: bool = False) -> Decision:
    if not isinstance(position, Position):
        raise InputTypeError(
            f"{quoted(position)} is not a position. Get one from env.unwrapped.position(), or from a game module's "
            "from_observation()."
        )
    return Decision(game_of(position), position.observation(), brief=brief)


def prompt(position: Position, *, brief: bool = False) -> str:
    """Write a position as a prompt for the player to move, whom it calls player 0.

    The prompt is plain ASCII. It is made from the mover's observation alone, so it holds nothing of the future or of a
    rival's hidden placement. Moves with the same result are listed once, in an order that says nothing of their values.

    Args:
        position: From `env.unwrapped.position()`, or from a game module's `from_observation()`.
        brief: Leave out the rules and how to answer, which `instructions` gives.

    Returns:
        The rules in force, the table, the legal moves with what each does, and how to answer.
    """
    return _decision(position, flag(brief, "brief")).prompt


def instructions(game: str, **rules: Any) -> str:
    """Write the rules and how to answer, to send once as a system message before brief prompts.

    Args:
        game: The game's name.
        **rules: The game's options.

    Returns:
        What a brief prompt leaves out of the usual one.
    """
    found = find_game(game)
    start = opening(found, found.read_rules(rules))
    return f"{rules_text(start)}\n\nEach message shows the table and the legal moves. {_HOW_TO_ANSWER}"


def read_move(position: Position, reply: str) -> int:
    """Find the action that the last answer in a reply names.

    Args:
        position: The position that the reply is about.
        reply: Text, a message with "content", or a list of messages or of their parts.

    Returns:
        A legal action.

    Raises:
        ValueError: The reply does not name exactly one legal move. The message says why.
        TypeError: The reply has some other shape.
    """
    return _decision(position).read(reply)
