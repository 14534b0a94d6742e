"""What a learner that plans gets beside its env."""

from typing import Any

from dungeon_envs import Positions
from dungeon_envs._api import Array, Game, Usage, positions_from

from .encodings import Encoding


class Simulator:
    """`encode` is the run's encoding, and `space` is the space of one of its rows."""

    def __init__(self, game: Game[Any], encoding: Encoding, usage: Usage) -> None:
        self._game, self._usage = game, usage
        self.encode, self.space = encoding, encoding.space

    @property
    def calls(self) -> int:
        """How many positions moves and chance have made from those that it gave."""
        return self._usage.calls

    def positions(self, observations: Array) -> Positions:
        return positions_from(self._game, observations, self._usage)
