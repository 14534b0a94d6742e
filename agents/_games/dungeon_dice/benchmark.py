"""The dice rows of `dungeon bench`."""

import gymnasium

from dungeon_envs import dungeon_dice_v0
from dungeon_envs._games.dungeon_dice.game import GAME

from ..._bench.peers import ALONE, CONNECT_FOUR, PGX_2048, PGX_TIC_TAC_TOE, TIC_TAC_TOE, in_jax
from ..._bench.workloads import BATCH, batch_of, single, turn_by_turn, vector
from ..._contracts.benchmarks import Benchmarks, Row, Wait

_ONE_HOT = "--set encoding=one-hot"
# Spelt out, since a baseline may have other defaults.
_DQN = f"--learner dqn {_ONE_HOT} --set learning_rate=3e-3 --set tau=0.1 --set gradient_steps=2"


def _solve(rules: str) -> Wait:
    return Wait(f"solve {GAME.name} {rules}", f"solve {GAME.name} --rule players=3")


def _suite_run(learner: str) -> Wait:
    command = f"suite run --out run --task dice-against-optimal --seeds 1 --workers 1 {learner}"
    return Wait(command, f"train dice-duel --steps 1 --set against=optimal {learner}")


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
    first_commands=[f"evaluate {GAME.name} pretrained --against optimal --exact"],
    waits={
        "solve, four players, goal=12": _solve("--rule players=4 --rule goal=12"),
        "solve, three players, challenge_cards=1, goal=16": _solve(
            "--rule players=3 --rule challenge_cards=1 --rule goal=16"
        ),
        "ppo on dice-against-optimal, one-hot": _suite_run(f"--learner ppo {_ONE_HOT}"),
        "dqn on dice-against-optimal, one-hot": _suite_run(_DQN),
    },
)
