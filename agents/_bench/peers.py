"""The other libraries' workloads. Each raises ImportError if its library is not installed."""

import importlib
import os
import random
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from .._contracts.benchmarks import Workload
from .workloads import BATCH, BATCH_STEPS, SINGLE_STEPS, Chooser, random_actions, replaying, single, turn_by_turn


def in_jax(make: Callable[[], Any]) -> Workload:
    """An env with Pgx's interface, under Pgx's own `auto_reset`."""
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    import jax
    from pgx.experimental import auto_reset

    env = make()
    generator = np.random.default_rng(0)
    init = jax.jit(jax.vmap(env.init))
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first, *keys = (jax.random.split(key, BATCH) for key in jax.random.split(jax.random.PRNGKey(0), BATCH_STEPS + 1))
    state = init(first)
    recorded = []
    for key in keys:
        recorded.append(jax.numpy.asarray(random_actions(np.asarray(state.legal_action_mask), generator), "int32"))
        state = step(state, recorded[-1], key)

    def work() -> int:
        state = init(first)
        for actions, key in zip(recorded, keys, strict=True):
            state = step(state, actions, key)
        jax.block_until_ready(state)
        return BATCH * BATCH_STEPS

    return work


def _pgx(name: str) -> Workload:
    return in_jax(lambda: importlib.import_module("pgx").make(name))


def _pig() -> Workload:
    import pyspiel

    game = pyspiel.load_game("pig")
    generator = random.Random(0)

    def play(choose: Chooser) -> int:
        state = game.new_initial_state()
        for _ in range(SINGLE_STEPS):
            state.observation_tensor()
            state.legal_actions_mask()
            state.apply_action(choose(state))
            while state.is_chance_node():
                state.apply_action(choose(state))
            state.rewards()
            if state.is_terminal():
                state = game.new_initial_state()
        return SINGLE_STEPS

    return replaying(play, lambda state: generator.choice(state.legal_actions()))


def _tic_tac_toe() -> Workload:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from pettingzoo.classic.tictactoe.tictactoe import env

    return turn_by_turn(env())


CONNECT_FOUR = "Pgx Connect Four"
PGX_TIC_TAC_TOE = "Pgx tic-tac-toe"
PGX_2048 = "Pgx 2048"
CARTPOLE = "Gymnasium CartPole"
PIG = "OpenSpiel Pig"
TIC_TAC_TOE = "PettingZoo tic-tac-toe"
IN_BATCHES = (CONNECT_FOUR, PGX_TIC_TAC_TOE, PGX_2048)
ALONE = (CARTPOLE, PIG)
PEERS: dict[str, Callable[[], Workload]] = {
    CONNECT_FOUR: lambda: _pgx("connect_four"),
    PGX_TIC_TAC_TOE: lambda: _pgx("tic_tac_toe"),
    PGX_2048: lambda: _pgx("2048"),
    CARTPOLE: lambda: single(gymnasium.make("CartPole-v1")),
    PIG: _pig,
    TIC_TAC_TOE: _tic_tac_toe,
}
