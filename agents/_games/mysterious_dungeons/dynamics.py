"""`exact_model` for Mysterious Dungeons: every position of a lone player on a fixed set."""

import functools
import math
from typing import Any

from dungeon_envs import Positions
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._contracts.dynamics import Dynamics, require_room_for_model
from .reach import empty_board, explore
from .solver import require_fixed_set, require_lone_player


def _position_count(params: Any) -> int:
    """In one game, when all spaces are open and no two tiles are alike. Rotations that look alike count as one."""
    spaces = int(params["rows"] * params["columns"])
    tiles = int(params["tiles"])
    ways = [1] + [0] * tiles  # to choose and turn 0 tiles, 1 tile and so on
    for looks in params["looks"][:tiles].tolist():
        for laid in range(tiles, 0, -1):
            ways[laid] += looks * ways[laid - 1]
    return sum(math.perm(spaces, laid) * ways[laid] * (tiles - laid) for laid in range(spaces))


def dynamics(rules: TileRules) -> Dynamics:
    (params,) = GAME.pack(rules)
    require_lone_player(params)
    require_fixed_set(params)
    require_room = functools.partial(
        require_room_for_model,
        observation_size=GAME.observation_size(params),
        actions=GAME.action_count(params),
        mend="Use a smaller board or fewer tiles: 2 by 2 spaces with 5 tiles make 37,000 at most.",
    )
    require_room(_position_count(params) * rules.series)
    reach = explore(empty_board(rules), Positions.masks, require_room)
    return Dynamics(
        observations=reach.observations(),
        masks=reach.masks(),
        starts=reach.starts,
        start_reward=0.0,
        rewards=reach.moves.rewards,
        afterstates=reach.moves.afterstates,
        transitions=reach.transitions,
        best_score=float(reach.starts @ reach.best_values()),
        values_and_visits=reach.values_and_visits,
    )
