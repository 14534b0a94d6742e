"""In a first run, other cores compile what `move-ppo` and its curve need, while this one compiles the env."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dungeon_envs._api import Game, WarmUp, find_game, finish_compiling, planning, start_compiling

from ..._contracts.registry import support_for
from ..._players.move_network.forward import scratch_for
from ..._players.move_network.inputs import features_of
from ..._players.move_network.packing import aligned_zeros
from ..._players.move_network.warm_ups import empty_network, network_warm_ups, no_moves
from .backward import add_gradient


def training_warm_ups(game: Game[Any]) -> list[WarmUp]:
    describing, scoring = network_warm_ups(game)
    evaluating = WarmUp(_evaluate_nothing, game.name, features_of(game).kernel)
    return [describing, evaluating, WarmUp(_learn_nothing, game.name, add_gradient), scoring]


def _learn_nothing(name: str) -> None:
    network = empty_network()
    moves = no_moves()
    scratch = scratch_for(network)
    nothing = aligned_zeros(0, 0)
    add_gradient(network, moves.context, moves.owners, moves.features, moves.tokens, nothing, scratch, scratch, nothing)


def _evaluate_nothing(name: str) -> None:
    game = find_game(name)
    all_params = game.pack(game.rules_class())
    planning.heuristic_all(all_params, np.zeros(1, game.state_dtype), aligned_zeros(0, 0), np.zeros(0, np.int64))
    support_for(game).training.compile_for_training()


@contextlib.contextmanager
def compiling_ahead(game: Game[Any]) -> Iterator[Callable[[], object]]:
    """Start the warm-ups, and give a function that waits for them."""
    start_compiling(training_warm_ups(game))
    yield finish_compiling
