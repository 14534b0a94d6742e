"""In a first run, a second process compiles what `move-ppo` and its curve need, while this one compiles the env.

That takes a quarter off the wait for a first run on tiles, and up to a sixth for dice.
"""

import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dungeon_envs._api import Game, find_game, has_stored_code, planning, usable_cores

from ..._contracts.registry import support_for
from ..._players.move_network.forward import score, scratch_for
from ..._players.move_network.inputs import features_of
from ..._players.move_network.packing import HIDDEN, Packed, aligned_zeros
from .backward import add_gradient


def _compile(name: str) -> None:
    """Calls each kernel on no positions at all."""
    game = find_game(name)
    features, nothing, all_params = features_of(game), aligned_zeros(0, 0), game.pack(game.rules_class())
    moves = features.describe(all_params, nothing, np.zeros((0, 0), np.int8), False, False, False)
    network = Packed(nothing, np.zeros(HIDDEN, np.int64))
    moves.best(score(network, moves)[0], 1)
    scratch = scratch_for(network)
    add_gradient(network, moves.context, moves.owners, moves.features, moves.tokens, nothing, scratch, scratch, nothing)
    planning.heuristic_all(all_params, np.zeros(1, game.state_dtype), nothing, np.zeros(0, np.int64))
    support_for(game).training.compile_for_training()


@contextlib.contextmanager
def compiling_ahead(game: Game[Any]) -> Iterator[Callable[[], object]]:
    """Gives a function that waits for the other process. Should that fail, this one compiles the kernels itself."""
    if has_stored_code(features_of(game).kernel) or usable_cores() < 2:
        yield lambda: None
        return
    command = [sys.executable, "-Pc", f"import {__name__} as here; here._compile({game.name!r})"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield helper.wait
        finally:
            helper.kill()
