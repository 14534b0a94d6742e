"""Seeing what a player uses while it is scored."""

import functools
from typing import Any

from dungeon_envs._api import Array, BuiltInPlayer, Game, Rules, Usage, check_player, name_of

from .base import OwnPlayer
from .scripted import RandomPlayer


class Watched(BuiltInPlayer):
    """It has `probabilities`, `values` and `seed` only if its player does. Asking for values is no decision."""

    def __init__(self, player: Any, scoring: "Scoring") -> None:
        self.player = player
        self.name = name_of(player)
        self._scoring = scoring
        if callable(getattr(player, "probabilities", None)):
            self.probabilities = functools.partial(self._decide, "probabilities")
        for method in ("values", "seed"):
            if callable(getattr(player, method, None)):
                setattr(self, method, getattr(player, method))

    def act(self, observations: Array, masks: Array) -> Any:
        return self._decide("act", observations, masks)

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        check_player(self.player, game, rules)

    def _decide(self, method: str, observations: Array, masks: Array) -> Any:
        self._scoring.decisions += len(observations)
        with self._scoring.watching():
            return getattr(self.player, method)(observations, masks)


class Scoring(Usage):
    """What one player used in one evaluation."""

    decisions = 0

    def watched(self, player: Any) -> Any:
        """The player to evaluate in its place. Our own stay as they are, since evaluations have short cuts for them."""
        if isinstance(player, OwnPlayer):
            self.knows_the_game |= not isinstance(player, RandomPlayer)
            return player
        return Watched(player, self)

    @property
    def calls_a_decision(self) -> float:
        return self.calls / max(self.decisions, 1)
