"""The tile observation for general learners. Stored policies depend on these, so they never change."""

from collections.abc import Callable

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.indexing import door_place
from dungeon_envs._games.mysterious_dungeons.observation import SCORE_SCALE
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.state import ROOM_POINTS, SIDES, TILE_SIZE
from dungeon_envs._jit.compiling import Record, entry

from ..._players.readings import Reader, as_they_are, flags, one_hot

_POINTS = (-2, -1, 1, 2)  # a room's points have a place each, and none for 0
_SCORES = range(-8, 25)
_REACHED = 2  # what a reached doorway shows
_PILE_CHANNELS = 3


def all_one_hot(rules: TileRules, params: Record) -> Reader:
    """The tiles of the set are left out unless they change from one episode to the next."""
    at = GAME.layout(params)
    spaces = params["rows"] * params["columns"]
    parts = [flags(at[name]) for name in ("entrance", "unseen", "tile_opens", "tile_joins", "filled", "opens")]
    parts += [flags(at["reached"], _REACHED), flags(at["joins"])]
    parts += [one_hot(at[name], _POINTS) for name in ("rim_points", "tile_points", "points")]
    parts.append(one_hot(at["round"], range(spaces + 1), 1 / spaces))
    parts.append(one_hot(at["games_done"], range(rules.series + 1), 1 / params["series"]))
    parts.append(one_hot(at["scores"], _SCORES, 1 / SCORE_SCALE))
    if GAME.rules_vary(rules):
        parts += [one_hot(at["set_rooms"], range(SIDES + 1)), one_hot(at["set_points"], _POINTS)]
    return Reader(parts)


@entry
def _describe_piles(observations: Array, first_tile: int, first_unseen: int, first_channel: int, out: Array) -> None:
    """For the mean side of an unseen tile: whether it is open, and the points to be won and lost behind it."""
    zero = np.float32(0)
    for row in range(len(out)):
        seen = observations[row]
        unseen = opens = gains = losses = zero
        for tile in range((first_unseen - first_tile) // TILE_SIZE):
            counts = seen[np.uint64(first_unseen + tile)]
            start = first_tile + tile * TILE_SIZE
            own_opens = own_gains = own_losses = zero
            for side in range(SIDES):
                points = seen[np.uint64(start + ROOM_POINTS + side)]
                own_opens += np.minimum(seen[np.uint64(start + side)], np.float32(1))
                own_gains += np.maximum(points, zero)
                own_losses += np.minimum(points, zero)
            unseen += counts
            opens += counts * own_opens
            gains += counts * own_gains
            losses += counts * own_losses
        for channel, total in enumerate((opens, gains, losses)):
            plane = out[row, first_channel + channel]
            mean = total / (SIDES * np.maximum(unseen, np.float32(1)))
            for space in range(len(plane)):
                plane[space] = mean


class Planes:
    """Shaped (batch, channels, rows, columns). docs/learners.md lists the channels."""

    def __init__(self, rules: TileRules, params: Record) -> None:
        at = GAME.layout(params)
        rows = int(params["rows"])
        columns = int(params["columns"])

        def of_a_board(name: str, seat: int) -> Array:
            return np.asarray(at[name][seat].reshape(rows * columns, -1).T)

        def everywhere(places: Array) -> Array:
            return np.repeat(places, rows * columns)

        parts = []
        for seat in range(params["players"]):
            parts += [flags(of_a_board(name, seat)) for name in ("filled", "opens")]
            parts += [flags(of_a_board("reached", seat), _REACHED), flags(of_a_board("joins", seat))]
            parts.append(as_they_are(of_a_board("points", seat)))

        spaces, sides = np.array([door_place(rows, columns, door) for door in range(2 * (rows + columns))]).T
        doors, is_outer = np.zeros((2, SIDES, rows * columns), np.int64)
        doors[sides, spaces] = np.arange(len(sides))
        is_outer[sides, spaces] = 1
        parts += [as_they_are(at[name][doors], is_outer) for name in ("entrance", "rim_points")]

        parts += [as_they_are(everywhere(at[name])) for name in ("tile_opens", "tile_joins", "tile_points")]
        self._pile_channel = sum(part.places.size for part in parts) // (rows * columns)
        parts.append(as_they_are(everywhere(np.zeros(_PILE_CHANNELS))))  # which `_describe_piles` writes over
        parts.append(as_they_are(everywhere(at["round"])))
        parts.append(as_they_are(everywhere(at["games_done"]), params["series"] / rules.series))
        parts.append(as_they_are(everywhere(at["scores"])))
        self._reader = Reader(parts)
        self._shape = (rows, columns)
        self._set_places = int(at["set_rooms"][0, 0]), int(at["unseen"][0])

    def __call__(self, observations: Array) -> Array:
        out = self._reader(observations).reshape(len(observations), -1, self._shape[0] * self._shape[1])
        _describe_piles(observations, *self._set_places, self._pile_channel, out)
        return out.reshape(len(out), -1, *self._shape)


ENCODINGS: dict[str, Callable[[TileRules, Record], Callable[[Array], Array]]] = {
    "one-hot": all_one_hot,
    "planes": Planes,
}
