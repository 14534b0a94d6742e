"""An equilibrium of Dungeon Dice for three or four: one strategy, against which no single seat gains by changing.

Best replies go round in circles, so it has to mix. At each score it keeps a few *plans*, each the best turn for some
values of the endings, and follows one of them by chance.

The cards on the table never become fewer, and challenges only move them about. So the scores fall into small *groups*
that a game never returns to, and those are solved one at a time, from the fullest table down.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dungeon_envs._api import Array

from ..._common.progress import tracked
from .chain import LEAK, Chain
from .linear_game import nearby_equilibrium

_GOOD_ENOUGH = 1e-11  # the most that a changed turn may gain
_FULL_STEPS, _MOST_STEPS = 12, 200


class Plans(NamedTuple):
    """A row for each plan. The weights of one score's plans add up to 1."""

    scores: Array
    weights: Array
    turns: Array  # the probability of each ending
    ending_values: Array  # for which the plan is the best turn

    def only(self, rows: Array) -> "Plans":
        return Plans._make(column[rows] for column in self)


class _Group:
    """Solves some scores, given each seat's `values` at all scores that can follow them. Seats count from the mover."""

    def __init__(self, chain: Chain, scores: Array, values: Array) -> None:
        self._chain, self._scores, self._values = chain, scores, values
        self._escapes, self._next = chain.escapes[scores], chain.next_score[scores]
        self._stays = np.isin(self._next, scores) & ~self._escapes
        self._prizes = np.array([1, *[chain.loss] * (chain.players - 1)])

    def solve(self) -> Plans:
        """Newton's method on the weights. Each step first adds the best reply at each score to the plans."""
        certain = np.ones(len(self._scores))
        plans = self._best_replies()._replace(weights=certain)
        best, least_gain = plans, np.inf
        for step in range(_MOST_STEPS):
            arrivals = self._evaluate(plans)
            replies = self._best_replies()
            gain = ((replies.turns * replies.ending_values).sum(axis=1) - self._values[self._scores, 0]).max()
            if gain < least_gain:
                best, least_gain = plans, gain
            if gain < _GOOD_ENOUGH:
                break
            plans = self._joined(plans, replies)
            weights = self._linear_equilibrium(plans, arrivals)
            if weights is None:
                weights = self._joined(
                    replies._replace(weights=certain), plans._replace(weights=0 * plans.weights)
                ).weights
            if step >= _FULL_STEPS:  # payoffs are far from linear here. Steps of varied length break out of a circle.
                weights = plans.weights + (1 + step % 3) / 3 * (weights - plans.weights)
            plans = plans._replace(weights=weights)
        self._evaluate(best)
        return best.only(best.weights > 0)

    def _pays(self) -> Array:
        """What each ending of each score is worth to each seat. The next mover's seats count from one seat on."""
        going_on = (1 - LEAK) * np.roll(self._values[self._next], 1, axis=-1)
        return np.where(self._escapes[..., None], self._prizes, going_on)

    def _best_replies(self) -> Plans:
        ending_values = self._pays()[..., 0]
        turns = self._chain.turns(self._chain.best_turns(ending_values, self._scores).visits)
        return Plans(self._scores, np.zeros(len(turns)), turns, ending_values)

    @staticmethod
    def _joined(old: Plans, new: Plans) -> Plans:
        """Both, in the order of their scores, without the new ones that are known."""
        both = Plans._make(np.concatenate(columns) for columns in zip(old, new, strict=True))
        return both.only(np.unique(np.column_stack([both.scores, both.turns.round(12)]), axis=0, return_index=True)[1])

    def _hands_on(self, plans: Plans) -> Array:
        """For each plan, the probability that it leads to each score of the group."""
        places = np.searchsorted(self._scores, plans.scores)
        rows, endings = (self._stays[places] & (plans.turns > 0)).nonzero()
        probabilities = np.zeros((len(places), len(self._scores)))
        columns = np.searchsorted(self._scores, self._next[places[rows], endings])
        np.add.at(probabilities, (rows, columns), (1 - LEAK) * plans.turns[rows, endings])
        return probabilities

    def _plans_pay(self, plans: Plans) -> Array:
        return np.asarray(
            np.einsum("pe,pes->ps", plans.turns, self._pays()[np.searchsorted(self._scores, plans.scores)])
        )

    def _evaluate(self, plans: Plans) -> list[Array]:
        """Store the group's values. Returns how often each score leads to each, by the seats that the move passes."""
        mixing = (self._scores[:, None] == plans.scores) * plans.weights
        passes, players = mixing @ self._hands_on(plans), self._chain.players
        arrivals = [np.linalg.inv(np.eye(len(passes)) - np.linalg.matrix_power(passes, players))]
        for _ in range(1, players):
            arrivals.append(passes @ arrivals[-1])
        self._values[self._scores] = 0  # so that only what leaves the group is paid here
        leaving = mixing @ self._plans_pay(plans)
        self._values[self._scores] = sum(arrivals[seats] @ np.roll(leaving, seats, axis=1) for seats in range(players))
        return arrivals

    def _linear_equilibrium(self, plans: Plans, arrivals: list[Array]) -> Array | None:
        """The weights of an equilibrium among these plans, if payoffs were linear in them."""
        places, pays, hands_on = (
            np.searchsorted(self._scores, plans.scores),
            self._plans_pay(plans),
            self._hands_on(plans),
        )
        # Who hands a score on sits last. Each seat that the move passes brings them one nearer to the mover.
        jacobian = sum(
            (hands_on @ probabilities)[:, places] * pays[:, -1 - seats] for seats, probabilities in enumerate(arrivals)
        )
        return nearby_equilibrium(places, plans.weights, pays[:, 0], np.asarray(jacobian))


def _groups(chain: Chain) -> list[Array]:
    """The scores that turns without a new card link up, from the most cards to the fewest."""
    cards = chain.cards.sum(axis=1)
    rows, endings = ((cards[chain.next_score] == cards[:, None]) & (chain.graph.endings.sum(axis=1) == 0)).nonzero()
    links = sparse.csr_array((np.ones(len(rows)), (rows, chain.next_score[rows, endings])), (chain.size,) * 2)
    labels = connected_components(links, directed=False)[1]
    order = np.lexsort((labels, -cards))
    return np.split(order, 1 + np.flatnonzero(np.diff(labels[order])))


def find_equilibrium(chain: Chain) -> Plans:
    """In the order of their scores."""
    values = np.zeros((chain.size, chain.players))
    parts = [_Group(chain, scores, values).solve() for scores in tracked(_groups(chain), "solving groups of scores")]
    plans = Plans._make(np.concatenate(columns) for columns in zip(*parts, strict=True))
    return plans.only(np.argsort(plans.scores, kind="stable"))
