"""Games in progress as plain arrays, named by field so that stored ones outlive a change of layout."""

from collections.abc import Mapping

import numpy as np

from .._jit.compiling import Array
from . import planning
from .batch import Table
from .contract import DECIDING, FINISHED, TRUNCATED
from .driver import HEURISTIC, UNDER_WAY


def _fields(records: Array, prefix: str = "") -> dict[str, Array]:
    if records.dtype.names is None:
        return {prefix.removesuffix("."): records}
    nested = (_fields(records[name], f"{prefix}{name}.") for name in records.dtype.names)
    return {name: values for fields in nested for name, values in fields.items()}


def export_games(table: Table) -> dict[str, Array]:
    arrays = {name: values.copy() for name, values in _fields(table.games).items()}
    if table.game.rules_vary(table.rules):
        arrays["variations"] = table.game.variations(table.packed)
    return arrays


def import_games(table: Table, arrays: Mapping[str, Array]) -> None:
    """Put back what `export_games` gave. The table's guests must be seated already."""
    wrong = ValueError("its games in progress do not fit the rules")
    for name, sample in export_games(table).items():
        if name not in arrays or (arrays[name].shape, arrays[name].dtype) != (sample.shape, sample.dtype):
            raise wrong
    last_seat = table.rules.players - 1
    limits = {"to_move": last_seat, "seat": last_seat, "status": TRUNCATED, "stage": UNDER_WAY, "scripted": 2**31}
    for name, limit in (limits | table.game.index_limits(table.packed[0])).items():
        if not 0 <= arrays[name].min() <= arrays[name].max() <= limit:
            raise wrong
    if not np.isin(arrays["controllers"], [*range(HEURISTIC, 0), *table.guests.players]).all():
        raise wrong
    table.started = False
    for name, values in _fields(table.games).items():
        values[...] = arrays[name]
    if "variations" in arrays and table.game.rules_vary(table.rules):
        table.game.vary(table.packed, arrays["variations"])
    if not _consistent(table):
        raise wrong
    table.started = True


def _consistent(table: Table) -> bool:
    """Whether each game in play survives the trip through its own observation, whose reader checks the rest."""
    seen = np.empty((table.size, len(table.low)), np.float32)
    planning.observe_all(table.packed, table.games, table.games["seat"].astype(np.int64), seen)
    packed, game, again = table.game.pack_observed(seen[0]), np.zeros(1, table.games.dtype), np.empty_like(seen[:1])
    for row in np.flatnonzero(table.games["status"] == DECIDING):
        if not planning.restore_one(packed, game, seen[row]):
            return False
        planning.observe_all(packed, game, np.zeros(1, np.int64), again)
        if (again[0] != seen[row]).any():
            return False
    return bool(np.isin(table.games["status"], (DECIDING, FINISHED, TRUNCATED)).all())
