"""A language model as a player."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import (
    Array,
    Game,
    InputError,
    InputTypeError,
    Rules,
    find_game,
    flag,
    quoted,
    read_seed,
    whole,
    without_torch,
)

from .._contracts.registry import support_for
from .._contracts.solving import NotExact
from .._players.base import ReplyingPlayer
from .judging import worst_action
from .prompts import Decision
from .replies import Unreadable

Generate = Callable[[list[str]], Sequence[Any]]
Choose = Callable[[list[str], list[list[str]]], Sequence[int]]


class _PromptedPlayer(ReplyingPlayer):
    """It plays forced moves itself, and asks the user's function about the others."""

    def __init__(self, function: Callable[..., Any], game: Game[Any], brief: bool) -> None:
        super().__init__(f"text:{getattr(function, '__name__', type(function).__name__)}", game)
        self._function = function
        self._is_brief = brief
        self._generator = np.random.default_rng()

    def seed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(None if seed is None else read_seed(seed))

    def is_slow(self, rules: Rules) -> bool:
        return True

    def act(self, observations: Array, masks: Array) -> Array:
        batch, all_params = self.game.read_observations(observations)
        allowed = self.game.read_masks(masks, len(batch), all_params[0])
        decisions = [Decision(self.game, *row, brief=self._is_brief) for row in zip(batch, allowed, strict=True)]
        actions = np.array([decision.forced_action for decision in decisions], np.int64)
        rows = [row for row, decision in enumerate(decisions) if decision.has_a_choice]
        if rows:
            actions[rows] = self._decide([decisions[row] for row in rows])
            self.replies.update(decisions=len(rows))
        return actions

    def _decide(self, decisions: list[Decision]) -> list[int]:
        raise NotImplementedError

    def _ask(self, prompts: list[str], *more: Any) -> Sequence[Any]:
        answers: Sequence[Any] = self._function(prompts, *more)
        if isinstance(answers, str) or not hasattr(answers, "__len__") or len(answers) != len(prompts):
            raise InputError(
                f"the function must give a list with a reply to each of its {len(prompts)} prompts, not "
                f"{quoted(answers)}"
            )
        return answers


class TextPlayer(_PromptedPlayer):
    def _decide(self, decisions: list[Decision]) -> list[int]:
        actions = {}
        prompts = {decision: decision.prompt for decision in decisions}
        for count_of_failures in ("second_tries", "random_moves"):
            replies = self._ask(list(prompts.values())) if prompts else []
            asked, prompts = prompts, {}
            for decision, reply in zip(asked, replies, strict=True):
                try:
                    actions[decision] = decision.read(reply)
                except Unreadable as refusal:
                    prompts[decision] = decision.second_prompt(refusal)
            self.replies[count_of_failures] += len(prompts)
        for decision in prompts:
            actions[decision] = worst_action(decision.actions, self._values(decision), self._generator)
        return [actions[decision] for decision in decisions]

    def _values(self, decision: Decision) -> Array | None:
        """A player is not told who its opponents are, so these are the values against solved play."""
        try:
            return support_for(self.game).questions.solved_action_values(decision.observation)
        except NotExact:
            return None


class Chooser(_PromptedPlayer):
    def _decide(self, decisions: list[Decision]) -> list[int]:
        prompts = [decision.prompt for decision in decisions]
        places = without_torch(self._ask(prompts, [list(decision.moves) for decision in decisions]))
        return [
            decision.actions[whole(place, 0, len(decision.actions) - 1, "the index of a move")]
            for decision, place in zip(decisions, places, strict=True)
        ]


def _checked_game(game: str, rules: dict[str, Any], beside: Callable[..., Any]) -> Game[Any]:
    found = find_game(game)
    found.read_rules(rules, beside=beside)  # only to check them, since each observation states its own
    return found


def player(generate: Generate, game: str, *, brief: bool = False, **rules: Any) -> Player:
    """Make a player from a model that writes its answers, for `evaluate`, `analyse`, records and datasets.

    A forced move is played without asking. An unreadable reply gets one more try, with the reason. After that the
    worst move against solved play is made, or a random move where the values are not known.

    Args:
        generate: Takes a list of prompts, and returns a reply to each.
        game: The game's name.
        brief: Leave the rules and how to answer out of each prompt.
        **rules: The game's options.

    Returns:
        The player. Its `replies`, and those of its results, count the `decisions`, the `second_tries`, and the
        `random_moves`, which are the moves that were made in its place.
    """
    if not callable(generate):
        raise InputTypeError(
            f"generate must be a function from a list of prompts to their replies, not {quoted(generate)}"
        )
    return TextPlayer(generate, _checked_game(game, rules, player), flag(brief, "brief"))


def chooser(choose: Choose, game: str, *, brief: bool = False, **rules: Any) -> Player:
    """Make a player from a model that picks one of the listed moves, for example by its log-probability.

    Args:
        choose: Takes a list of prompts and a list with the moves of each, and returns the index of a move for each
            prompt. It is not asked about a forced move.
        game: The game's name.
        brief: Leave the rules and how to answer out of each prompt.
        **rules: The game's options.

    Returns:
        The player.
    """
    if not callable(choose):
        raise InputTypeError(f"choose must be a function from prompts and their moves to indices, not {quoted(choose)}")
    return Chooser(choose, _checked_game(game, rules, chooser), flag(brief, "brief"))
