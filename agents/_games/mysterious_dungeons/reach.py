"""The positions that a lone tile player can come to, found round by round. Each is listed once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dungeon_envs import Positions
from dungeon_envs._api import Array, opening, positions_from
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._common.progress import tracked

_POSITIONS_AT_ONCE = 2048


class Moves(NamedTuple):
    """A row for each move that is followed, in the order of their positions and then their actions."""

    positions: Array
    actions: Array
    probabilities: Array
    rewards: Array
    afterstates: Array


@dataclass(frozen=True)
class Reach:
    """Values are the mean points still to come. The first afterstates are the roots from which it was explored."""

    rounds: list[Positions]
    moves: Moves
    transitions: Any  # sparse, from afterstates to positions

    def __len__(self) -> int:
        return int(self.transitions.shape[1])

    @property
    def starts(self) -> Array:
        """The probability of each position after the first root."""
        return np.asarray(self.transitions[[0]].toarray()[0])

    def observations(self) -> Array:
        return np.concatenate([positions.observations() for positions in self.rounds])

    def masks(self) -> Array:
        return np.concatenate([positions.masks() for positions in self.rounds])

    def points_so_far(self) -> Array:
        return np.concatenate([positions.returns()[:, 0] for positions in self.rounds])

    def values(self, probabilities: Array) -> Array:
        """Of each position, when each move has these probabilities. Each pass looks one round further."""
        values: Array = np.zeros(len(self))
        for _ in self.rounds:
            values = np.bincount(self.moves.positions, probabilities * self._move_values(values), len(self))
        return values

    def best_values(self) -> Array:
        values = np.zeros(len(self))
        first_moves = np.searchsorted(self.moves.positions, np.arange(len(self)))
        for _ in self.rounds:
            values = np.maximum.reduceat(self._move_values(values), first_moves)
        return values

    def visits(self, probabilities: Array) -> Array:
        """The probability that a game from the first root meets each position."""
        visits = starts = self.starts
        for _ in self.rounds[1:]:
            taken = visits[self.moves.positions] * probabilities
            visits = starts + np.bincount(self.moves.afterstates, taken, self.transitions.shape[0]) @ self.transitions
        return visits

    def values_and_visits(self, probabilities: Array) -> tuple[Array, Array]:
        return self.values(probabilities), self.visits(probabilities)

    def _move_values(self, values: Array) -> Array:
        return np.asarray(self.moves.rewards + (self.transitions @ values)[self.moves.afterstates])


def empty_board(rules: TileRules) -> Positions:
    """The afterstate that begins a game, as a batch of one."""
    return positions_from(GAME, opening(GAME, rules).observation())


def distinct(keys: Array) -> tuple[Array, Array]:
    """The first row with each key, and which of those each row is a copy of."""
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, copies


def _joined(parts: Sequence[Moves]) -> Moves:
    return Moves._make(np.concatenate(column) for column in zip(*parts, strict=True))


def _moves_from(positions: Positions, policy: Callable[[Positions], Array]) -> Iterator[Moves]:
    """The moves that the policy may make, in parts. An afterstate is given by its key, or by 0 if the game is over."""
    for start in tracked(range(0, len(positions), _POSITIONS_AT_ONCE), f"following {len(positions):,} positions"):
        some = positions[start : start + _POSITIONS_AT_ONCE]
        probabilities = policy(some)
        rows, actions = probabilities.nonzero()
        after = some[rows].play(actions)
        rewards = after.returns()[:, 0] - some.returns()[rows, 0]
        keys = np.zeros(len(after), np.uint64) if after.is_over.all() else after.keys()
        yield Moves(start + rows, actions, probabilities[rows, actions].astype(float), rewards, keys)


def unseen_tiles(afterstates: Positions) -> int:
    """For afterstates of one round."""
    return len(afterstates[:1].expand().parents)


def explore(roots: Positions, policy: Callable[[Positions], Array], check_size: Callable[[int], None]) -> Reach:
    """Follows every draw, and every action to which `policy` gives a probability, to the end of the game.

    `roots` are afterstates of one round, with a tile still to come. `check_size` may refuse to go on. It is told the
    growing count of positions, with those that the next draw will make.
    """
    rounds = []
    all_moves = []
    draws = []
    afterstates = roots
    position_count = 0
    afterstate_count = len(roots)
    while not afterstates.is_over.all():
        parents, _, probabilities, drawn = afterstates.expand()
        firsts, copies = distinct(drawn.keys())  # tiles that look alike give one position in several ways
        positions = drawn[firsts]
        rounds.append(positions)
        draws.append(sparse.csr_array((probabilities, (parents, copies)), (len(afterstates), len(positions))))

        parts = []
        keys = np.zeros(0, np.uint64)
        next_draws = unseen_tiles(positions[:1].play(positions[:1].masks().argmax(axis=1)))
        for part in _moves_from(positions, policy):
            parts.append(part)
            keys = np.union1d(keys, part.afterstates)
            check_size(position_count + len(positions) + len(keys) * next_draws)
        moves = _joined(parts)
        firsts, copies = distinct(moves.afterstates)
        afterstates = positions[moves.positions[firsts]].play(moves.actions[firsts])
        all_moves.append(
            moves._replace(positions=position_count + moves.positions, afterstates=afterstate_count + copies)
        )
        position_count += len(positions)
        afterstate_count += len(afterstates)
    transitions = sparse.csr_array(sparse.block_diag(draws))
    transitions.resize(afterstate_count, position_count)  # the finished game's row is empty
    return Reach(rounds, _joined(all_moves), transitions)
