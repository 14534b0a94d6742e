"""The base of each part of a `GameSupport`."""

from typing import Generic, TypeVar

from dungeon_envs._api import Game, Rules

R = TypeVar("R", bound=Rules)


class GamePart(Generic[R]):
    """Every method is optional for a game: the defaults refuse, or do the simplest thing."""

    def __init__(self, game: Game[R]) -> None:
        self.game = game
