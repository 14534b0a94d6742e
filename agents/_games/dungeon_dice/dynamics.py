"""`exact_model` for Dungeon Dice: the turn graph at every score, with the opponents' turns summed up by the chain.

A position is a decision at a score, and an afterstate is a target at a score.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dungeon_envs._api import Array, require_memory
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import ACTIONS

from ..._contracts.dynamics import Dynamics, require_room_for_model
from .asking import legal_edges, listed, listed_count, look_alikes_in, observe, positions
from .chain import Chain, chain_for
from .exact import ENDLESS_TURNS, Evaluator, Play

_ALL_SCORES = slice(None)
_BYTES_A_TRANSITION = 50  # at the most, while they are put together
_MEND = "Use a smaller goal."


class _Listing:
    """Numbers the positions and their moves, score by score. Look-alikes share their numbers."""

    def __init__(self, chain: Chain, against: Sequence[Array], look_alikes: Array) -> None:
        self._chain = chain
        self._against = against
        graph = chain.graph
        self.is_listed = listed(chain, _ALL_SCORES, look_alikes)
        self.count = int(self.is_listed.sum())
        self.rows = _numbered(self.is_listed)[:, look_alikes]  # of each possible decision at each score

        is_legal = legal_edges(chain, _ALL_SCORES)
        self.is_move = is_legal & self.is_listed[:, graph.owners]
        edge_look_alikes = graph.edges_of(look_alikes)[1]
        self._moves = np.where(is_legal, _numbered(self.is_move)[:, edge_look_alikes], -1)

    def values_and_visits(self, probabilities: Array) -> tuple[Array, Array]:
        choices = np.append(probabilities, 0)[self._moves]  # an illegal edge gets the last
        play = Play(self._chain, choices, self._against)
        _, values = play.values(_ALL_SCORES)
        turns_begun = self._chain.turns_begun(play.lineup)
        turns_begun[turns_begun > ENDLESS_TURNS] = np.inf
        visits = play.visits_a_turn(_ALL_SCORES)
        np.multiply(visits, turns_begun[:, None], out=visits, where=visits > 0)
        return values[self.is_listed], np.bincount(self.rows.ravel(), visits.ravel(), self.count)


def _numbered(flags: Array) -> Array:
    """For each flag that is set, how many are set before it."""
    return np.asarray(flags.cumsum().reshape(flags.shape) - 1)


class _Wait(NamedTuple):
    """What happens until the player's next turn, from each score at which some seat is to move."""

    next_scores: Any  # the probability of each score at which that turn begins, as a sparse array
    rewards: Array


def _waits(chain: Chain, against: Sequence[Array]) -> list[_Wait]:
    """For each seat that the player may have: so with no opponent still to move, then with one, and so on."""
    waits = [_Wait(sparse.csr_array(sparse.identity(chain.size)), np.zeros(chain.size))]
    for turns in reversed(against):
        passes = chain.passes(turns, leak=0)
        later = waits[-1]
        waits.append(_Wait(passes @ later.next_scores, chain.loss * chain.escape(turns) + passes @ later.rewards))
    return waits


def _follow(chain: Chain, listing: _Listing, wait: _Wait, scores: Array, targets: Array) -> tuple[Array, Any]:
    """The mean reward of some afterstates, and their transitions."""
    links = chain.graph.links
    junctions = np.flatnonzero(targets < chain.junctions)
    endings = (targets - chain.junctions).clip(min=0)  # a junction can end the turn only by losing it
    turn_ends = np.ones(len(targets))
    turn_ends[junctions] = links.lost[targets[junctions]]
    rewards = turn_ends * chain.ending_values(wait.rewards)[scores, endings]

    hands_on = np.flatnonzero((turn_ends > 0) & ~chain.escapes[scores, endings])
    handed_scores = chain.next_score[scores, endings][hands_on]
    count = int(np.diff(wait.next_scores.indptr)[handed_scores].sum())
    require_memory(_BYTES_A_TRANSITION * count, f"a model with {count:,} transitions", _MEND)
    handing = sparse.csr_array((turn_ends[hands_on], (hands_on, handed_scores)), (len(targets), chain.size))
    every_score = np.arange(chain.size)
    turn_starts = sparse.csr_array(
        (np.ones(chain.size), (every_score, listing.rows[:, 0])), (chain.size, listing.count)
    )
    to_the_next_turn = handing @ (wait.next_scores @ turn_starts)

    places, decisions = chain.graph.decisions_of(targets[junctions])
    afterstates = junctions[places]
    rolled = listing.rows[scores[afterstates], decisions]
    within_the_turn = sparse.csr_array((links.probability[decisions], (afterstates, rolled)), to_the_next_turn.shape)
    return rewards, within_the_turn + to_the_next_turn


def dynamics(rules: DiceRules, opponents: Sequence[Any]) -> Dynamics:
    chain = chain_for(rules)
    look_alikes = look_alikes_in(chain)
    observation_size = GAME.observation_size(GAME.pack(rules)[0])
    require_room_for_model(listed_count(chain, look_alikes), observation_size, ACTIONS, _MEND)

    evaluator = Evaluator(rules, opponents)
    listing = _Listing(chain, evaluator.against, look_alikes)
    observations, masks = observe(chain, positions(chain, *listing.is_listed.nonzero()))

    scores, edges = listing.is_move.nonzero()
    in_use, afterstates = np.unique(scores * chain.targets + chain.graph.links.target[edges], return_inverse=True)
    waits = _waits(chain, evaluator.against)
    rewards, transitions = _follow(chain, listing, waits[-1], *np.divmod(in_use, chain.targets))

    starts = np.zeros(listing.count)
    starts[listing.rows[:, 0]] = np.mean([wait.next_scores[[0]].toarray()[0] for wait in waits], axis=0)
    best_values = chain.values([chain.turns(evaluator.best_reply.visits), *evaluator.against])
    return Dynamics(
        observations=observations,
        masks=masks.view(bool),
        starts=starts,
        start_reward=float(np.mean([wait.rewards[0] for wait in waits])),
        rewards=rewards[afterstates],
        afterstates=afterstates,
        transitions=transitions,
        best_score=float(np.mean([from_each_score[0] for from_each_score in best_values])),
        values_and_visits=listing.values_and_visits,
    )
