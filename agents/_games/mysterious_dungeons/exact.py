"""A lone player on a small tile set, without sampling: every order of the tiles is played out."""

import math
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Positions
from dungeon_envs._api import Array, name_of, quoted
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._common.notes import note
from ..._common.progress import tracked
from ..._common.spelling import as_command
from ..._contracts.solving import NO_LOSS, NotExact
from ..._contracts.value_tables import ValueTable, empty_columns
from ..._evaluation.mistakes import kind_costs
from ..._players.asking import probabilities_of, values_of
from .mistakes import KINDS, on_the_same_space, sort
from .reach import Reach, distinct, empty_board, explore, unseen_tiles
from .solver import OptimalPlayer, gains_on_any_sets, require_small, solution_for

MAX_REACHED = 500_000
_POSITIONS_PLAYED_ON_AT_ONCE = 2**16
_POSITIONS_SOLVED_AT_ONCE = 1024
_MISTAKES_SORTED_AT_ONCE = 2**15


def _orders(tiles: int, spaces: int) -> int:
    """A player that does not act at random reaches one position for each order of the tiles so far."""
    return sum(math.perm(tiles, drawn) for drawn in range(1, spaces + 1))


def reached_count(rules: TileRules) -> int:
    (params,) = GAME.pack(rules)
    return _orders(params["tiles"], params["rows"] * params["columns"])


def _explore_with(player: Any, roots: Positions) -> Reach:
    def policy(positions: Positions) -> Array:
        return probabilities_of(player, positions.observations(), positions.masks())

    return explore(roots, policy, lambda count: _require_few(player, count))


def _require_few(player: Any, count: int) -> None:
    if count > MAX_REACHED:
        raise NotExact(
            f"the player {quoted(name_of(player))} reaches {count:,} positions or more on this tile set, too many to "
            f"ask it about: the limit is {MAX_REACHED:,}. Use a smaller set, or sample it, or find its regret with "
            f"{as_command('analyse')}."
        )


def reach_of(rules: TileRules, player: Any) -> Reach:
    """All of the player's games."""
    require_small(GAME.pack(rules)[0])
    if rules.series > 1:
        raise NotExact("exact evaluation is of one game, not of a series. Use series=1, or sample it.")
    _require_few(player, reached_count(rules))
    return _explore_with(player, empty_board(rules))


def mean_score(reach: Reach) -> float:
    return float(reach.starts @ reach.values(reach.moves.probabilities))


def in_fixed_order(observations: Array) -> Array:
    """Rows, by the bytes of their observations. A `Reach` has the order of their hashes, which is no promise."""
    return observations.view(f"V{observations.strides[0]}").ravel().argsort(kind="stable")


class Evaluator:
    def __init__(self, rules: TileRules) -> None:
        require_small(GAME.pack(rules)[0])
        self._rules = rules

    def check(self, player: Any) -> None:
        reach_of(self._rules, player)

    def results(self, player: Any, diagnose: bool = False) -> dict[str, Any]:
        try:
            reach = reach_of(self._rules, player)
        except NotExact:
            if not isinstance(player, OptimalPlayer):
                raise
            note(f"there are too many games to play out, so the mean of {quoted(player.name)} is the solver's value.")
            return dict.fromkeys(("mean", "best_possible"), solution_for(self._rules).value)
        results: dict[str, Any] = {"mean": mean_score(reach), "best_possible": solution_for(self._rules).value}
        if diagnose:
            results["kinds"] = mistakes_in(reach).kind_costs()
        if diagnose and hasattr(player, "values"):
            values, visits = reach.values_and_visits(reach.moves.probabilities)
            errors = values_of(player, reach.observations(), reach.masks()) - values
            results["value_error"] = float(np.sqrt(np.average(errors**2, weights=visits)))
        return results


