"""The one door to the envs' insides, for `dungeon_agents` and for the tests' own game. It is private, and may change.

The agents' folder for a game may also import that same game's folder here.
"""

from ._adapters.each_game import EachGame
from ._adapters.makers import openspiel_game
from ._adapters.registration import register_game
from ._adapters.render import METADATA, png
from ._adapters.vector import VectorEnv, batched_box
from ._core import contract, planning
from ._core.batch import Endings, GameBatch, Outputs
from ._core.canvas import MUTED, NIGHT, write
from ._core.contract import CHANCE, DECIDING, FINISHED, MAX_PLAYERS
from ._core.copying import pick
from ._core.driver import OFFENDER_ROWS, TERMINATED_ROW, TRUNCATED_ROW, outcome
from ._core.game import Game, Metric, Rules
from ._core.machine import free_bytes, require_memory, usable_cores
from ._core.players import BuiltInPlayer, ask, check_player, consult, name_of, seed_players
from ._core.position import draw_outcome, opening, pinned_rules, position_from, unpack
from ._core.registry import GAMES, find_game, read_env_id
from ._core.rng import GENERATOR, deal_seeds, mixed_bits, random_below, random_word, read_seed
from ._core.storing import export_games, import_games
from ._core.threads import in_threads, shares_of
from ._input.arrays import observed_array, without_torch
from ._input.checks import (
    FLAG,
    Checked,
    choose,
    flag,
    known_keys,
    list_of,
    plain,
    real,
    real_from,
    shown,
    whole,
    whole_from,
)
from ._input.extras import MissingExtra, require
from ._input.files import (
    NewerFormat,
    PathLike,
    check_version,
    looks_like_a_path,
    parse_json,
    read_bytes,
    read_text,
    read_toml,
    user_path,
)
from ._input.writing import AlreadyExists, make_folder, new_folder, require_new, write_atomically, write_new, write_to
from ._jit.bits import count_bits, lowest_bit, without_lowest
from ._jit.cache import has_stored_code
from ._jit.compiling import Array, Record, entry, implements, inline, kernel, record
from ._jit.lanes import (
    LANES,
    all_lanes,
    load_lanes,
    multiply_add,
    nonzero_lanes,
    store_lanes,
    sum_of_lanes,
    where_positive,
)
from ._jit.simd import prefetch

__all__ = [
    "CHANCE",
    "DECIDING",
    "FINISHED",
    "FLAG",
    "GAMES",
    "GENERATOR",
    "LANES",
    "MAX_PLAYERS",
    "METADATA",
    "MUTED",
    "NIGHT",
    "OFFENDER_ROWS",
    "TERMINATED_ROW",
    "TRUNCATED_ROW",
    "AlreadyExists",
    "Array",
    "BuiltInPlayer",
    "Checked",
    "EachGame",
    "Endings",
    "Game",
    "GameBatch",
    "Metric",
    "MissingExtra",
    "NewerFormat",
    "Outputs",
    "PathLike",
    "Record",
    "Rules",
    "VectorEnv",
    "all_lanes",
    "ask",
    "batched_box",
    "check_player",
    "check_version",
    "choose",
    "consult",
    "contract",
    "count_bits",
    "deal_seeds",
    "draw_outcome",
    "entry",
    "export_games",
    "find_game",
    "flag",
    "free_bytes",
    "has_stored_code",
    "implements",
    "import_games",
    "in_threads",
    "inline",
    "kernel",
    "known_keys",
    "list_of",
    "load_lanes",
    "looks_like_a_path",
    "lowest_bit",
    "make_folder",
    "mixed_bits",
    "multiply_add",
    "name_of",
    "new_folder",
    "nonzero_lanes",
    "observed_array",
    "opening",
    "openspiel_game",
    "outcome",
    "parse_json",
    "pick",
    "pinned_rules",
    "plain",
    "planning",
    "png",
    "position_from",
    "prefetch",
    "random_below",
    "random_word",
    "read_bytes",
    "read_env_id",
    "read_seed",
    "read_text",
    "read_toml",
    "real",
    "real_from",
    "record",
    "register_game",
    "require",
    "require_memory",
    "require_new",
    "seed_players",
    "shares_of",
    "shown",
    "store_lanes",
    "sum_of_lanes",
    "unpack",
    "usable_cores",
    "user_path",
    "where_positive",
    "whole",
    "whole_from",
    "without_lowest",
    "without_torch",
    "write",
    "write_atomically",
    "write_new",
    "write_to",
]
