"""Many games, a move or a chance event at a time, for planners."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, overload

import numpy as np

from .._input.arrays import observed_array, whole_numbers, without_torch
from .._input.checks import is_list, quoted, whole
from .._input.errors import InputError, InputIndexError
from .._jit.compiling import Array
from . import many
from .batch import NO_FIXED_CHANCE, GameBatch
from .contract import CHANCE, FINISHED
from .copying import as_bytes, pick
from .game import Game, Rules
from .machine import require_memory
from .position import Position
from .rng import deal_seeds, read_seed
from .usage import Usage

_THE_MOVER = np.zeros(0, np.int64)
_BYTES_BESIDE_A_CHILD = 32  # its parent, action, probability and set
_SPLIT_UP = "Take a part of the positions at a time."


class _Setting(NamedTuple):
    """What positions share with all that come from them."""

    game: Game[Any]
    rules: Rules | None
    all_params: Array
    pays_outcome: bool
    usage: Usage
    action_count: int
    observation_size: int
    most_outcomes: int


class Children(NamedTuple):
    """What `Positions.expand` gives: a row for each child, in the order of their parents.

    Attributes:
        parents: The row of each child's parent.
        actions: The action that leads to it, or -1 for an outcome of chance.
        probabilities: The probability of that outcome, or 1 for an action.
        positions: The children themselves.
    """

    parents: Array
    actions: Array
    probabilities: Array
    positions: "Positions"


class Positions:
    """A batch of positions to search from all at once. No call changes it: a move returns a new batch.

    Get one from a game module's `positions()`, or from a vector env's. It has a `len`. Indexing by one number gives a
    `Position`. Indexing by a slice, by a list of numbers that may repeat, or by a flag for each row gives a batch.
    """

    def __init__(self, setting: _Setting, sets: Array, rows: Array) -> None:
        self._setting = setting
        self._sets = sets
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Position]:
        return map(self._one, range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self):,} positions of {self._setting.game.name}>"

    @overload
    def __getitem__(self, indices: int) -> Position: ...
    @overload
    def __getitem__(self, indices: slice | list[int] | Array) -> "Positions": ...
    def __getitem__(self, indices: Any) -> "Position | Positions":
        """One index gives a `Position`. A slice, a list of indices or a flag for each row gives a batch."""
        try:
            if isinstance(indices, int | np.integer) and not isinstance(indices, bool):
                return self._one(range(len(self))[indices])
            chosen = np.arange(len(self))[without_torch(indices)]
        except (IndexError, TypeError, ValueError) as error:
            raise InputIndexError(f"{quoted(indices)} is no index into {len(self):,} positions: {error}") from None
        if chosen.ndim > 1:
            raise InputIndexError(f"the indices of positions must be a flat list, not {quoted(indices)}")
        if not chosen.ndim:
            return self._one(int(chosen))
        require_memory(len(chosen) * self._rows.shape[1], f"a batch of {len(chosen):,} positions", _SPLIT_UP)
        return Positions(self._setting, self._sets[chosen], self._rows.take(chosen, axis=0))

    @property
    def to_move(self) -> Array:
        """For each row, the seat that is to move, or whose chance event is due."""
        return self._field("to_move").astype(np.int64)

    @property
    def is_chance(self) -> Array:
        """For each row, whether a tile, a roll or a challenge is due."""
        return np.asarray(self._field("status") == CHANCE)

    @property
    def is_over(self) -> Array:
        """For each row, whether the game has ended, or was cut off at `max_turns`."""
        return np.asarray(self._field("status") >= FINISHED)

    def masks(self) -> Array:
        """Give bools shaped (positions, actions) for the legal actions. A row has none, unless a decision is due."""
        return self._masks_and_children()[0][:, : self._setting.action_count].astype(bool)

    def returns(self) -> Array:
        """Give the sum of each seat's rewards so far, shaped (positions, seats)."""
        totals = np.empty((len(self), self._players))
        many.returns(*self._for_kernels(), self._setting.pays_outcome, totals)
        return totals

    def observations(self, seat: Any = None) -> Array:
        """Give an observation of each row.

        Args:
            seat: The observer: one seat for all rows, or one for each. By default it is the seat to move.
        """
        seats = _THE_MOVER if seat is None else whole_numbers(seat, "seat")
        if seat is not None:
            if seats.shape not in ((), (len(self),)) or ((seats < 0) | (seats >= self._players)).any():
                raise InputError(
                    f"seat must be from 0 to {self._players - 1}, once or for each of {len(self):,} positions, not "
                    f"{quoted(seat)}"
                )
            seats = np.full(len(self), seats, np.int64)
        size = self._setting.observation_size
        require_memory(4 * len(self) * size, f"observing {len(self):,} positions", _SPLIT_UP)
        observations = np.empty((len(self), size), np.float32)
        many.observe(*self._for_kernels(), seats, observations)
        return observations

    def keys(self) -> Array:
        """Hash each row's rules, tile set, state and mover into a uint64. The count of turns is left out."""
        size = self._setting.observation_size
        keys = np.empty(len(self), np.uint64)
        many.keys(*self._for_kernels(), _factors(size), np.empty(size, np.float32), keys)
        return keys

    def play(self, actions: Any) -> "Positions":
        """Take an action in each row, and stop at the next decision, chance event or ending.

        Returns:
            The positions that follow.

        Raises:
            ValueError: An action is illegal, or a row has no decision due.
        """
        given = whole_numbers(actions, "actions")
        if given.shape != (len(self),):
            raise InputError(f"actions must be shaped {(len(self),)}, with one for each position, not {given.shape}")
        after = self._copy()
        if (row := many.play(*after._for_kernels(), given.astype(np.int64), self._setting.action_count)) >= 0:
            try:
                self._one(row).play(given[row])
            except ValueError as error:
                raise InputError(f"position {row}: {error}") from None
        self._setting.usage.add_calls(len(self))
        return after

    def draw(self, seed: Any = None) -> "Positions":
        """Settle any chance that is due.

        Args:
            seed: One number, which gives each row luck of its own. Or a number below 2 ** 64 for each row: rows with
                equal seeds then draw the same tile from the same unseen ones, and roll the same dice as far as their
                number allows. With None, the luck cannot be repeated.

        Returns:
            The positions after the draw. A row in which no chance is due stays as it is.

        Raises:
            ValueError: A seed is negative, or their count is not that of the rows.
        """
        after = self._copy()._with_new_luck(seed)
        self._setting.usage.add_calls(many.draw(*after._for_kernels(), NO_FIXED_CHANCE))
        return after

    def expand(self) -> Children:
        """Follow every legal action of each row or, where chance is due, every outcome. A finished game has none.

        Returns:
            `Children`, with `parents`, `actions`, `probabilities` and `positions`.

        Raises:
            ValueError: The children would not fit in memory.
        """
        masks, count = self._masks_and_children()
        size = self._rows.shape[1]
        require_memory(count * (size + _BYTES_BESIDE_A_CHILD), f"expanding to {count:,} children", _SPLIT_UP)
        parents = np.empty(count, np.int64)
        actions = np.empty(count, np.int64)
        probabilities = np.empty(count)
        rows = np.empty((count, size), np.uint8)
        many.expand(*self._for_kernels(), masks, parents, actions, probabilities, rows)
        self._setting.usage.add_calls(count)
        sets = self._sets[parents] if len(self._setting.all_params) > 1 else np.zeros(count, np.int32)
        return Children(parents, actions, probabilities, Positions(self._setting, sets, rows))

    @property
    def _players(self) -> int:
        return int(self._setting.all_params["players"][0])

    def _for_kernels(self) -> tuple[Array, Array, Array, Array]:
        return self._setting.all_params, self._sets, np.empty(0, self._setting.game.state_dtype), self._rows

    def _field(self, name: str, kind: type[np.generic] = np.int8) -> Array:
        """A view of one field of each state."""
        start = self._setting.game.state_dtype.fields[name][1]  # type: ignore[index]
        return self._rows.view(kind)[:, start // np.dtype(kind).itemsize]

    def _copy(self) -> "Positions":
        return Positions(self._setting, self._sets, self._rows.copy())

    def _with_new_luck(self, seed: Any) -> "Positions":
        """In place, so only for a batch that nobody has seen yet."""
        luck = _generator_states(seed, len(self))
        self._field("chance_rng", np.uint64)[:] = luck
        self._field("player_rng", np.uint64)[:] = ~luck
        return self

    def _masks_and_children(self) -> tuple[Array, int]:
        words = math.ceil(self._setting.action_count / many.WORD)
        most = self._setting.most_outcomes
        masks = np.zeros((len(self), words * many.WORD), np.int8)
        return masks, many.mark_and_count(*self._for_kernels(), masks, np.empty(most, np.int64), np.empty(most))

    def _one(self, row: int) -> Position:
        setting = self._setting
        states = np.zeros(1, self._setting.game.state_dtype)
        as_bytes(states)[0, : self._rows.shape[1]] = self._rows[row]
        all_params = pick(setting.all_params, self._sets[row : row + 1])
        return Position(setting.game, setting.rules, all_params, states, setting.pays_outcome, setting.usage)


def _generator_states(seed: Any, count: int) -> Array:
    """For each of some rows, from no seed, from one for all, or from one for each."""
    if not is_list(seed) and not np.ndim(without_torch(seed)):
        first, step = deal_seeds(None if seed is None else read_seed(seed), 2) | np.uint64(1)
        return np.asarray(first + step * np.arange(count, dtype=np.uint64))
    if is_list(seed):  # NumPy would turn a mixture of small and large numbers into floats
        seed = np.array([whole(one, 0, 2**64 - 1, "seed") for one in seed], np.uint64)
    seeds = whole_numbers(seed, "seed")
    if seeds.shape != (count,) or (seeds < 0).any():
        raise InputError(f"seed must be a number from 0 up, or one for each of {count:,} positions, not {quoted(seed)}")
    return seeds.astype(np.uint64)


@functools.cache
def _factors(count: int) -> Array:
    return deal_seeds(0, count) | np.uint64(1)


def _setting(game: Game[Any], rules: Rules | None, all_params: Array, pays_outcome: bool, usage: Usage) -> _Setting:
    params = all_params[0]
    sizes = game.action_count(params), game.observation_size(params), game.limits(params).chance_outcomes
    return _Setting(game, rules, all_params, pays_outcome, usage, *sizes)


def positions_from(game: Game[Any], observations: object, usage: Usage | None = None) -> Positions:
    """Each with its observer in seat 0."""
    batch, stated = game.read_observations(np.atleast_2d(observed_array(without_torch(observations))))
    sets = np.zeros(len(batch), np.int32)
    if (size := game.set_size(stated[0])) > game.rules_size:
        many.number_sets(batch, size, sets)
    require_memory(int(sets[-1]) * stated.itemsize, f"positions on {sets[-1] + 1:,} different sets", _SPLIT_UP)
    all_params = pick(stated, np.zeros(sets[-1] + 1, np.int64))
    setting = _setting(game, None, all_params, bool(stated["players"][0] > 1), usage or Usage())
    games = Positions(setting, sets, np.zeros((len(batch), game.state_size(stated[0])), np.uint8))
    if (row := many.restore(*games._for_kernels(), batch)) >= 0:
        raise InputError(f"row {row}: {game.not_an_observation()}")
    return games._with_new_luck(None)


def positions_of(batch: GameBatch, seed: int | None, usage: Usage | None = None) -> Positions:
    """Copies of a batch's games, which know nothing of those games' own future."""
    batch.require_start()
    game = batch.game
    sets = np.arange(batch.size, dtype=np.int32) % len(batch.all_params)
    all_params = pick(batch.all_params, np.arange(len(batch.all_params)))
    rows = as_bytes(batch.states)[:, : game.state_size(all_params[0])].copy()
    games = Positions(_setting(game, batch.rules, all_params, batch.reward == "outcome", usage or Usage()), sets, rows)
    games._with_new_luck(seed)._field("episode_rng", np.uint64)[:] = 0
    if game.simultaneous:
        many.redraw_moves(*games._for_kernels(), np.empty(batch.action_count, np.int8))
    return games
