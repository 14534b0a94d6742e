"""What a learner that plans gets beside its env."""

from typing import Any

from dungeon_envs import Positions
from dungeon_envs._api import Array, Calls, Game, positions_from

from .encodings import Encoding


class Simulator:
    """`encode` is the run's encoding, and `space` is the space of one of its rows."""

    def __init__(self, game: Game[Any], encoding: Encoding, calls: Calls) -> None:
        self._game, self._calls = game, calls
        self.encode, self.space = encoding, encoding.space

    @property
    def calls(self) -> int:
        """How many positions moves and chance have made from those that it gave."""
        return self._calls.count

    def positions(self, observations: Array) -> Positions:
        return positions_from(self._game, observations, self._calls)
