"""What each move is worth, for hints: exactly where that can be had, and otherwise by a shipped network."""

from typing import NamedTuple

import numpy as np

from dungeon_envs._core.game import Rules
from dungeon_envs._core.position import Position
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._jit.compiling import Array

from .._games.dungeon_dice.solution import solution_for
from .._games.mysterious_dungeons.endgame import QUICK_ROUNDS, endgame_values
from .._network.arithmetic import score
from .._network.moves import describe
from .._notes import LIMIT_MATTERS
from .._players.pretrained import fitting_policy, shipped, tile_policy


class Advice(NamedTuple):
    values: Array  # for each action; higher is better, and NaN is none
    unit: str
    sign: int  # what a value is multiplied by to be read in that unit; 0 where the values only rank the moves

    def loss(self, action: int) -> float:
        return float(np.nanmax(self.values) - self.values[action])


def _estimates(position: Position, policy: str, alone: bool) -> Array:
    """Actions are judged one at a time, so that each of several that lead to the same thing has a value."""
    masks = np.diag(position.action_mask())[position.legal_actions()]
    moves = describe(position._game, np.tile(position.observation(), (len(masks), 1)), masks, rivals=not alone)
    values = np.full(masks.shape[1], np.nan)
    values[moves.actions] = moves.gains + score(shipped(policy, policy)._weights, moves)[1]
    return values


def advise(position: Position, rules: Rules) -> Advice:
    if isinstance(rules, TileRules):
        view, own_points = position.view(), "; it ignores the other players" if rules.players > 1 else ""
        exact = endgame_values(position.observation()) if view["boards"][0].count(None) <= QUICK_ROUNDS else None
        if exact is not None:
            return Advice(exact, f"mean final score, exact{own_points}", 1)
        policy = tile_policy(rules.tile_set == "standard", rules.step_by_step, players=1)
        return Advice(
            _estimates(position, policy, True).clip(max=0), f"points missed from here on, estimated{own_points}", -1
        )
    assert isinstance(rules, DiceRules)
    try:
        solution = solution_for(rules)
    except ValueError:  # three or more players, or a goal too large to solve
        policy = fitting_policy(position._game, DiceRules(players=rules.players))
        opponent = "itself" if rules.players == 2 else "heuristic"
        trained = "alone" if rules.players == 1 else f"against {opponent}"
        words = f"no exact values here; in the order of the policy {policy}, trained {trained} under the default rules"
        return Advice(_estimates(position, policy, False), words, 0)
    limited = solution._truncated_chance(rules.max_turns) > LIMIT_MATTERS
    values, kind = (
        solution.action_values(position.observation()),
        "exact with no limit on turns" if limited else "exact",
    )
    if rules.players == 1:
        return Advice(values, f"turns still needed, {kind}", -1)
    return Advice(values, f"chance of winning against perfect play, {kind}", 1)
