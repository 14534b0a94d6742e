"""A solved game: its value, and the value of every action in every position."""

import functools
from typing import Any

import numpy as np

from dungeon_envs._api import CHANCE, DECIDING, FINISHED, Array, Game, Rules, entry, observed_array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.observation import restore
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.rules import is_legal, play
from dungeon_envs._games.dungeon_dice.state import ACTIONS, MAX_TURNS

from ..._notes import LIMIT_MATTERS, note
from ..._players.base import OwnPlayer
from ..base import Solution
from .chain import BestPlay, Chain, chain_for
from .graph import junction_key
from .strategy import strategy_tables


@entry
def _best_actions(
    all_params: Array,
    states: Array,
    keys: Array,
    values: Array,
    observations: Array,
    masks: Array,
    best: Array,
    out: Array,
) -> bool:
    """The best action of each observation, and, if `out` has rows, the value of each. False for a wrong one."""
    params, state, after = all_params[0], states[0], states[1]
    lone = params.players == 1
    for row in range(len(observations)):
        if not restore(params, state, observations[row]):
            return False
        # The score is the one that the turn began with.
        score = (
            state.cards[0]
            if lone
            else state.cards[0] * params.goal + state.cards[1] + state.carried * (state.target > 0)
        )
        best[row], most = 0, -np.inf
        for action in range(ACTIONS if state.status == DECIDING and state.to_move == 0 else 0):
            if not (masks[row, action] and is_legal(params, state, action)):
                continue
            states[1] = state
            play(params, after, action)
            if after.status == CHANCE:
                key, junction = junction_key(params, after), 0
                span = len(keys)
                while span > 1:
                    half = span >> 1
                    junction, span = junction + half * (keys[junction + half] <= key), span - half
                if keys[junction] != key or score >= len(values):
                    return False
                value = values[score, 1 + junction]
            elif after.status == FINISHED:
                value = -1.0 if lone else 1.0
            else:
                value = (
                    values[after.cards[0], 0] - 1 if lone else -values[after.cards[1] * params.goal + after.cards[0], 0]
                )
            if len(out):
                out[row, action] = value
            if value > most:
                best[row], most = action, value
    return True


def as_reported(values: Any, lone: bool) -> Any:
    """Values as users read them: minus the turns still needed, or the chance of winning."""
    return values if lone else (values + 1) / 2


class DiceSolution(Solution):
    """Perfect play of Dungeon Dice under one set of rules. Exact values ignore `max_turns`."""

    def __init__(self, chain: Chain) -> None:
        self._chain, self._all_params = chain, GAME.pack(chain.rules)
        self.best: BestPlay = chain.best_play()

    @property
    def value(self) -> float:
        """A lone player's mean turns, or the chance that seat 0 wins."""
        return abs(float(as_reported(self.best.values[0, 0], self._chain.lone)))

    def action_values(self, observations: Any) -> Array:
        """For one observation or a batch, each action's value with perfect play after it, or NaN if it is illegal.

        A value is the chance of winning, or, for a lone player, minus the turns still needed, this one included.
        """
        array = observed_array(observations)
        batch = np.atleast_2d(array)
        out = np.full((len(batch), ACTIONS), np.nan)
        self.look_up(batch, np.ones(out.shape, bool), out)
        return np.asarray(as_reported(out[0] if array.ndim == 1 else out, self._chain.lone))

    def strategy(self) -> list[dict[str, Any]]:
        """Advice for a person, as tables with a `title`, `columns` and `rows`."""
        return strategy_tables(self._chain, self.best.values)

    def as_dict(self) -> dict[str, Any]:
        rules = self._chain.rules.model_dump(exclude={"max_turns"})
        metric = "turns" if self._chain.lone else "win_rate"
        return {"game": GAME.name, "rules": rules, "metric": metric, "value": self.value, "strategy": self.strategy()}

    def truncated_chance(self, max_turns: int) -> float:
        """How often a game of perfect play is cut off."""
        visits = self.best.visits
        return float(self._chain.still_playing(visits, None if self._chain.lone else visits, max_turns).sum())

    def look_up(self, observations: object, masks: object, out: Array) -> Array:
        batch, all_params = GAME.read_observations(observations)
        if all_params.tobytes() != self._all_params.tobytes():
            raise ValueError("these observations are from other rules than the ones that were solved")
        legal, best = GAME.read_masks(masks, len(batch), all_params[0]), np.empty(len(batch), np.int64)
        states = np.zeros(2, GAME.state_dtype)
        if not _best_actions(all_params, states, self._chain.graph.keys, self.best.values, batch, legal, best, out):
            raise GAME.not_an_observation()
        return best


def solution_for(rules: DiceRules) -> DiceSolution:
    return _solution(rules.model_copy(update={"max_turns": MAX_TURNS}))


@functools.lru_cache(maxsize=4)
def _solution(rules: DiceRules) -> DiceSolution:
    return DiceSolution(chain_for(rules))


def solve(rules: DiceRules) -> DiceSolution:
    solution = solution_for(rules)
    if (chance := solution.truncated_chance(rules.max_turns)) > LIMIT_MATTERS:
        note(
            f"these values are for the game with no limit on turns. With max_turns={rules.max_turns}, perfect "
            f"play is cut off with chance {chance:.3g}."
        )
    return solution


class OptimalPlayer(OwnPlayer):
    """Plays the solution of whichever rules its observations state."""

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        super().check_fits(game, rules)
        solution_for(rules)  # type: ignore[arg-type]

    def act(self, observations: Array, masks: Array) -> Array:
        rules = GAME.observed_rules(GAME.read_observations(np.asarray(observations)[:1])[0][0])
        return solution_for(rules).look_up(observations, masks, np.empty((0, 0)))
