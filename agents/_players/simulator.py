"""What a learner that plans gets beside its env."""

from typing import Any

from dungeon_envs import Positions
from dungeon_envs._api import Array, Game, Usage, positions_from

from .encodings import Encoding


class Simulator:
    """Gives a learner that plans the positions to plan with, and counts what it does with them.

    Attributes:
        encode: The run's encoding, from a batch of observations to a batch of rows for a network.
        space: The space of one of those rows.
    """

    def __init__(self, game: Game[Any], encoding: Encoding, usage: Usage) -> None:
        self._game = game
        self._usage = usage
        self.encode = encoding
        self.space = encoding.space

    @property
    def calls(self) -> int:
        """How many positions moves and chance have made from those that it gave."""
        return self._usage.calls

    def positions(self, observations: Array) -> Positions:
        """Return the `Positions` that a batch of the envs' own observations show."""
        return positions_from(self._game, observations, self._usage)
