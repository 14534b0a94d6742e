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
        """Return the rules in short paragraphs: those that the observation states, and any others among `rules`."""
        return []

    def table_words(self, position: Position) -> list[str]:
        """Describe all that seat 0 may know."""
        return str(position).splitlines()

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        """Say what each of some legal actions does."""
        return [""] * len(actions)

    def distinct_actions(self, position: Position, actions: list[int] | None = None) -> list[int]:
        """Return the first action with each result, among some legal actions or all of them."""
        if actions is None:
            actions = position.legal_actions()
        if not actions:
            return []
        copies = positions_from(self.game, position.observation())[[0] * len(actions)]
        _, firsts = np.unique(copies.play(actions).keys(), return_index=True)
        return [actions[first] for first in np.sort(firsts)]
