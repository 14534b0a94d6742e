"""Dungeon Dice from turn to turn: a Markov chain over scores, solved as a sparse linear system.

A *score* is the cards of each seat, counted from the mover's. A policy is summed up by its *turns*: at each score, the
probability of each ending. A *lineup* is the turns of each seat, counted from the player's. Values are in the envs'
rewards: minus the turns still needed by a lone player, or +1 for a win and a share of -1 for a loss.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import LinearOperator, gmres, spsolve

from dungeon_envs._api import Array, require_memory
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import MAX_TURNS

from ..._common.progress import counted
from ..._contracts.solving import NotExact
from .graph import build_graph, without_twins
from .turns import best_turns, chosen_values, greedy_choices

# Each turn is given this probability of ending the game as a tie. It moves no value by more than about 1e-10, and
# keeps the system solvable when nobody ever banks.
LEAK = 1e-13
MAX_POSITIONS = 125 * 10**6
_DECISIONS = 3000  # of a turn without hot dice, at most
_TARGETS = 150  # likewise
_TOLERANCE = 1e-12
_NEWTON_STEPS = 50
_MAX_STEPS = 5000
_SINGLE_STEPS = 10_000
_NOTHING_LEFT = 1e-16


class BestPlay(NamedTuple):
    """Each has a row for each score, and a column for each target. Column 0 is the start of the turn."""

    values: Array
    visits: Array  # counted on the first of any twins


class Chain:
    def __init__(self, rules: DiceRules) -> None:
        self.rules = rules
        self.players = rules.players
        self.lone = rules.players == 1
        self.loss = 0.0 if self.lone else -1 / (rules.players - 1)
        self.graph = build_graph(rules)
        self._short_links = without_twins(self.graph)
        self.junctions = len(self.graph.links.lost)
        self.targets = len(self.graph.twins)

        shape = (rules.goal,) * rules.players
        self.size = rules.goal**rules.players
        self.cards = np.column_stack(np.unravel_index(np.arange(self.size), shape))  # at each score
        self.escapes = self.cards[:, :1] + self.graph.endings[:, 0] >= rules.goal  # at each score, by each ending
        after = [self.cards[:, [seat]] + self.graph.endings[:, seat] for seat in range(rules.players)]
        self.next_score = np.ravel_multi_index(after[1:] + after[:1], shape, mode="clip")  # as the next mover counts it

    def turns(self, visits: Array) -> Array:
        return visits[:, self.junctions :]

    def passes(self, turns: Array, leak: float = LEAK) -> Any:
        """The matrix of probabilities that a turn hands each score to the next mover."""
        probabilities = turns * ~self.escapes * (1 - leak)
        rows, endings = probabilities.nonzero()
        columns = self.next_score[rows, endings]
        return sparse.csr_array((probabilities[rows, endings], (rows, columns)), (self.size, self.size))

    def escape(self, turns: Array) -> Array:
        """The probability of escaping in this turn."""
        return np.asarray((turns * self.escapes).sum(axis=1))

    def total(self, steps: Sequence[Any], gains: Array) -> Array:
        """The x with x = gains + steps[0] @ steps[1] @ ... @ x."""
        if self.players > 2:  # where factorising the matrix would fill it, and take seconds

            def left_side(x: Array) -> Array:
                ahead = x
                for step in reversed(steps):
                    ahead = step @ ahead
                return np.asarray(x - ahead)

            system = LinearOperator((self.size, self.size), left_side, dtype=float)
            x, failed = gmres(system, gains, rtol=1e-13, restart=80, maxiter=10)
            if not failed:
                return np.asarray(x)
        product = functools.reduce(lambda left, right: left @ right, steps)
        return np.asarray(spsolve((sparse.identity(self.size) - product).tocsc(), gains)).reshape(-1)

    def totals(self, lineup: Sequence[Array], gains: Sequence[Array]) -> list[Array]:
        """For each seat's move, at each score: the sum of `gains` from there on. Those are each seat's, for a turn."""
        passes = [self.passes(turns) for turns in lineup]

        def backwards(ahead: Array) -> list[Array]:
            sums = [ahead]
            for step, gain in zip(passes[::-1], gains[::-1], strict=True):
                sums.insert(0, gain + step @ sums[0])
            return sums[:-1]

        in_one_round = backwards(np.zeros(self.size))[0]
        return backwards(self.total(passes, in_one_round))

    def values(self, lineup: Sequence[Array]) -> list[Array]:
        """The player's value at each score: when it is to move, when the next seat is, and so on."""
        if self.lone:
            return self.totals(lineup, [np.full(self.size, -1.0)])
        wins = self.escape(lineup[0])
        losses = [self.loss * self.escape(turns) for turns in lineup[1:]]
        return self.totals(lineup, [wins, *losses])

    def turns_begun(self, lineup: Sequence[Array], leak: float = LEAK) -> Array:
        """How many turns the player begins at each score in a game, averaged over its seats."""
        forwards = [self.passes(turns, leak).T for turns in lineup]
        start = np.eye(1, self.size)[0]
        first_turn = start
        for step in forwards[1:]:  # what the seats before the player's make of the start, for each seat it may have
            first_turn = start + step @ first_turn
        return self.total(forwards[::-1], first_turn / self.players).clip(min=0)

    def still_playing(self, lineup: Sequence[Array], turns: int) -> Array:
        """The probability of each score after so many turns, of which the lineup's first seat has the first."""
        passes = [self.passes(one) for one in lineup]
        rounds, extra_turns = divmod(turns, self.players)
        probabilities = _after_rounds(np.eye(1, self.size)[0], passes, rounds)
        for step in passes[:extra_turns]:
            probabilities = probabilities @ step
        return probabilities

    def best_play(self, against: Sequence[Array] | None = None) -> BestPlay:
        """Policy iteration: against the turns of the other seats, or, for one or two players, against best play."""
        values = (self.cards[:, 0] - self.rules.goal).astype(float) if self.lone else np.zeros(self.size)
        replies = [(self.passes(turns), self.loss * self.escape(turns)) for turns in against or ()]
        for step in counted(_MAX_STEPS, "improving the play at every score"):
            handed_on = values if self.lone or against else -values
            for passes, losses in replies[::-1]:
                handed_on = losses + passes @ handed_on
            best = self.best_turns(self.ending_values(handed_on))
            if np.abs(best.values[:, 0] - values).max() <= _TOLERANCE * max(np.abs(values).max(), 1):
                return best
            turns = self.turns(best.visits)
            if self.lone or against:
                values = self.values([turns, *(against or ())])[0]
            elif step < _NEWTON_STEPS:
                values = self.total([-self.passes(turns)], self.escape(turns))
            else:  # improving both sides at once can go round in circles; plain value iteration cannot
                values = best.values[:, 0]
        raise ArithmeticError(f"the solver did not converge for {self.rules}")

    def ending_values(self, handed_on: Array) -> Array:
        """What each ending is worth to the mover, from what each score is worth to whoever hands it on."""
        going_on = (1 - LEAK) * handed_on[self.next_score]
        if self.lone:
            return np.where(self.escapes, 0.0, going_on) - 1  # each turn costs 1
        return np.where(self.escapes, 1.0, going_on)

    def best_turns(self, ending_values: Array, scores: Array | slice = slice(None)) -> BestPlay:
        """The best turn at each of some scores."""
        links = self._short_links
        values, visits = np.zeros((2, len(ending_values), self.targets))
        values[:, self.junctions :] = ending_values
        best_turns(links, self.cards[scores], values, visits, np.empty(len(links.target)), np.empty(self.targets))
        return BestPlay(values.take(self.graph.twins, axis=1), visits)

    def values_under(self, preferences: Array, ending_values: Array) -> Array:
        """Of each target at each score, when the mover always goes for the target that it prefers."""
        links = self._short_links
        values = np.zeros((self.size, self.targets))
        values[:, self.junctions :] = ending_values
        choices = np.empty((self.size, len(links.target)))
        greedy_choices(links, self.cards, preferences, choices)
        chosen_values(links, self.cards, values, choices)
        return values.take(self.graph.twins, axis=1)

    def as_reported(self, values: Any) -> Any:
        """Values as users read them: minus the turns still needed, or the win rate, with a tie's share."""
        return values if self.lone else (values - self.loss) / (1 - self.loss)


