"""Mysterious Dungeons, as the adapters see it."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._core.contract import FINISHED, MAX_PLAYERS
from ..._core.game import Game, Limits, Metric
from ..._input.arrays import whole_numbers
from ..._input.checks import whole
from ..._input.errors import InputError
from ..._jit.compiling import Array, Record
from . import observation as seen
from . import scripted, words
from .generating import RANGES
from .options import TileRules, is_generated, names_a_file
from .packing import generate_into, pack_set, unpack_set
from .scene import space_name
from .state import (
    BOARD,
    DOOR_SIZE,
    FACE_SIZE,
    FILLED,
    IS_ENTRANCE,
    JOINS,
    MAX_ITEMS,
    MAX_LENGTH,
    MAX_SERIES,
    MAX_SPACES,
    MAX_TILES,
    NO_FACE,
    NO_TILE,
    OPENS,
    PARAMS,
    POINTS,
    RIM_POINTS,
    ROOM_POINTS,
    ROTATIONS,
    SIDE_NAMES,
    SIDES,
    STATE,
    TILE_SIZE,
)
from .tile_sets import TileSet

# How many generated sets a JAX env makes in advance.
USUAL_POOL = 1024
MAX_POOL = 2**16


def _layout(params: Record) -> seen.Layout:
    return seen.layout(*(int(params[name]) for name in ("rows", "columns", "tiles", "players")))


def _spaces(params: Record) -> int:
    return int(params["rows"] * params["columns"])


def _side_names(sets: list[int], space: int) -> str:
    """Name a space's sides, such as "NE", from a set of spaces for each side."""
    return "".join(SIDE_NAMES[side] for side in range(SIDES) if sets[side] >> space & 1)


class _Parts(NamedTuple):
    """Views of a batch of observations. Each has the batch as its first axis."""

    doors: Array  # door, field
    tiles: Array  # tile, field
    tile: Array  # field of the face to place
    scores: Array  # seat
    faces: Array  # seat, space, field


def _parts(observations: Array, at: seen.Layout) -> _Parts:
    count = len(observations)
    seats = observations[:, at.seats :].reshape(count, -1, at.seat_size)
    return _Parts(
        doors=observations[:, at.doors : at.tiles].reshape(count, -1, DOOR_SIZE),
        tiles=observations[:, at.tiles : at.unseen].reshape(count, -1, TILE_SIZE),
        tile=observations[:, at.tile : at.round],
        scores=seats[..., 0],
        faces=seats[..., seen.BOARD_START :].reshape(*seats.shape[:2], -1, FACE_SIZE),
    )


def _face_fields(faces: Array, prefix: str) -> dict[str, Array]:
    return {
        f"{prefix}opens": faces[..., OPENS:JOINS] > 0,
        f"{prefix}joins": faces[..., JOINS:POINTS] > 0,
        f"{prefix}points": faces[..., POINTS:].astype(np.int64),
    }


