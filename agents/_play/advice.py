"""What each move is worth, for hints: exactly where that can be had, and otherwise by a shipped network."""

from typing import NamedTuple

import numpy as np

from dungeon_envs._core.compiling import Array
from dungeon_envs._core.game import Rules
from dungeon_envs._core.position import Position
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from .._network.arithmetic import score
from .._network.moves import describe
from .._players.pretrained import fitting_policy, shipped, tile_policy
from .._solver.endgame import QUICK_ROUNDS, endgame_values
from .._solver.solution import solution_for


class Advice(NamedTuple):
    values: Array  # for each action; higher is better, and NaN is none
    unit: str
    sign: int  # what a value is multiplied by to be read in that unit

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
        view = position.view()
        exact = endgame_values(position.observation()) if view["boards"][0].count(None) <= QUICK_ROUNDS else None
        if exact is not None:
            return Advice(exact, "mean final score, exact", 1)
        policy = tile_policy(rules.tile_set == "standard", rules.step_by_step, players=1)
        return Advice(_estimates(position, policy, True).clip(max=0), "points missed from here on, estimated", -1)
    assert isinstance(rules, DiceRules)
    try:
        values = solution_for(rules).action_values(position.observation())
    except ValueError:  # three or more players, or a goal too large to solve
        outcomes = _estimates(position, fitting_policy(position._game, DiceRules(players=rules.players)), False)
        chances = (outcomes * (rules.players - 1) + 1) / rules.players
        return Advice(chances.clip(0, 1), "chance of winning, roughly estimated", 1)
    return (
        Advice(values, "turns still needed, exact", -1)
        if rules.players == 1
        else Advice(values, "chance of winning, exact", 1)
    )
