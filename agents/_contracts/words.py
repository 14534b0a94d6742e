"""A game's rules, positions and moves in words, for prompts, the page and the terminal."""

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import positions_from

from .game_part import GamePart, R


class WordSupport(GamePart[R]):
    @property
    def title(self) -> str:
        return self.game.name.replace("-", " ").title()

    def rules_words(self, position: Position, rules: R | None = None) -> list[str]:
        """In short paragraphs: those that the position's observation states, and any others among `rules`."""
        return []

    def table_words(self, position: Position) -> list[str]:
        """All that seat 0 may know."""
        return str(position).splitlines()

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        """What each of some legal actions does."""
        return [""] * len(actions)

    def distinct_actions(self, position: Position, actions: list[int] | None = None) -> list[int]:
        """Of some legal actions, or of all, the first with each result."""
        if not (actions := position.legal_actions() if actions is None else actions):
            return []
        results = positions_from(self.game, position.observation())[[0] * len(actions)].play(actions).keys()
        return [actions[first] for first in np.sort(np.unique(results, return_index=True)[1])]
