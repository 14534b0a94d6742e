"""The rules of Mysterious Dungeons once more, in JAX. Tests hold them equal to the kernels, which make the tables.

Searching for the journey would need a loop of unknown length. Instead, each side of each space has a *label*, which it
shares with all sides that corridors join it to. A tile merges labels, and what has the entrance's label is reached.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..._core import planning
from ..._core.contract import CHANCE, DECIDING, FINISHED
from ..._core.jax_rules import Tensor, random_below, select, share
from ..._input.errors import InputError
from ..._jit.compiling import Array
from .observation import BOARD_START, SCORE_SCALE, layout
from .state import FACE_SIZE, FILLED, FIRST_SIDES, JOINS, OPENS, PAIRS, POINTS, ROTATIONS, SIDES, STATE, E, N, S, W

# Labels. The lowest wins each merge.
_ENTRANCE = 0
_NO_SIDE = 255


class Board(NamedTuple):
    faces: Tensor  # for each space, what the observation shows of its tile
    labels: Tensor  # shaped like the faces, with each side's label where a face says whether that side is open
    points: Tensor  # for each space and open side: those on the rim, and in the room whose first side it is


class GameState(NamedTuple):
    status: Tensor
    to_move: Tensor
    tile_set: Tensor  # which of the pool
    tile: Tensor  # one past the last tile, if there is none to place
    round: Tensor
    games_done: Tensor
    unseen: Tensor
    pending: Tensor  # from here on, each has a row for each seat
    earlier_scores: Tensor  # from the finished games of a series
    boards: Board


def edge_labels(rows: int, columns: int) -> Array:
    """For each space and side, a label from 1 up that it shares only with the side that touches it."""
    across = 1 + np.arange((rows + 1) * columns).reshape(rows + 1, columns)
    down = 1 + across.size + np.arange(rows * (columns + 1)).reshape(rows, columns + 1)
    by_side = {N: across[:-1], E: down[:, 1:], S: across[1:], W: down[:, :-1]}
    return np.stack([by_side[side].ravel() for side in range(SIDES)], axis=1)


def place(board: Board, space: Tensor, face: Tensor, rim_points: Tensor) -> Board:
    before = merged = board.labels[space, OPENS:JOINS]
    for pair, (first, second) in enumerate(PAIRS):
        lower = jnp.minimum(merged[first], merged[second])
        higher = jnp.maximum(merged[first], merged[second])
        merged = jnp.where((face[JOINS + pair] > 0) & (merged == higher), lower, merged)
    labels = board.labels
    for side in range(SIDES):
        labels = jnp.where(board.labels == before[side], merged[side], labels)
    in_rooms = face[POINTS:FACE_SIZE] * (face[FIRST_SIDES] >> np.arange(SIDES, dtype=np.int8) & 1)
    points = (in_rooms.astype(jnp.int16) + rim_points[space]) * face[OPENS:JOINS]
    return Board(board.faces.at[space].set(face[:FACE_SIZE]), labels, board.points.at[space].set(points))


def place_all(board: Board, shown: Tensor, rim_points: Tensor) -> Board:
    """Lay what an observation shows of each space. Laying the face of an empty space changes nothing."""
    faces = shown.astype(jnp.int8).at[:, OPENS:JOINS].min(1)
    first_sides = faces[:, OPENS:JOINS]
    for pair, (_, second) in enumerate(PAIRS):
        first_sides = first_sides.at[:, second].multiply(1 - faces[:, JOINS + pair])
    faces = jnp.column_stack([faces, (first_sides << np.arange(SIDES, dtype=np.int8)).sum(axis=1, dtype=jnp.int8)])
    full: Board = jax.lax.fori_loop(0, len(faces), lambda at, laid: place(laid, at, faces[at], rim_points), board)
    return full


class TilesInJax:
    """`all_params` has a record for each set of the pool."""

    def __init__(self, all_params: Array) -> None:
        first = all_params[0]
        rows, columns, tiles, players = (int(first[name]) for name in ("rows", "columns", "tiles", "players"))
        self._series = int(first["series"])
        self._spaces = rows * columns
        self._tiles = tiles
        self._players = players
        self.num_outcomes = tiles
        self._is_generated = bool(first["generated"])
        self._step_by_step = bool(first["step_by_step"])
        self._pool = len(all_params)
        at = layout(rows, columns, tiles, players)
        edges = edge_labels(rows, columns)
        self._neighbours = (edges[:, None, :, None] == edges[None, :, None, :]).any(axis=(2, 3))
        observations = np.zeros((self._pool, at.size), np.float32)
        planning.observe_all(all_params, np.zeros(self._pool, STATE), np.zeros(self._pool, np.int64), observations)
        entrances = all_params["entrance"][:, None, :] >> np.arange(self._spaces)[:, None] & 1
        faces = np.pad(all_params["faces"][:, : tiles * ROTATIONS], ((0, 0), (0, ROTATIONS), (0, 0)))
        labels = np.full((self._pool, self._spaces, FACE_SIZE), _NO_SIDE, np.uint8)
        labels[..., OPENS:JOINS] = np.where(entrances, _ENTRANCE, edges)

        observations[:, at.unseen :] = 0
        self._at = at
        self._stated = jnp.asarray(observations)
        self._faces = jnp.asarray(faces)
        self._first_labels = jnp.asarray(labels)
        self._rim_points = jnp.asarray(all_params["rim_points"][:, :, : self._spaces].transpose(0, 2, 1))
        self._worst_tallies = jnp.asarray(all_params["worst_tally"], jnp.int32)

    def _of_set(self, tables: Tensor, tile_set: Tensor) -> Tensor:
        return tables[tile_set if self._pool > 1 else 0]

    def begin(self, key: Tensor) -> GameState:
        tile_set = random_below(key, self._pool) if self._pool > 1 else jnp.int32(0)
        return self._new_game(tile_set, jnp.int32(0), jnp.zeros(self._players, jnp.int32))

    def _new_game(self, tile_set: Tensor, games_done: Tensor, scores: Tensor) -> GameState:
        labels = self._of_set(self._first_labels, tile_set)
        empty = Board(
            jnp.zeros((self._spaces, FACE_SIZE), jnp.int8), labels, jnp.zeros((self._spaces, SIDES), jnp.int16)
        )
        boards = jax.tree.map(lambda part: jnp.stack([part] * self._players), empty)
        zero = jnp.int32(0)
        no_tile = jnp.int32(self._tiles)
        unseen = jnp.ones(self._tiles, bool)
        return GameState(
            jnp.int32(CHANCE), zero, tile_set, no_tile, zero, games_done, unseen, 0 * scores, scores, boards
        )

    def legal(self, state: GameState) -> Tensor:
        filled = state.boards.faces[state.to_move, :, FILLED] > 0
        spaces = ~filled
        if self._step_by_step:
            at_entrance = (self._of_set(self._first_labels, state.tile_set) == _ENTRANCE).any(axis=1)
            spaces &= jnp.where(filled.any(), (filled & self._neighbours).any(axis=1), at_entrance)
        return jnp.repeat(spaces, ROTATIONS)

    def play(self, state: GameState, action: Tensor) -> GameState:
        pending = jnp.where(jnp.arange(self._players) == state.to_move, action, state.pending)
        state = state._replace(pending=pending, to_move=state.to_move + 1)
        return select(state.to_move == self._players, self._end_round(state), state)

    def _end_round(self, state: GameState) -> GameState:
        """All placements take effect together."""
        spaces, rotations = jnp.divmod(state.pending, ROTATIONS)
        faces = self._faces[state.tile_set, state.tile * ROTATIONS + rotations]
        rim_points = self._of_set(self._rim_points, state.tile_set)
        boards = jax.vmap(place, (0, 0, 0, None))(state.boards, spaces, faces, rim_points)
        full = state.round + 1 == self._spaces
        state = state._replace(boards=boards, round=state.round + 1, games_done=state.games_done + full)
        state = state._replace(to_move=0, tile=self._tiles, status=jnp.where(full, FINISHED, CHANCE))
        if self._series == 1:
            return state
        next_game = self._new_game(state.tile_set, state.games_done, self.tallies(state))
        return select(~full | (state.games_done == self._series), state, next_game)

    def draw(self, state: GameState, key: Tensor) -> Tensor:
        wanted = random_below(key, self._tiles - state.round)
        # Quicker than cumsum. A matrix from NumPy would be copied for each game inside a `lax.cond`.
        unseen_so_far = state.unseen @ jnp.tri(self._tiles, dtype=jnp.float32).T
        return (unseen_so_far <= wanted).sum()

    def outcomes(self, state: GameState) -> tuple[Tensor, Tensor]:
        return jnp.arange(self._tiles), state.unseen / jnp.maximum(state.unseen.sum(), 1)

    def resolve(self, state: GameState, outcome: Tensor) -> GameState:
        return state._replace(status=DECIDING, tile=outcome, unseen=state.unseen & (jnp.arange(self._tiles) != outcome))

    def observe(self, state: GameState, seat: Tensor) -> Tensor:
        """The bytes are joined first, since joining floats would make XLA copy four times as much, and often."""
        at = self._at
        boards = state.boards
        scores = self.tallies(state) / SCORE_SCALE
        faces = boards.faces + jnp.where(boards.labels == _ENTRANCE, boards.faces, 0)  # a reached doorway shows as 2
        counts = [state.unseen, self._faces[state.tile_set, state.tile * ROTATIONS, :FACE_SIZE], np.zeros(2)]
        shares = {at.round: share(state.round, self._spaces), at.games_done: share(state.games_done, self._series)}
        for steps in range(self._players):
            other = (seat + steps) % self._players if self._players > 1 else 0
            counts += [np.zeros(1), faces[other].ravel()]
            shares[at.seats + steps * at.seat_size] = scores[other]
        in_bytes = jnp.concatenate([np.zeros(at.unseen), *counts], dtype=jnp.int8)
        observation = self._of_set(self._stated, state.tile_set) + in_bytes
        for index, value in shares.items():
            observation = jnp.where(np.arange(at.size) == index, value, observation)
        return observation

    def restore(self, observation: Tensor) -> GameState:
        """The tile to place is the first drawn one that looks like it."""
        if self._is_generated:
            raise InputError("from_observation in JAX needs a fixed tile set. For generated sets, use positions().")
        at = self._at
        seats = observation[self._at.seats :].reshape(self._players, -1)
        unseen = observation[at.unseen : at.tile] > 0
        shown = observation[at.tile : at.round]
        candidates = ~unseen & (self._faces[0, :-ROTATIONS:ROTATIONS, :FACE_SIZE] == shown).all(axis=1)
        is_placing = shown[FILLED] > 0
        games_done = jnp.rint(observation[at.games_done] * self._series).astype(jnp.int32)
        state = self._new_game(jnp.int32(0), games_done, jnp.zeros(self._players, jnp.int32))
        faces = seats[:, BOARD_START:].reshape(self._players, self._spaces, FACE_SIZE)
        status = jnp.select([is_placing, games_done < self._series], [DECIDING, CHANCE], FINISHED)
        state = state._replace(
            status=jnp.int32(status),
            tile=jnp.int32(jnp.where(is_placing, candidates.argmax(), self._tiles)),
            round=jnp.int32((~unseen).sum() - is_placing),
            unseen=unseen,
            boards=jax.vmap(place_all, (0, 0, None))(state.boards, faces, self._rim_points[0]),
        )
        scores = jnp.rint(seats[:, 0] * SCORE_SCALE).astype(jnp.int32)
        return state._replace(earlier_scores=scores - self.tallies(state))

    def tallies(self, state: GameState) -> Tensor:
        reached = jnp.where(state.boards.labels[..., OPENS:JOINS] == _ENTRANCE, state.boards.points, 0)
        return state.earlier_scores + reached.sum(axis=(1, 2), dtype=jnp.int32)

    def worst_tally(self, state: GameState) -> Tensor:
        return self._worst_tallies[state.tile_set]

    def winners(self, state: GameState) -> Tensor:
        scores = self.tallies(state)
        return scores == scores.max()
