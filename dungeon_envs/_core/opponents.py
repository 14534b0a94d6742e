"""The opponents inside an env: from what the user gave to the controllers that the kernels know."""

import os
from typing import Any, TypeAlias

from .._input.checks import choose, is_list, normalised
from .._input.errors import InputError
from .._jit.compiling import Array
from .driver import HEURISTIC, RANDOM
from .game import Game, Rules
from .players import BuiltInPlayer, Player, check_player

SCRIPTED = {"heuristic": HEURISTIC, "random": RANDOM}

Opponents: TypeAlias = str | os.PathLike[str] | Player | list[Any] | tuple[Any, ...]


def _named_player(name: str, game: Game[Any], rules: Rules) -> Any:
    """The envs do not import the agents, which offer their players through the package's metadata instead."""
    from importlib.metadata import entry_points

    for offer in entry_points(group="dungeon_envs", name="opponents"):
        return offer.load()(name, game, rules)
    return choose(name, SCRIPTED, "opponent")  # which refuses it


class SeatedPlayers:
    """The player objects at a batch of games, under the numbers that `state.controllers` knows them by."""

    def __init__(self) -> None:
        self.players: dict[int, Any] = {}

    def seat(self, opponents: Opponents, game: Game[Any], rules: Rules, controllers: Array) -> list[int]:
        """A controller for each other seat. Players that are in none of the games' `controllers` are let go."""
        others = rules.players - 1
        listed = is_list(opponents)
        lineup = list(opponents) if is_list(opponents) else [opponents]
        if listed and len(lineup) != others:
            raise InputError(f"opponents lists {len(lineup)}, but players={rules.players} leaves {others} other seats")
        lineup = [self._read(opponent, game, rules) for opponent in lineup]
        self.players = {number: player for number, player in self.players.items() if (controllers == number).any()}
        numbers = [entry if isinstance(entry, int) else self._admit(entry) for entry in lineup]
        return numbers if listed else numbers * others

    @staticmethod
    def _read(opponent: Any, game: Game[Any], rules: Rules) -> Any:
        if isinstance(opponent, str) and normalised(opponent) in SCRIPTED:
            return SCRIPTED[normalised(opponent)]
        if isinstance(opponent, str | os.PathLike):
            opponent = _named_player(os.fspath(opponent), game, rules)
        check_player(opponent, game, rules)
        if isinstance(opponent, BuiltInPlayer) and opponent.scripted:
            return SCRIPTED[opponent.scripted]
        return opponent

    def _admit(self, player: Any) -> int:
        known = (number for number, seated in self.players.items() if seated is player)
        number = next(known, max(self.players, default=-1) + 1)
        self.players[number] = player
        return number
