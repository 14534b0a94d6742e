"""Games in progress as plain arrays, named by field so that stored ones outlive a change of layout."""

from collections.abc import Mapping

import numpy as np

from .._input.errors import InputError
from .._jit.compiling import Array
from . import planning
from .batch import GameBatch
from .contract import DECIDING, FINISHED, TRUNCATED
from .driver import HEURISTIC, UNDER_WAY

# The names under which fields are stored, where those are not their names in the record.
_STORED_AS = {"episode_rng": "episodes", "chance_rng": "luck", "player_rng": "whim", "awaited": "guest"}


def _fields(records: Array, prefix: str = "") -> dict[str, Array]:
    if records.dtype.names is None:
        return {prefix.removesuffix("."): records}
    nested = (_fields(records[name], f"{prefix}{_STORED_AS.get(name, name)}.") for name in records.dtype.names)
    return {name: values for fields in nested for name, values in fields.items()}


def export_games(batch: GameBatch) -> dict[str, Array]:
    arrays = {name: values.copy() for name, values in _fields(batch.states).items()}
    if batch.game.rules_vary(batch.rules):
        arrays["variations"] = batch.game.variations(batch.all_params)
    return arrays


def import_games(batch: GameBatch, arrays: Mapping[str, Array]) -> None:
    """Put back what `export_games` gave. The batch's opponents must be seated already."""
    wrong = InputError("its games in progress do not fit the rules")
    for name, sample in export_games(batch).items():
        if name not in arrays or (arrays[name].shape, arrays[name].dtype) != (sample.shape, sample.dtype):
            raise wrong
    last_seat = batch.rules.players - 1
    limits = {"to_move": last_seat, "seat": last_seat, "status": TRUNCATED, "stage": UNDER_WAY, "scripted": 2**31}
    for name, limit in (limits | batch.game.index_limits(batch.all_params[0])).items():
        if not 0 <= arrays[name].min() <= arrays[name].max() <= limit:
            raise wrong
    if not np.isin(arrays["controllers"], [*range(HEURISTIC, 0), *batch.seated.players]).all():
        raise wrong
    batch.reseed(0)  # marks it as seeded, so that a reset keeps the stored generators, which replace these
    batch.started = False
    for name, values in _fields(batch.states).items():
        values[...] = arrays[name]
    if "variations" in arrays and batch.game.rules_vary(batch.rules):
        batch.game.vary(batch.all_params, arrays["variations"])
    if not _consistent(batch):
        raise wrong
    batch.started = True


def _consistent(batch: GameBatch) -> bool:
    """Whether each game in play survives the trip through its own observation, whose reader checks the rest."""
    seen = np.empty((batch.size, len(batch.low)), np.float32)
    planning.observe_all(batch.all_params, batch.states, batch.states["seat"].astype(np.int64), seen)
    all_params = batch.game.pack_observed(seen[0])
    states = np.zeros(1, batch.states.dtype)
    again = np.empty_like(seen[:1])
    for row in np.flatnonzero(batch.states["status"] == DECIDING):
        if not planning.restore_one(all_params, states, seen[row]):
            return False
        planning.observe_all(all_params, states, np.zeros(1, np.int64), again)
        if (again[0] != seen[row]).any():
            return False
    return bool(np.isin(batch.states["status"], (DECIDING, FINISHED, TRUNCATED)).all())
