"""The one place where a player's name is parsed."""

import os
from collections.abc import Iterable
from typing import Any

from dungeon_envs._api import Game, Rules, is_list

from .best_response import BestResponse
from .game_players import GamePlayer, GuidedSearch
from .imported import Code, GivenObject
from .noisy import Noisy
from .policy_files import PolicyFile
from .pretrained import Pretrained
from .sb3 import Sb3
from .scripted import Baseline
from .spec import PlayerSpec

# The first kind that accepts a name gets it. A name that none accepts is the path of a policy.
KINDS: tuple[type[PlayerSpec], ...] = (
    Baseline,
    GamePlayer,
    GuidedSearch,
    Pretrained,
    BestResponse,
    Noisy,
    GivenObject,
    Sb3,
    Code,
)


def parse_player(name: str) -> PlayerSpec:
    for kind in KINDS:
        if spec := kind.parse(name, parse_player):
            return spec
    return PolicyFile(name, other_names=tuple(example for kind in KINDS for example in kind.examples))


def as_spec(player: Any) -> Any:
    """Parse a name or a path, or each of a list. A spec, a player object or None stays as it is."""
    if is_list(player):
        return [as_spec(one) for one in player]
    return parse_player(os.fspath(player)) if isinstance(player, str | os.PathLike) else player


def picked(players: Iterable[object], game: Game[Any], rules: Rules) -> dict[str, str]:
    """Say what each name that leaves the choice of a policy to us stands for."""
    specs = [spec for spec in map(as_spec, players) if isinstance(spec, PlayerSpec)]
    meanings = {spec.name: spec.pinned(game, rules).name for spec in specs}
    return {name: meant for name, meant in meanings.items() if meant != name}