class MysteriousDungeons(Game[TileRules]):
    name = "mysterious-dungeons"
    env_id = "MysteriousDungeons-v0"
    rules_class = TileRules
    state_dtype = STATE
    tally = Metric("score", "points", digits=2)
    tally_is_for_lone_players = False
    simultaneous = True
    script_option = "deal"
    rules_size = seen.RULES_SIZE

    def names_a_file(self, rule: str, value: object) -> bool:
        return rule == "tile_set" and names_a_file(value)

    def rule_files(self, rules: TileRules) -> dict[str, tuple[str, str]]:
        return {"tile_set": ("tile-set.toml", rules.tile_set.as_toml())} if isinstance(rules.tile_set, TileSet) else {}

    def ceilings(self, states: Array) -> Array:
        return states["ceiling"].copy()

    def rules_vary(self, rules: TileRules) -> bool:
        return is_generated(rules.tile_set)

    def variations(self, all_params: Array) -> Array:
        return all_params["set_number"].copy()

    def vary(self, all_params: Array, variations: Array) -> None:
        for row, number in enumerate(variations.tolist()):
            generate_into(all_params[row : row + 1], number)

    def pinned(self, rules: TileRules, params: Record) -> TileRules:
        if not self.rules_vary(rules):
            return rules
        return rules.model_copy(update={"tile_set": unpack_set(params), "board": None, "difficulty": None})

    def pack(self, rules: TileRules) -> Array:
        all_params = pack_set(rules.contents(), rules.series)
        all_params["players"] = rules.players
        all_params["step_by_step"] = rules.step_by_step
        if self.rules_vary(rules):
            all_params["generated"] = True
            all_params["set_numbers_from"] = RANGES[str(rules.tile_set)]
            all_params["hard"] = rules.difficulty == "hard"
        return all_params

    def pack_observed(self, observation: Array) -> Array:
        rows, columns, tiles, players, series = (round(x * seen.COUNT_SCALE) for x in observation[:5].tolist())
        if not (
            0 < min(rows, columns) <= max(rows, columns) <= MAX_LENGTH
            and rows * columns <= min(tiles, MAX_SPACES)
            and tiles <= MAX_TILES
            and 0 < players <= MAX_PLAYERS
            and 0 < series <= MAX_SERIES
            and seen.layout(rows, columns, tiles, players).size == len(observation)
        ):
            raise self.not_an_observation()
        all_params = np.zeros(1, PARAMS)
        all_params["rows"] = rows
        all_params["columns"] = columns
        all_params["tiles"] = tiles
        all_params["players"] = players
        all_params["series"] = series
        all_params["step_by_step"] = observation[seen.STEP_BY_STEP]
        return all_params

    def action_count(self, params: Record) -> int:
        return _spaces(params) * ROTATIONS

    def observation_size(self, params: Record) -> int:
        return _layout(params).size

    def set_size(self, params: Record) -> int:
        return _layout(params).unseen

    def state_size(self, params: Record) -> int:
        """The boards come last."""
        return STATE.itemsize - (MAX_PLAYERS - int(params["players"])) * BOARD.itemsize

    def observation_bounds(self, params: Record) -> tuple[Array, Array]:
        at = _layout(params)
        low, high = np.zeros((2, 1, at.size), np.float32)
        high[:] = 1
        rooms = SIDES * _spaces(params) + 2 * (params["rows"] + params["columns"])
        for bound, points in ((low, seen.LOWEST_POINTS), (high, MAX_ITEMS)):
            parts = _parts(bound, at)
            parts.doors[..., RIM_POINTS] = parts.tiles[..., ROOM_POINTS:] = points
            parts.tile[..., POINTS:] = parts.faces[..., POINTS:] = points
            parts.scores[:] = points * rooms * params["series"] / seen.SCORE_SCALE
        _parts(high, at).tiles[..., :ROOM_POINTS] = SIDES  # the number of a room
        _parts(high, at).faces[..., OPENS:JOINS] = 2  # a reached doorway
        return low[0], high[0]

    def index_limits(self, params: Record) -> dict[str, int]:
        return {
            "tile": NO_TILE,
            "unseen": 1,
            "boards.faces": NO_FACE,
            "boards.pending": self.action_count(params) - 1,
        }

    def limits(self, params: Record) -> Limits:
        series = int(params["series"])
        treasure = int(params["rim_treasure"] + params["tile_treasure"].sum())
        return Limits(series * _spaces(params) * int(params["players"]), int(params["tiles"]), series * treasure)

    def jax_rules(self, rules: TileRules, pool: int | None) -> Any:
        from .jax_rules import TilesInJax

        all_params = self.pack(rules)
        if self.rules_vary(rules):
            all_params = np.repeat(all_params, whole(USUAL_POOL if pool is None else pool, 1, MAX_POOL, "pool"))
            self.vary(all_params, all_params["set_numbers_from"] + np.arange(len(all_params)))
        elif pool is not None:
            raise InputError('pool is for tile_set="generated" or "generated-test". A fixed set needs none.')
        return TilesInJax(all_params)

    def layout(self, params: Record) -> dict[str, Array]:
        at = _layout(params)
        places = np.arange(at.size)
        doors, tiles, tile, scores, faces = (part[0] for part in _parts(places[None], at))
        boards = faces.reshape(-1, params["rows"], params["columns"], FACE_SIZE)
        return {
            **dict(zip(("rows", "columns", "tiles", "players", "series", "step_by_step"), places, strict=False)),
            "entrance": doors[:, IS_ENTRANCE],
            "rim_points": doors[:, RIM_POINTS],
            "set_rooms": tiles[:, :ROOM_POINTS],
            "set_points": tiles[:, ROOM_POINTS:],
            "unseen": places[at.unseen : at.tile],
            "tile_filled": tile[FILLED],
            "tile_opens": tile[OPENS:JOINS],
            "tile_joins": tile[JOINS:POINTS],
            "tile_points": tile[POINTS:],
            "round": places[at.round],
            "games_done": places[at.games_done],
            "scores": scores,
            "filled": boards[..., FILLED],
            "opens": boards[..., OPENS:JOINS],
            "reached": boards[..., OPENS:JOINS],
            "joins": boards[..., JOINS:POINTS],
            "points": boards[..., POINTS:],
        }

    def decode(self, observations: Array, params: Record) -> dict[str, Any]:
        at = _layout(params)
        batch = len(observations)
        parts = _parts(observations, at)
        doors = parts.doors.astype(np.int64)
        tiles = parts.tiles.astype(np.int64)
        boards = parts.faces.reshape(batch, -1, params["rows"], params["columns"], FACE_SIZE)
        return {
            **{name: np.full(batch, params[name]) for name in ("rows", "columns", "players", "series", "step_by_step")},
            "entrance": doors[..., IS_ENTRANCE] > 0,
            "rim_points": doors[..., RIM_POINTS],
            "set_rooms": tiles[..., :ROOM_POINTS],
            "set_points": tiles[..., ROOM_POINTS:],
            "unseen": observations[:, at.unseen : at.tile] > 0,
            **_face_fields(parts.tile, "tile_"),
            "round": np.rint(observations[:, at.round] * _spaces(params)).astype(np.int64),
            "games_done": np.rint(observations[:, at.games_done] * params["series"]).astype(np.int64),
            "scores": (parts.scores * seen.SCORE_SCALE).astype(np.int64),
            "filled": boards[..., FILLED] > 0,
            **_face_fields(boards, ""),
            "reached": boards[..., OPENS:JOINS] > 1,
        }

    def read_script(self, params: Record, values: object) -> Array:
        deal = whole_numbers(values, 'the "deal" option')
        spaces = _spaces(params)
        if deal.ndim != 1:
            raise InputError('the "deal" option is a flat list of tile numbers')
        wrong = (deal < 0) | (deal >= params["tiles"])
        if wrong.any():
            first = wrong.argmax()
            raise InputError(f"deal[{first}] is {deal[first]}, but the tiles are numbered 0 to {params['tiles'] - 1}")
        # A single game may be given its whole pile, of which the last tiles are never drawn.
        length = spaces if params["series"] > 1 else int(params["tiles"])
        for start in range(0, len(deal), length):
            pile = deal[start : start + length].tolist()
            for place, tile in enumerate(pile):
                if tile in pile[:place]:
                    raise InputError(f"deal[{start + place}] repeats tile {tile}, and a game has each tile once")
        if len(deal) > length * params["series"]:
            raise InputError(f"the deal has {len(deal)} tiles, but an episode draws {spaces * params['series']}")
        return deal.astype(np.int16)

    def chance_outcomes(self, params: Record, state: Record) -> Mapping[int, tuple[Hashable, float]]:
        unseen = np.flatnonzero(state["unseen"][: params["tiles"]]).tolist()
        return {tile: (tile, 1 / len(unseen)) for tile in unseen}

    def second_choice(self, all_params: Array, states: Array, first_choice: int, allowed: Array) -> int:
        promises = np.empty_like(allowed)
        scripted.promise_of_each(all_params, states, allowed, promises)
        return int(allowed[promises.argmax()])

    def view(self, params: Record, state: Record) -> dict[str, Any]:
        boards = state["boards"][: params["players"]]
        spaces = _spaces(params)
        over = bool(state["status"] >= FINISHED)
        return {
            "tile": None if over or state["tile"] == NO_TILE else int(state["tile"]),
            "boards": [
                [None if face == NO_FACE else list(divmod(face, ROTATIONS)) for face in faces]
                for faces in boards["faces"][:, :spaces].tolist()
            ],
            "scores": boards["score"].tolist(),
            "reached": [[_side_names(sets, space) for space in range(spaces)] for sets in boards["reached"].tolist()],
            "unseen": np.flatnonzero(state["unseen"][: params["tiles"]]).tolist(),
            "round": int(state["round"]),
            "games_done": int(state["games_done"]),
            "series": int(params["series"]),
            "ceiling": int(state["ceiling"]),
            "set_number": int(params["set_number"]) if params["generated"] else None,
            "over": over,
        }

    def action_words(self, params: Record, state: Record, action: int) -> str:
        space, rotation = divmod(action, ROTATIONS)
        return f"{space_name(space, int(params['columns']))} turn {rotation}"

    def why_illegal(self, params: Record, state: Record, action: int) -> str:
        board = state["boards"][state["to_move"]]
        space = action // ROTATIONS
        columns = int(params["columns"])
        name = f"{space_name(space, columns)} (row {space // columns}, column {space % columns})"
        if board["faces"][space] != NO_FACE:
            return f"the space {name} already holds a tile"
        if board["filled"]:
            return f"in Step by Step a tile must share a side with a placed tile, and {name} does not"
        return f"in Step by Step the first tile goes on a space with an entrance door, and {name} has none"

    def tile_set(self, rules: TileRules | None, params: Record) -> TileSet:
        if rules is None or self.rules_vary(rules):
            return unpack_set(params)
        return rules.contents()

    def text(self, rules: TileRules | None, params: Record, state: Record) -> str:
        return words.position_text(self.tile_set(rules, params), self.view(params, state))

    def picture(self, rules: TileRules | None, params: Record, state: Record) -> Array:
        from .drawing import draw_position

        return draw_position(self.tile_set(rules, params), self.view(params, state))


GAME = MysteriousDungeons()
