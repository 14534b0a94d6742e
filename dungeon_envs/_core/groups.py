"""Games of a batch that begin at given positions, or in groups at the same one."""

from typing import Any

import numpy as np

from .._input.arrays import observed_array, without_torch
from .._input.errors import InputError
from .._jit.compiling import Array
from . import planning
from .batch import GameBatch, Outputs
from .contract import SHARED_LUCK
from .copying import as_bytes
from .game import Game, Rules
from .position import opening
from .positions import positions_from


def read_start_positions(game: Game[Any], rules: Rules, given: object) -> Array:
    """Observations of these rules in which the observer is to move, as a batch."""
    try:
        observations, _ = game.read_observations(np.atleast_2d(observed_array(without_torch(given))))
        positions = positions_from(game, observations)
    except (ValueError, TypeError) as error:
        raise InputError(f"start_positions must be observations of {game.name}: {error}") from None
    own = opening(game, rules).observation()
    stated = game.rules_size if game.rules_vary(rules) else game.set_size(game.pack(rules)[0])
    if observations.shape[1] != len(own) or (observations[:, :stated] != own[:stated]).any():
        raise InputError("start_positions are from other rules than these. Give the same rules and number of players.")
    cannot_move = positions.is_chance | positions.is_over | (positions.to_move != 0)
    if cannot_move.any():
        raise InputError(f"start_positions, row {cannot_move.argmax()}: the observer must be the one to move")
    return observations


def start_at(batch: GameBatch, out: Outputs, observations: Array) -> None:
    """Moves each game, just dealt with the caller in seat 0, to a position from `read_start_positions`."""
    for row, observation in enumerate(observations):
        own_params = row % len(batch.all_params)
        planning.restore_one(batch.all_params[own_params : own_params + 1], batch.states[row : row + 1], observation)
    batch.states["paid"][:, : batch.rules.players] = batch.returns(batch.reward == "outcome")
    batch.look(out)


def form_groups(batch: GameBatch, out: Outputs, size: int, shared_luck: bool) -> None:
    """Makes each run of `size` games copies of its first. Each keeps its own generators, unless it shares luck."""
    leaders = batch.rows // size * size
    kept = ("player_rng",) if shared_luck else ("player_rng", "chance_rng", "episode_rng")
    generators = {name: batch.states[name].copy() for name in kept}
    for records in (batch.states, batch.all_params):
        if len(records) == batch.size:
            as_bytes(records)[:] = as_bytes(records)[leaders]
    for name, own in generators.items():
        batch.states[name] = own
    if shared_luck:
        batch.states["scripted"] = SHARED_LUCK
    batch.look(out)
