"""A language model as a player."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs import Player
from dungeon_envs._api import Array, Game, InputError, InputTypeError, Rules, find_game, read_seed, shown

from .._players.base import ReplyingPlayer
from .prompts import Decision
from .replies import Unreadable

Generate = Callable[[list[str]], Sequence[Any]]


class TextPlayer(ReplyingPlayer):
    def __init__(self, generate: Generate, game: Game[Any]) -> None:
        super().__init__(f"text:{getattr(generate, '__name__', type(generate).__name__)}", game)
        self._generate, self._generator = generate, np.random.default_rng()

    def seed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(None if seed is None else read_seed(seed))

    def is_slow(self, rules: Rules) -> bool:
        return True

    def act(self, observations: Array, masks: Array) -> Array:
        batch, all_params = self.game.read_observations(observations)
        allowed = self.game.read_masks(masks, len(batch), all_params[0])
        decisions = [Decision(self.game, *row) for row in zip(batch, allowed, strict=True)]
        actions = np.array([decision.forced_action for decision in decisions], np.int64)

        def ask(prompts: dict[int, str]) -> dict[int, str]:
            """Fills in the actions, and gives a second prompt for each row whose reply was unreadable."""
            second_prompts = {}
            for row, reply in zip(prompts, self._replies(list(prompts.values())), strict=True):
                try:
                    actions[row] = decisions[row].read(reply)
                except Unreadable as refusal:
                    second_prompts[row] = decisions[row].second_prompt(refusal)
            return second_prompts

        firsts = {row: decision.prompt for row, decision in enumerate(decisions) if decision.has_a_choice}
        seconds = ask(firsts)
        failed = ask(seconds)
        for row in failed:
            actions[row] = self._generator.choice(decisions[row].actions)
        self.replies.update(decisions=len(firsts), second_tries=len(seconds), random_moves=len(failed))
        return actions

    def _replies(self, prompts: list[str]) -> Sequence[Any]:
        replies = self._generate(prompts) if prompts else []
        if isinstance(replies, str) or not hasattr(replies, "__len__") or len(replies) != len(prompts):
            raise InputError(
                f"generate must give a list with a reply to each of its {len(prompts)} prompts, not {shown(replies)}"
            )
        return replies


def player(generate: Generate, game: str, **rules: Any) -> Player:
    """`generate` takes a list of prompts, and gives a reply to each. It is not asked about a forced move.

    A reply that cannot be read gets one more try, and then a random legal move. The player's `replies` counts those.
    """
    if not callable(generate):
        raise InputTypeError(
            f"generate must be a function from a list of prompts to their replies, not {shown(generate)}"
        )
    found = find_game(game)
    found.read_rules(rules)  # only to check them, since each observation states its own
    return TextPlayer(generate, found)
