"""Perfect play of a small tile set, for a lone player."""

import functools
import itertools
import math
import threading
from typing import Any

import numpy as np

from dungeon_envs._api import (
    Array,
    Game,
    InputError,
    Rules,
    deal_seeds,
    mark_game_knowledge,
    observed_array,
    opening,
    require_memory,
    unpack,
)
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.state import FIRST_SIDES, POINTS, ROTATIONS, SIDES
from dungeon_envs._games.mysterious_dungeons.words import tile_words

from ..._common.progress import tracked
from ..._common.spelling import as_command
from ..._contracts.solving import NotExact, Solution
from ..._players.base import OwnPlayer
from .expectimax import LIST_HEAD, LISTED_ROUNDS, MEMORY, MOVE, PLACEMENT, SLOTS_IN_A_BUCKET, Work, action_gains
from .twins import kinds_of

MAX_POSITIONS = 2 * 10**7
_POSITIONS_FOR_EACH_LIST = 32


def position_estimate(params: Any) -> int:
    """Roughly how many the solver remembers: for each round, the filled spaces, the drawn tiles and the frontiers.

    Each tile that is laid was measured to multiply the frontiers by about half the number of spaces.
    """
    spaces = int(params["rows"] * params["columns"])
    tiles = int(params["tiles"])
    return round(sum(math.comb(spaces, laid) * math.comb(tiles, laid) * (spaces / 2) ** laid for laid in range(spaces)))


def each_is_small(params: Any) -> bool:
    """Whether its set can be solved, or each of its generated sets."""
    return bool(params["players"] == 1 and position_estimate(params) <= MAX_POSITIONS)


def is_small(params: Any) -> bool:
    return each_is_small(params) and not params["generated"]


def require_lone_player(params: Any) -> None:
    if params["players"] > 1:
        raise NotExact(f"{GAME.name} has exact values for a lone player only, not for players={params['players']}")


def require_fixed_set(params: Any) -> None:
    if params["generated"]:
        raise NotExact(
            "a generated set is new for each episode, so it has no one solution. Write one out with "
            f"{as_command('tiles.generate')}, and name that file."
        )


def require_each_small(params: Any) -> None:
    require_lone_player(params)
    if position_estimate(params) > MAX_POSITIONS:
        raise NotExact(
            f"this tile set is too large to solve: its {params['rows'] * params['columns']} spaces and "
            f"{params['tiles']} tiles make about {position_estimate(params):.2g} positions, and the limit is "
            f'{MAX_POSITIONS:.0e}. Try tile_set="small", or a generated set with board="2x3".'
        )


def require_small(params: Any) -> None:
    require_each_small(params)
    require_fixed_set(params)