def _after_rounds(probabilities: Array, passes: Sequence[Any], count: int) -> Array:
    """`probabilities` after each of `passes` in turn, for a count of rounds that may be a billion."""
    forwards = [step.T.tocsr() for step in passes]
    for _ in range(min(count, _SINGLE_STEPS)):
        if probabilities.sum() < _NOTHING_LEFT:
            return np.zeros_like(probabilities)
        for step in forwards:
            probabilities = step @ probabilities
    if count > _SINGLE_STEPS:  # games that hardly end: squaring the matrix covers the rest quickly
        step = functools.reduce(lambda left, right: left @ right, passes)
        live = np.flatnonzero(np.isfinite(dijkstra(step, indices=np.flatnonzero(probabilities), min_only=True)))
        require_memory(32 * len(live) ** 2, "following games for so many turns", "Use a smaller max_turns.")
        the_rest = np.linalg.matrix_power(step[live][:, live].toarray(), count - _SINGLE_STEPS)
        probabilities[live] = probabilities[live] @ the_rest
    return probabilities


def position_count(rules: DiceRules) -> int:
    """An upper bound, known before any work is done."""
    return int(rules.goal**rules.players * _DECISIONS * (rules.goal + 1 if rules.hot_dice else 1))


def chain_for(rules: DiceRules) -> Chain:
    variant = " with hot_dice" if rules.hot_dice else ""
    positions = position_count(rules)
    what = f"solving for players={rules.players} and goal={rules.goal}{variant}"
    if positions > MAX_POSITIONS:
        raise NotExact(
            f"{what} takes about {positions:,} positions, too many for memory and time: the limit is "
            f"{MAX_POSITIONS:,}. Use a smaller goal."
        )
    require_memory(positions / _DECISIONS * _TARGETS * 40, what, "Use a smaller goal.")
    return _chain(rules.model_copy(update={"max_turns": MAX_TURNS}))


_chain = functools.lru_cache(maxsize=4)(Chain)
