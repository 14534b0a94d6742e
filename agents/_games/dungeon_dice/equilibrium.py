"""An equilibrium of Dungeon Dice for three or four: one strategy, against which no single seat gains by changing.

Best replies go round in circles, so it has to mix. At each score it keeps a few *plans*, each the best turn for some
values of the endings, and follows one of them by chance.

The cards on the table never become fewer, and challenges only move them about. So the scores fall into small *groups*
that a game never returns to, and those are solved one at a time, from the fullest table down.

A game has several equilibria, and the way there decides which is found. Newton's method alone wanders in large
groups, so a game that has any gets a rough start and shortened steps. A smaller game does not, and so keeps the values
that users know.
"""

import functools
import operator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse.csgraph import connected_components

from dungeon_envs._api import Array

from ..._common.progress import announce, tracked
from .chain import LEAK, Chain
from .linear_game import nearby_equilibrium

_GOOD_ENOUGH = 1e-11  # the most that a changed turn may gain
_FULL_STEPS = 12
_MOST_STEPS = 200
_TURNS_FOR_EACH_PLAN = 10  # that a path to an equilibrium may take
_LARGE = 500  # scores in a group
_ROUGH_STEPS = (1, 1, 0.7, 0.5, 0.5, 0.4, 0.3, 0.3)  # each as a share of the way
_NEGLIGIBLE = 0.1  # a weight, in those steps
_SAME_PLAN = 1e-12
_SECONDS_FOR_A_CUBED_SCORE = 4e-9  # a group's time grows with the cube of its size


class Plans(NamedTuple):
    """A row for each plan. The weights of one score's plans add up to 1."""

    scores: Array
    weights: Array
    turns: Array  # the probability of each ending
    ending_values: Array  # for which the plan is the best turn

    def only(self, rows: Array) -> "Plans":
        return Plans._make(column[rows] for column in self)


class _Passing(NamedTuple):
    """How the move goes round within a group."""

    passes: Any  # the probability that a turn hands each score on as each other
    rounds: Any  # the factors of I - passes ** players, whose inverse counts the arrivals after whole rounds