class Solver:
    """It solves what it is asked about, and remembers. Its values are for one game of a series."""

    def __init__(self, all_params: Array) -> None:
        self._lock = threading.Lock()
        (params,) = all_params
        spaces = int(params["rows"] * params["columns"])
        tiles = int(params["tiles"])
        wanted = 3 * position_estimate(params) // 2  # a memory that fills up makes it far slower
        slots = 1 << max(wanted.bit_length(), 16)
        lists = (slots // _POSITIONS_FOR_EACH_LIST, LISTED_ROUNDS * ROTATIONS)
        require_memory(
            slots * MEMORY.itemsize + math.prod(lists) * PLACEMENT.itemsize,
            "solving this tile set",
            "Use a smaller one.",
        )

        faces = params["faces"][: tiles * ROTATIONS].reshape(tiles, ROTATIONS, -1)
        kinds = kinds_of(params)
        counted = faces[:, 0, FIRST_SIDES, None] >> np.arange(SIDES) & 1  # each room at its first side only
        self._work = Work(
            memory=np.zeros((slots // SLOTS_IN_A_BUCKET, SLOTS_IN_A_BUCKET), MEMORY),
            kinds=kinds,
            tile_keys=deal_seeds(0, tiles)[kinds],
            list_heads=np.zeros(lists[0], LIST_HEAD),
            lists=np.zeros(lists, PLACEMENT),
            placements=np.zeros(spaces * ROTATIONS, PLACEMENT),
            treasure=(faces[:, 0, POINTS : POINTS + SIDES].clip(min=0) * counted).sum(axis=1),
            moves=np.zeros((spaces, tiles, spaces * ROTATIONS), MOVE),
            counts=np.zeros((spaces, tiles), np.int64),
            copies=np.zeros((spaces, tiles), np.int64),
        )

    def gains(self, observations: Any, masks: Any = None, best_only: bool = False) -> Array:
        """The mean points that each action wins in the rest of this game, or NaN."""
        batch, all_params = GAME.read_observations(observations)
        out = np.full((len(batch), GAME.action_count(all_params[0])), np.nan)
        allowed = GAME.read_masks(np.ones(out.shape, bool) if masks is None else masks, len(batch), all_params[0])
        with self._lock:
            if not action_gains(all_params, np.zeros(1, GAME.state_dtype), self._work, batch, allowed, best_only, out):
                raise GAME.not_an_observation()
        return out


def _set_of(observations: Array, all_params: Array) -> Array:
    """The part of each observation that states the board, the variant and the tiles."""
    layout = GAME.layout(all_params[0])
    return observations[:, layout["step_by_step"] : layout["unseen"][0]]


_SOLVERS: dict[bytes, Solver] = {}
_SOLVERS_LOCK = threading.Lock()


def solver_for(observation: Array) -> Solver:
    """The two latest are kept."""
    mark_game_knowledge()
    all_params = unpack(GAME, observation)[0]
    require_small(all_params[0])
    key = observation[:2].tobytes() + _set_of(observation[None], all_params).tobytes()
    with _SOLVERS_LOCK:
        if key not in _SOLVERS:
            for old in list(_SOLVERS)[:-1]:
                del _SOLVERS[old]
            _SOLVERS[key] = Solver(all_params)
        return _SOLVERS[key]


def gains_on_any_sets(observations: Array, masks: Any = None, best_only: bool = False) -> Array:
    """`Solver.gains`, where each row may have a set of its own."""
    batch, all_params = GAME.read_observations(observations)
    out = np.empty((len(batch), GAME.action_count(all_params[0])))
    stated = _set_of(batch, all_params)
    allowed = GAME.read_masks(np.ones(out.shape, bool) if masks is None else masks, len(batch), all_params[0])
    new_sets = 1 + np.flatnonzero((stated[1:] != stated[:-1]).any(axis=1))
    runs = [slice(start, stop) for start, stop in itertools.pairwise([0, *new_sets, len(batch)])]
    for rows in tracked(runs, "solving each set"):
        out[rows] = solver_for(batch[rows.start]).gains(batch[rows], allowed[rows], best_only)
    return out


class TileSolution(Solution):
    def __init__(self, rules: TileRules) -> None:
        require_small(GAME.pack(rules)[0])
        start = opening(GAME, rules)
        self._rules = rules
        self._firsts = [start.copy().force(tile) for tile, _ in start.chance_outcomes()]
        self._solver = solver_for(self._firsts[0].observation())
        self._gains = [
            self._solver.gains(first.observation()[None], best_only=True)[0]
            for first in tracked(self._firsts, "solving for each first tile")
        ]
        self._one_game = float(np.nanmax(self._gains, axis=1).mean())

    @property
    def value(self) -> float:
        return self._one_game * self._rules.series

    def action_values(self, observations: Any) -> Array:
        """A value is the mean final score."""
        mark_game_knowledge()
        array = observed_array(observations)
        batch = np.atleast_2d(array)
        own = self._firsts[0].observation()[None]
        all_params = GAME.pack(self._rules)
        if batch.shape[1:] != own.shape[1:] or (_set_of(batch, all_params) != _set_of(own, all_params)).any():
            raise InputError("these observations are from other rules than the ones that were solved")
        fields = GAME.decode_any(batch)
        later_games = (self._rules.series - 1 - fields["games_done"]) * self._one_game
        values = self._solver.gains(batch) + (fields["scores"][:, 0] + later_games)[:, None]
        is_over = fields["games_done"] == self._rules.series
        values[is_over, 0] = fields["scores"][is_over, 0]  # a game that is over offers action 0
        return np.asarray(values[0] if array.ndim == 1 else values)

    def strategy(self) -> list[dict[str, Any]]:
        tiles = GAME.tile_set(self._rules, GAME.pack(self._rules)[0]).tiles
        rows = [
            [tile_words(tile), first.describe(int(np.nanargmax(gains))), f"{np.nanmax(gains):.3f}"]
            for tile, first, gains in zip(tiles, self._firsts, self._gains, strict=True)
        ]
        return [
            {"title": "Where the first tile goes", "columns": ["tile", "a best placement", "mean points"], "rows": rows}
        ]

    def as_dict(self) -> dict[str, Any]:
        head = {"game": GAME.name, "rules": self._rules.as_dict(), "metric": GAME.tally.name}
        return head | {"value": self.value, "strategy": self.strategy()}


@functools.lru_cache(maxsize=2)
def solution_for(rules: TileRules) -> TileSolution:
    return TileSolution(rules)


class OptimalPlayer(OwnPlayer):
    """Plays the solution of whichever set its observations state."""

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        super().check_fits(game, rules)
        assert isinstance(rules, TileRules)
        require_each_small(GAME.pack(rules)[0])
        if not GAME.rules_vary(rules):
            solution_for(rules)

    def is_slow(self, rules: Rules) -> bool:
        assert isinstance(rules, TileRules)
        return GAME.rules_vary(rules)

    def act(self, observations: Array, masks: Array) -> Array:
        gains = gains_on_any_sets(observations, masks, best_only=True)
        return np.asarray(np.nan_to_num(gains, nan=-np.inf).argmax(axis=1))
