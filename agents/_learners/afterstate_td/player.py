"""Play by the values of afterstates, or by expectimax over several moves with those values at its leaves."""

import math
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Positions
from dungeon_envs._api import Array

from .incremental import Graph, values_of

ME = 0  # the observer's seat
_NUMBERS_AT_ONCE = 2**19  # that are encoded, so that they stay in the processor's cache
_PARENTS_AT_ONCE = 256


class Moves(NamedTuple):
    """The legal moves of some positions."""

    afterstates: Positions
    places: Array  # shaped like the masks: where each move is in `afterstates`, `rewards` and `values`, or -1
    rewards: Array
    values: Array  # of the afterstates

    def action_values(self) -> Array:
        """Minus infinity for an illegal action."""
        return np.asarray(np.append(self.rewards + self.values, -np.inf)[self.places])


def best_values(action_values: Array) -> Array:
    """A game that is over has no moves, and is worth 0."""
    return np.asarray(np.nan_to_num(action_values.max(axis=1), neginf=0))


class AfterstatePlayer:
    def __init__(self, simulator: Any, graph: Graph, depth: int = 1) -> None:
        self._simulator = simulator
        self._graph = graph
        self._depth = depth

    def act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self._action_values(observations, masks).argmax(axis=1))

    def values(self, observations: Array, masks: Array) -> Array:
        return best_values(self._action_values(observations, masks))

    def moves(self, observations: Array, masks: Array) -> Moves:
        games = self._simulator.positions(observations)
        parents, actions, _, after = games.expand()
        places = np.full(masks.shape, -1)
        places[parents, actions] = np.arange(len(after))
        places[(masks == 0) | (games.to_move != ME)[:, None]] = -1
        rewards = after.returns()[:, ME] - games.returns()[parents, ME]
        return Moves(after, places, rewards, self._worth(after, parents, self._depth - 1))

    def _action_values(self, observations: Array, masks: Array) -> Array:
        return self.moves(observations, masks).action_values()

    def _worth(self, games: Positions, parents: Array, moves_left: int) -> Array:
        """The return still to come. The network stands in where no moves are left, and where a rival is to move."""
        worth = np.zeros(len(games))
        in_play = ~games.is_over
        keys = games.keys()
        goes_deeper = in_play & (games.to_move == ME) & (moves_left > 0)

        rows = np.flatnonzero(in_play & ~goes_deeper)
        rows = rows[np.lexsort((games.returns()[rows, ME], parents[rows]))]  # equal returns make for more alike rows
        firsts, copies = _distinct(keys[rows] + parents[rows].astype(np.uint64))  # among each parent's children
        worth[rows] = self._network_values(games, rows[firsts], parents[rows[firsts]])[copies]

        if len(rows := np.flatnonzero(goes_deeper)):
            firsts, copies = _distinct(keys[rows])
            parts = np.array_split(rows[firsts], math.ceil(len(firsts) / _PARENTS_AT_ONCE))
            worth[rows] = np.concatenate([self._backed_up(games[part], moves_left) for part in parts])[copies]
        return worth

    def _backed_up(self, games: Positions, moves_left: int) -> Array:
        """The mean over the outcomes of chance, or the best over the player's own moves."""
        worth = np.empty(len(games))
        for is_chance in np.unique(games.is_chance):
            some = games[games.is_chance == is_chance]
            parents, _, probabilities, children = some.expand()
            totals = children.returns()[:, ME] - some.returns()[parents, ME]
            totals += self._worth(children, parents, moves_left if is_chance else moves_left - 1)
            starts = np.searchsorted(parents, np.arange(len(some)))
            combine = np.add if is_chance else np.maximum
            worth[games.is_chance == is_chance] = combine.reduceat(probabilities * totals, starts)
        return worth

    def _network_values(self, games: Positions, rows: Array, parents: Array) -> Array:
        """In parts that keep each parent's children together."""
        values = np.empty(len(rows))
        at_once = max(_NUMBERS_AT_ONCE // math.prod(self._simulator.space.shape), 1)
        starts = np.unique(np.searchsorted(parents, parents[::at_once])).tolist()
        for part in map(slice, starts, [*starts[1:], len(rows)]):
            encoded = self._simulator.encode(games[rows[part]].observations(ME))
            values[part] = values_of(self._graph, encoded, parents[part])
        return values


def _distinct(keys: Array) -> tuple[Array, Array]:
    """The first row with each key, in the order of the rows, and which of those each row is a copy of."""
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    is_first = np.zeros(len(keys), bool)
    is_first[firsts] = True
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[firsts[which]]