class _Group:
    """Solves some scores, given each seat's `values` at all scores that can follow them. Seats count from the mover."""

    def __init__(self, chain: Chain, scores: Array, values: Array, is_large: bool) -> None:
        self._chain = chain
        self._scores = scores
        self._values = values
        self._is_large = is_large
        self._escapes = chain.escapes[scores]
        self._next = chain.next_score[scores]
        self._stays = np.isin(self._next, scores) & ~self._escapes
        self._prizes = np.array([1, *[chain.loss] * (chain.players - 1)])

    def solve(self) -> Plans:
        """Newton's method on the weights. Each step first adds the best reply at each score to the plans."""
        plans = self._best_replies()._replace(weights=np.ones(len(self._scores)))
        if self._is_large:
            plans = self._roughly_solved(plans)
        best = plans
        least_gain = np.inf
        for step in range(_MOST_STEPS):
            passing = self._evaluate(plans)
            replies = self._best_replies()
            gain = ((replies.turns * replies.ending_values).sum(axis=1) - self._values[self._scores, 0]).max()
            if gain < least_gain:
                best = plans
                least_gain = gain
            if gain < _GOOD_ENOUGH:
                return plans.only(plans.weights > 0)
            plans, is_a_reply = self._joined(plans, replies)
            weights = self._linear_equilibrium(plans, passing, drag=gain if self._is_large else 0)
            if weights is None:
                weights = is_a_reply.astype(float)
            if step >= _FULL_STEPS and not self._is_large:  # steps of varied length break out of a circle
                weights = plans.weights + (1 + step % 3) / 3 * (weights - plans.weights)
            plans = plans._replace(weights=weights)
        self._evaluate(best)
        return best.only(best.weights > 0)

    def _roughly_solved(self, plans: Plans) -> Plans:
        """Ever shorter steps towards the best replies. They are cheap, and settle all but the scores that must mix."""
        for length in _ROUGH_STEPS:
            self._evaluate(plans)
            plans, is_a_reply = self._joined(plans, self._best_replies())
            if (plans.weights[is_a_reply] == 1).all():
                break
            plans = plans._replace(weights=plans.weights + length * (is_a_reply - plans.weights))
            plans = plans.only(plans.weights > _NEGLIGIBLE)
            places = np.searchsorted(self._scores, plans.scores)
            plans = plans._replace(weights=plans.weights / np.bincount(places, plans.weights)[places])
        return plans

    def _pays(self) -> Array:
        """What each ending of each score is worth to each seat. The next mover's seats count from one seat on."""
        going_on = (1 - LEAK) * np.roll(self._values[self._next], 1, axis=-1)
        return np.where(self._escapes[..., None], self._prizes, going_on)

    def _best_replies(self) -> Plans:
        ending_values = self._pays()[..., 0]
        turns = self._chain.turns(self._chain.best_turns(ending_values, self._scores).visits)
        return Plans(self._scores, np.zeros(len(turns)), turns, ending_values)

    @staticmethod
    def _joined(old: Plans, new: Plans) -> tuple[Plans, Array]:
        """Both, in the order of their scores, without the new ones that are known; and which of them are in `new`."""
        places = np.searchsorted(new.scores, old.scores)
        is_known = np.abs(old.turns - new.turns[places]).max(axis=1) < _SAME_PLAN
        added = new.only(np.setdiff1d(np.arange(len(new.scores)), places[is_known]))
        both = Plans._make(np.concatenate(columns) for columns in zip(old, added, strict=True))
        order = np.argsort(both.scores, kind="stable")
        return both.only(order), np.append(is_known, np.ones(len(added.scores), bool))[order]

    def _hands_on(self, plans: Plans, rows: Array, weights: Array, height: int) -> Any:
        """A sparse matrix. Each plan adds to its row its weighted probability of leading to each score of the group."""
        places = np.searchsorted(self._scores, plans.scores)
        which, endings = (self._stays[places] & (plans.turns > 0)).nonzero()
        columns = np.searchsorted(self._scores, self._next[places[which], endings])
        probabilities = (1 - LEAK) * weights[which] * plans.turns[which, endings]
        return sparse.csr_array((probabilities, (rows[which], columns)), (height, len(self._scores)))

    def _plans_pay(self, plans: Plans) -> Array:
        places = np.searchsorted(self._scores, plans.scores)
        return np.asarray(np.einsum("pe,pes->ps", plans.turns, self._pays()[places]))

    def _evaluate(self, plans: Plans) -> _Passing:
        """Store the group's values."""
        places = np.searchsorted(self._scores, plans.scores)
        size = len(self._scores)
        passes = self._hands_on(plans, places, plans.weights, size)
        a_round = functools.reduce(operator.matmul, [passes] * self._chain.players)
        rounds = lu_factor(np.eye(size) - a_round.toarray(), check_finite=False)
        self._values[self._scores] = 0  # so that only what leaves the group is paid here
        leaving, in_a_round = np.zeros((2, size, self._chain.players))
        np.add.at(leaving, places, plans.weights[:, None] * self._plans_pay(plans))
        for seats in reversed(range(self._chain.players)):
            in_a_round = np.roll(leaving, seats, axis=1) + passes @ in_a_round
        self._values[self._scores] = lu_solve(rounds, in_a_round)
        return _Passing(passes, rounds)

    def _linear_equilibrium(self, plans: Plans, passing: _Passing, drag: float) -> Array | None:
        """The weights of an equilibrium among these plans, if payoffs were linear in them.

        With `drag`, a plan pays so much less for each unit of weight that it gains. That keeps a step short while the
        payoffs are far from linear, and stops the steps from going round in circles.
        """
        places = np.searchsorted(self._scores, plans.scores)
        has_rivals = np.bincount(places)[places] > 1  # a score with one plan has nothing to choose
        if not has_rivals.any():
            return plans.weights
        options = plans.only(has_rivals)
        contested, choosers = np.unique(places[has_rivals], return_inverse=True)
        count = len(choosers)
        pays = self._plans_pay(options)
        hands_on = self._hands_on(options, np.arange(count), np.ones(count), count)
        starts = np.arange(len(self._scores))[:, None] == contested
        arrivals = lu_solve(passing.rounds, starts.astype(float))
        jacobian = np.zeros((count, count))
        # Who hands a score on sits last. Each seat that the move passes brings them one nearer to the mover.
        for seats in range(self._chain.players):
            if seats:
                arrivals = passing.passes @ arrivals
            effects = (hands_on @ arrivals).take(choosers, axis=1)  # indexing would give columns, which add slowly
            effects *= pays[:, -1 - seats]
            jacobian += effects
        jacobian[np.diag_indices(count)] -= drag
        found = nearby_equilibrium(choosers, options.weights, pays[:, 0], jacobian, _TURNS_FOR_EACH_PLAN * len(places))
        if found is None:
            return None
        weights = np.ones(len(places))
        weights[has_rivals] = found
        return weights


def _groups(chain: Chain) -> list[Array]:
    """The scores that turns without a new card link up, from the most cards to the fewest."""
    cards = chain.cards.sum(axis=1)
    adds_no_card = (cards[chain.next_score] == cards[:, None]) & (chain.graph.endings.sum(axis=1) == 0)
    rows, endings = adds_no_card.nonzero()
    links = sparse.csr_array((np.ones(len(rows)), (rows, chain.next_score[rows, endings])), (chain.size,) * 2)
    labels = connected_components(links, directed=False)[1]
    order = np.lexsort((labels, -cards))
    return np.split(order, 1 + np.flatnonzero(np.diff(labels[order])))


def find_equilibrium(chain: Chain) -> Plans:
    """In the order of their scores."""
    values = np.zeros((chain.size, chain.players))
    groups = _groups(chain)
    is_large = max(map(len, groups)) > _LARGE
    announce(sum(len(scores) ** 3 for scores in groups) * _SECONDS_FOR_A_CUBED_SCORE, "finding the equilibrium")
    parts = [_Group(chain, scores, values, is_large).solve() for scores in tracked(groups, "solving groups of scores")]
    plans = Plans._make(np.concatenate(columns) for columns in zip(*parts, strict=True))
    return plans.only(np.argsort(plans.scores, kind="stable"))