class Mistakes(NamedTuple):
    """A row for each wrong move."""

    positions: Array  # its row in the `Reach`
    actions: Array
    times: Array  # the probability that a game has it
    losses: Array
    best: Array
    kinds: Array

    def kind_costs(self) -> list[dict[str, Any]]:
        return kind_costs(KINDS, np.bincount(self.kinds, self.times * self.losses, len(KINDS)))


def mistakes_in(reach: Reach) -> Mistakes:
    """Only the best actions, and those on the spaces that are played, need to be solved."""
    moves = reach.moves
    observations = reach.observations()
    best_gains = gains_on_any_sets(observations, best_only=True)
    first_moves = np.searchsorted(moves.positions, np.arange(len(reach)))
    on_played_spaces = np.logical_or.reduceat(on_the_same_space(moves.actions, best_gains.shape[1]), first_moves)
    gains = np.fmax(best_gains, gains_on_any_sets(observations, on_played_spaces))
    losses = np.nanmax(gains, axis=1)[moves.positions] - gains[moves.positions, moves.actions]

    is_wrong = losses > NO_LOSS
    positions = moves.positions[is_wrong]
    actions = moves.actions[is_wrong]
    best, kinds = np.empty((2, len(actions)), np.int64)
    for start in range(0, len(actions), _MISTAKES_SORTED_AT_ONCE):
        part = slice(start, start + _MISTAKES_SORTED_AT_ONCE)
        best[part], kinds[part] = sort(observations[positions[part]], actions[part], gains[positions[part]])
    times = reach.visits(moves.probabilities)[positions] * moves.probabilities[is_wrong]
    return Mistakes(positions, actions, times, losses[is_wrong], best, kinds)


def _final_scores(player: Any, afterstates: Positions, spaces_left: int) -> Array:
    """The mean final score from some afterstates of one round, when the player goes on playing."""
    scores = afterstates.returns()[:, 0]
    if not spaces_left:
        return scores
    at_once = max(_POSITIONS_PLAYED_ON_AT_ONCE // _orders(unseen_tiles(afterstates), spaces_left), 1)
    doing = f"playing on after every action that leaves {spaces_left} spaces"
    for start in tracked(range(0, len(afterstates), at_once), doing):
        roots = afterstates[start : start + at_once]
        reach = _explore_with(player, roots)
        scores[start : start + at_once] += (reach.transitions @ reach.values(reach.moves.probabilities))[: len(roots)]
    return scores


def _action_values(player: Any, reach: Reach) -> Array:
    """The mean final score after each action, also after those that the player would not take."""
    parts = []
    for laid, positions in enumerate(reach.rounds, start=1):
        parents, actions, _, afterstates = positions.expand()
        firsts, copies = distinct(afterstates.keys())
        values = np.full(positions.masks().shape, np.nan)
        values[parents, actions] = _final_scores(player, afterstates[firsts], len(reach.rounds) - laid)[copies]
        parts.append(values)
    return np.concatenate(parts)


def value_table(rules: TileRules, player: Any) -> ValueTable:
    reach = reach_of(rules, player)
    (params,) = GAME.pack(rules)
    columns = empty_columns(len(reach), GAME.observation_size(params), GAME.action_count(params), "Use fewer tiles.")
    observations = reach.observations()
    order = in_fixed_order(observations)
    to_come, visits = reach.values_and_visits(reach.moves.probabilities)
    observations.take(order, axis=0, out=columns.observations)
    columns.masks[:] = reach.masks()[order]
    columns.visits[:] = visits[order]
    columns.values[:] = (reach.points_so_far() + to_come)[order]
    columns.action_values[:] = _action_values(player, reach)[order]
    for start in tracked(range(0, len(reach), _POSITIONS_SOLVED_AT_ONCE), "solving each action"):
        rows = slice(start, start + _POSITIONS_SOLVED_AT_ONCE)
        columns.best_action_values[rows] = solution_for(rules).action_values(columns.observations[rows])
    return ValueTable(columns, OptimalPlayer("best-response", GAME))
