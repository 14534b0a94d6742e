"""`random`, `heuristic` and `optimal`. As opponents, the first two run inside the env's kernel."""

from typing import Any

import numpy as np

from dungeon_envs._core import planning
from dungeon_envs._core.game import Game, Rules
from dungeon_envs._core.position import position_from
from dungeon_envs._games.dungeon_dice.game import GAME as DICE
from dungeon_envs._jit.compiling import Array

from .base import OwnPlayer, Sampling


class RandomPlayer(Sampling, OwnPlayer):
    _scripted = "random"

    def probabilities(self, observations: Array, masks: Array) -> Array:
        legal = np.asarray(masks) != 0
        if legal.ndim != 2 or not legal.any(axis=1).all():
            raise ValueError("masks must be shaped (batch, actions), with a legal action in each row")
        return np.asarray(legal / legal.sum(axis=1, keepdims=True))


class HeuristicPlayer(OwnPlayer):
    _scripted = "heuristic"

    def act(self, observations: Array, masks: Array) -> Array:
        batch, all_params = self._game.read_observations(observations)
        actions = np.empty(len(batch), np.int64)
        if not planning.heuristic_all(all_params, np.zeros(1, self._game.state_dtype), batch, actions):
            raise self._game.not_an_observation()
        if masks is not None:
            allowed = self._game.read_masks(masks, len(batch), all_params[0]) != 0
            for row in np.flatnonzero(~allowed[np.arange(len(batch)), actions]):
                position = position_from(self._game, batch[row], 0)
                others = np.flatnonzero(allowed[row] & position.action_mask())
                if len(others):
                    actions[row] = self._game.second_choice(
                        position._all_params, position._states, actions[row], others
                    )
        return actions


class OptimalPlayer(OwnPlayer):
    """Plays the solution of whichever rules its observations state."""

    def _check_fits(self, game: Game[Any], rules: Rules) -> None:
        from .._games.dungeon_dice.solution import solution_for

        super()._check_fits(game, rules)
        solution_for(rules)  # type: ignore[arg-type]

    def act(self, observations: Array, masks: Array) -> Array:
        from .._games.dungeon_dice.solution import solution_for

        rules = DICE.observed_rules(DICE.read_observations(np.asarray(observations)[:1])[0][0])
        return solution_for(rules)._look_up(observations, masks, np.empty((0, 0)))
