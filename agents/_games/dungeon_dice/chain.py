"""Dungeon Dice from turn to turn: a Markov chain over scores, solved as a sparse linear system.

A score is the mover's cards and the opponent's. A value is the mover's: minus the turns still needed by a lone player,
or the chance of winning less the chance of losing.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve

from dungeon_envs._api import Array, require_memory
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import MAX_TURNS

from ..base import NotExact
from .graph import build_graph
from .turns import best_turns, chosen_turns

# Each turn is given this chance of ending the game as a tie. It moves no value by more than about 1e-10, and keeps the
# system solvable when nobody ever banks.
LEAK = 1e-13
MAX_POSITIONS = 125 * 10**6
_DECISIONS, _TARGETS = 3000, 150  # of a turn without hot dice, at most
_TOLERANCE = 1e-12
_NEWTON_STEPS, _MAX_STEPS = 50, 5000
_SINGLE_STEPS, _NOTHING_LEFT = 10_000, 1e-16


class BestPlay(NamedTuple):
    values: Array  # of each target at each score; column 0 is the start of the turn
    visits: Array


class Chain:
    def __init__(self, rules: DiceRules) -> None:
        self.rules, self.lone = rules, rules.players == 1
        self.graph = build_graph(rules)
        self.junctions = len(self.graph.links.lost)
        self.targets = self.junctions + len(self.graph.endings)
        self.size = rules.goal**rules.players
        self.cards, self.rival_cards = np.divmod(np.arange(self.size), self.size // rules.goal)
        mine = self.cards[:, None] + self.graph.endings[:, 0]
        theirs = np.maximum(self.rival_cards[:, None] + self.graph.endings[:, 1], 0)
        self.escapes = mine >= rules.goal
        self.next_score = np.where(self.escapes, 0, mine if self.lone else theirs * rules.goal + mine)

    def visits(self, choices: Array) -> Array:
        """How often a policy's turn meets each target, from its chance of each edge at each score."""
        visits = np.empty((self.size, self.targets))
        chosen_turns(self.graph.links, choices, visits, np.empty(self.targets))
        return visits

    def passes(self, visits: Array, leak: float = LEAK) -> Any:
        """The matrix of chances that a turn hands each score to the next mover."""
        chances = visits[:, self.junctions :] * ~self.escapes * (1 - leak)
        rows, endings = chances.nonzero()
        return sparse.csr_array((chances[rows, endings], (rows, self.next_score[rows, endings])), (self.size,) * 2)

    def escape(self, visits: Array) -> Array:
        """The chance of escaping in this turn."""
        return np.asarray((visits[:, self.junctions :] * self.escapes).sum(axis=1))

    def total(self, steps: Any, gains: Array) -> Array:
        """The x with x = gains + steps @ x."""
        return np.asarray(spsolve((sparse.identity(self.size) - steps).tocsc(), gains)).reshape(-1)

    def lone_values(self, visits: Array) -> Array:
        return self.total(self.passes(visits), np.full(self.size, -1.0))

    def duel_values(self, mine: Array, theirs: Array, loss: float = -1.0) -> tuple[Array, Array]:
        """My value when I move, and when they do. An escape of theirs is worth `loss`."""
        my_passes, their_passes, their_gain = self.passes(mine), self.passes(theirs), loss * self.escape(theirs)
        moving = self.total(my_passes @ their_passes, self.escape(mine) + my_passes @ their_gain)
        return moving, their_gain + their_passes @ moving

    def still_playing(self, first: Array, second: Array | None, turns: int) -> Array:
        """The chance of each score after so many turns, in which two policies alternate, or one plays alone."""
        passes = self.passes(first)
        rounds, extra_turn = (turns, False) if second is None else divmod(turns, 2)
        one_round = passes if second is None else passes @ self.passes(second)
        chances = _after_steps(np.eye(1, self.size)[0], one_round, rounds)
        return np.asarray(chances @ passes if extra_turn else chances)

    def best_play(self, against: Array | None = None) -> BestPlay:
        """Policy iteration: alone, against a policy's `visits`, or against best play."""
        values = (self.cards - self.rules.goal) * float(self.lone)
        replies = None if against is None else (self.passes(against), self.escape(against))
        for step in range(_MAX_STEPS):
            after = values if self.lone else -values if replies is None else replies[0] @ values - replies[1]
            best = self._best_turns(after)
            if np.abs(best.values[:, 0] - values).max() <= _TOLERANCE * max(np.abs(values).max(), 1):
                return best
            if self.lone:
                values = self.lone_values(best.visits)
            elif against is not None:
                values = self.duel_values(best.visits, against)[0]
            elif step < _NEWTON_STEPS:
                values = self.total(-self.passes(best.visits), self.escape(best.visits))
            else:  # improving both sides at once can go round in circles; plain value iteration cannot
                values = best.values[:, 0]
        raise ArithmeticError(f"the solver did not converge for {self.rules}")

    def _best_turns(self, after: Array) -> BestPlay:
        """The best turn at each score, when `after` is what each score is worth to whoever hands it on."""
        values, visits = np.zeros((2, self.size, self.targets))
        values[:, self.junctions :] = np.where(self.escapes, not self.lone, (1 - LEAK) * after[self.next_score])
        values[:, self.junctions :] -= self.lone
        links = self.graph.links
        best_turns(links, self.rival_cards, values, visits, np.empty(len(links.target)), np.empty(self.targets))
        return BestPlay(values, visits)


def _after_steps(chances: Array, step: Any, count: int) -> Array:
    """`chances @ step ** count`, for a count that may be a billion."""
    backwards = step.T.tocsr()
    for _ in range(min(count, _SINGLE_STEPS)):
        if chances.sum() < _NOTHING_LEFT:
            return np.zeros_like(chances)
        chances = backwards @ chances
    if count > _SINGLE_STEPS:  # games that hardly end: squaring the matrix covers the rest quickly
        live = np.flatnonzero(np.isfinite(dijkstra(step, indices=np.flatnonzero(chances), min_only=True)))
        require_memory(32 * len(live) ** 2, "following games for so many turns", "Use a smaller max_turns.")
        chances[live] = chances[live] @ np.linalg.matrix_power(step[live][:, live].toarray(), count - _SINGLE_STEPS)
    return chances


def position_count(rules: DiceRules) -> int:
    """An upper bound, known before any work is done."""
    return int(rules.goal**rules.players * _DECISIONS * (rules.goal + 1 if rules.hot_dice else 1))


def chain_for(rules: DiceRules) -> Chain:
    if rules.players > 2:
        raise NotExact(
            f"exact values exist for one or two players, not {rules.players}: with more, the best move depends on "
            "whom the others choose to challenge, so the game has no single value"
        )
    variant = " with hot_dice" if rules.hot_dice else ""
    positions, what = position_count(rules), f"solving for goal={rules.goal}{variant}"
    require_memory(positions / _DECISIONS * _TARGETS * 40, what, "Use a smaller goal.")
    if positions > MAX_POSITIONS:
        raise ValueError(
            f"{what} takes about {positions:,} positions, too many for memory and time: the limit is "
            f"{MAX_POSITIONS:,}. Use a smaller goal."
        )
    return _chain(rules.model_copy(update={"max_turns": MAX_TURNS}))


_chain = functools.lru_cache(maxsize=4)(Chain)
