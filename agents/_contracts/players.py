"""A game's own players, its shipped policies, and what networks see of it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from dungeon_envs import Player
from dungeon_envs._api import Array, InputError

from .._common.spelling import as_command
from .game_part import GamePart, R
from .moves import MoveFeatures
from .solving import NotExact


class PlayerSupport(GamePart[R]):
    moves: MoveFeatures | None = None  # what the move network sees
    # Its own encodings by name. Each is made from the rules that it is for, and the params that observations state.
    encodings: Mapping[str, Callable[[R, Any], Callable[[Array], Array]]] = MappingProxyType({})
    policies: Path | None = None  # the folder of shipped policies
    policies_fit_any_size = False  # whether those play boards and tables of other sizes than they trained on
    own_players: Sequence[str] = ()  # built-in names besides random, heuristic and pretrained
    solved_player = "optimal"  # the name of the one that plays as `solve` does, at any table

    def make_player(self, kind: str, name: str, guide: Player | None, budget: int | None) -> Player:
        """The player of one of the `own_players`. `guide` is the policy after the colon of its name."""
        raise NotImplementedError

    def best_response(self, rules: R, name: str, opponent: Player) -> Player:
        """To a table with `opponent` in every other seat."""
        raise NotExact(f"{self.game.name} has no exact best responses")

    def fitting_policy(self, rules: R) -> str:
        """The shipped policy that `pretrained` stands for."""
        raise InputError(f"no pretrained policy fits {self.game.name}. Train one with {as_command('train')}.")

    def search_guide(self, rules: R) -> str | None:
        """The shipped policy that guides `search`, if the game has one."""
        return None

    def version_1_policies(self, rules: R) -> dict[str, str]:
        """The policies that `pretrained` and `search` stand for in a run's config of version 1."""
        return {}
