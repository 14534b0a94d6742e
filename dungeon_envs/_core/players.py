"""Player objects: seating them as opponents, and asking them for actions."""

import os
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np

from .._input.checks import choose, plain, shown
from .._jit.compiling import Array
from .driver import HEURISTIC, RANDOM
from .game import Game, Rules, whole_numbers

SCRIPTED = {"heuristic": HEURISTIC, "random": RANDOM}


class Player(Protocol):
    """Anything that picks one legal action for each row of observations and masks."""

    def act(self, observations: Array, masks: Array) -> Any: ...


Opponents: TypeAlias = str | os.PathLike[str] | Player | list[Any] | tuple[Any, ...]


def name_of(player: object) -> str:
    name = player if isinstance(player, str) else getattr(player, "name", None)
    return name if isinstance(name, str) else type(player).__name__


def check_player(player: Any, game: Game[Any], rules: Rules) -> None:
    """The project's own players have `_check_fits`, which refuses a game that they cannot play."""
    if isinstance(player, type) or not callable(getattr(player, "act", None)):
        raise TypeError(f"{shown(player)} is not a player: it needs to be an object with act(observations, masks)")
    if hasattr(player, "_check_fits"):
        player._check_fits(game, rules)


def consult(player: Any, method: str, *arguments: Any) -> Any:
    try:
        return getattr(player, method)(*arguments)
    except Exception as error:
        raise ValueError(f"the player {shown(name_of(player))} raised {type(error).__name__}: {error}") from error


def ask(player: Any, observations: Array, masks: Array) -> Array:
    """A player's actions, checked."""
    answer = consult(player, "act", observations, masks.astype(bool))
    who = f"the player {shown(name_of(player))}"
    actions = whole_numbers(answer, f"the actions of {who}")
    if actions.shape != (len(masks),):
        raise ValueError(f"{who} returned actions shaped {actions.shape}, where {(len(masks),)} was needed")
    actions = actions.astype(np.int64)
    legal = (actions >= 0) & (actions < masks.shape[1])
    legal &= masks[np.arange(len(masks)), actions * legal] != 0
    if not legal.all():
        row = int(legal.argmin())
        allowed = shown(np.flatnonzero(masks[row]).tolist())
        raise ValueError(f"{who} returned the illegal action {actions[row]}, where its mask allowed {allowed}")
    return actions


def seed_players(players: Iterable[Any], seed: int) -> None:
    for number, player in enumerate(players):
        if callable(getattr(player, "seed", None)):
            consult(player, "seed", int(np.random.SeedSequence(seed, spawn_key=(number,)).generate_state(1)[0] >> 1))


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
        """A controller for each other seat. Guests that are in none of the games' `controllers` are let go."""
        others = rules.players - 1
        listed = isinstance(opponents, list | tuple)
        lineup = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
        if listed and len(lineup) != others:
            raise ValueError(f"opponents lists {len(lineup)}, but players={rules.players} leaves {others} other seats")
        lineup = [self._read(opponent, game, rules) for opponent in lineup]
        self.players = {number: player for number, player in self.players.items() if (controllers == number).any()}
        numbers = [entry if isinstance(entry, int) else self._admit(entry) for entry in lineup]
        return numbers if listed else numbers * others

    @staticmethod
    def _read(opponent: Any, game: Game[Any], rules: Rules) -> Any:
        if isinstance(opponent, str) and plain(opponent) in SCRIPTED:
            return SCRIPTED[plain(opponent)]
        if isinstance(opponent, str | os.PathLike):
            opponent = _named_player(os.fspath(opponent), game, rules)
        check_player(opponent, game, rules)
        return SCRIPTED.get(getattr(opponent, "_scripted", ""), opponent)

    def _admit(self, player: Any) -> int:
        known = (number for number, player in self.players.items() if player is player)
        number = next(known, max(self.players, default=-1) + 1)
        self.players[number] = player
        return number
