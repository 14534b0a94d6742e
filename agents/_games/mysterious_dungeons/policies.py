"""Which shipped policy fits which tile set and variant."""

import functools

from dungeon_envs._games.mysterious_dungeons.packing import pack_set
from dungeon_envs._games.mysterious_dungeons.tile_sets import standard_set
from dungeon_envs._jit.compiling import Record

_LARGE = 25  # spaces


@functools.cache
def _standard_params() -> Record:
    return pack_set(standard_set())[0]


def is_standard(params: Record) -> bool:
    standard = _standard_params()
    same = all((params[name] == standard[name]).all() for name in ("rows", "columns", "door_rows", "tile_rows"))
    return same and not params["generated"]


def policy_from_a_config(standard: bool, step_by_step: bool, players: int = 1) -> str:
    """The one that fits among those that came from a shipped config alone."""
    if not standard:
        return "tiles-generated-step-by-step" if step_by_step else "tiles-generated"
    if step_by_step:
        return "tiles-step-by-step"
    return "tiles-solo" if players == 1 else "tiles-duel"


def tile_policy(params: Record, players: int = 1) -> str:
    standard = is_standard(params)
    if params["step_by_step"] or (standard and players > 1):
        return policy_from_a_config(standard, params["step_by_step"], players)
    if standard:
        return "tiles-solo-taught"
    return "tiles-generated-taught" if params["rows"] * params["columns"] < _LARGE else "tiles-generated-large"
