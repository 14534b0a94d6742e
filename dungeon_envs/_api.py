"""What the agents' code for any game needs of the envs' insides. It is private, and may change.

Kernels import their tools from `_jit`. A game's own folder among the agents may also import `_core`, and its game here.
"""

from ._adapters.each_game import EachGame
from ._adapters.makers import openspiel_game
from ._adapters.render import METADATA, png
from ._adapters.single import Env
from ._adapters.vector import VectorEnv, batched_box
from ._core import planning
from ._core.batch import Endings, GameBatch, Outputs
from ._core.canvas import MUTED, NIGHT, write
from ._core.compiling_ahead import WarmUp, finish_compiling, start_compiling
from ._core.contract import MAX_PLAYERS
from ._core.driver import OFFENDER_ROWS, TERMINATED_ROW, TRUNCATED_ROW
from ._core.game import Game, Metric, Rules
from ._core.groups import form_groups, read_start_positions, start_at
from ._core.machine import free_bytes, require_memory, usable_cores
from ._core.players import BuiltInPlayer, ask, check_player, consult, name_of, seed_players
from ._core.position import draw_outcome, game_of, opening, pinned_rules, position_from, records_of, unpack, was_cut_off
from ._core.positions import positions_from
from ._core.registry import GAMES, find_game, read_env_id
from ._core.rng import deal_seeds, read_seed
from ._core.storing import export_games, import_games
from ._core.threads import in_threads, shares_of
from ._core.usage import Usage, mark_game_knowledge
from ._input.arrays import observed_array, without_torch
from ._input.checks import (
    FLAG,
    Checked,
    choose,
    flag,
    is_list,
    known_keys,
    list_of,
    normalised,
    quoted,
    real,
    real_from,
    whole,
    whole_from,
)
from ._input.errors import InputError, InputTypeError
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
from ._jit.compiling import Array
