"""The dice rows of `dungeon bench`."""

import gymnasium

from dungeon_envs import dungeon_dice_v0
from dungeon_envs._games.dungeon_dice.game import GAME

from ..._bench.peers import ALONE, CONNECT_FOUR, PGX_2048, PGX_TIC_TAC_TOE, TIC_TAC_TOE, in_jax
from ..._bench.workloads import BATCH, batch_of, single, turn_by_turn, vector
from ..._contracts.benchmarks import Benchmarks, Row

BENCHMARKS = Benchmarks(
    "dice",
    {
        "dice vector env, lone player": Row(lambda: vector(batch_of(GAME.env_id)), [CONNECT_FOUR, PGX_TIC_TAC_TOE]),
        "dice vector env, against heuristic": Row(lambda: vector(batch_of(GAME.env_id, players=2)), [CONNECT_FOUR]),
        "dice vector_env, both seats": Row(lambda: vector(dungeon_dice_v0.vector_env(BATCH)), [CONNECT_FOUR]),
        "dice JAX env, both seats": Row(lambda: in_jax(dungeon_dice_v0.jax_env), [PGX_2048, CONNECT_FOUR]),
        "one dice env": Row(lambda: single(gymnasium.make(GAME.env_id)), ALONE),
        "one dice AEC env, two players": Row(lambda: turn_by_turn(dungeon_dice_v0.env()), [TIC_TAC_TOE]),
    },
    training=lambda _: {"dice-self-play": {"do": "train", "config": "dice-self-play", "steps": 2**19}},
    planning={"dice, lone player": {"players": 1}},
)
