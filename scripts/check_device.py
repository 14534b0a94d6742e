"""Try all that can use a GPU, in about ten minutes. Without one, the same code runs small on the CPU."""

import argparse
import functools
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX would leave torch and the tests no memory

import jax
import jax.numpy as jnp
import pgx
import torch
from pgx.experimental import auto_reset

import dungeon_agents
from dungeon_agents._learners import LEARNERS
from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0

ROOT = Path(__file__).parents[1]
AGREEMENT = "tests/test_jax.py::test_the_same_chance_and_actions_give_the_same_observations_masks_and_rewards"


class Size(NamedTuple):
    learner_steps: int
    games: int  # at once, when only the env is timed
    ppo_games: int
    search_games: int
    updates: int  # of an example, or hundreds of steps of an env
    cases: tuple[str, ...]  # of the test that compares the JAX envs with the kernels; all, if it is empty


FULL = Size(learner_steps=50_000, games=2**16, ppo_games=2**14, search_games=2**10, updates=8, cases=())
SMALL = Size(learner_steps=500, games=64, ppo_games=16, search_games=4, updates=1, cases=("dice-32",))


class FlatConnectFour:
    """Pgx's game as our examples take one: with a flat observation, and a chance event that has one outcome."""

    def __init__(self) -> None:
        self._env = pgx.make("connect_four")
        self.num_actions = self._env.num_actions
        self.observation_shape = self.init(jax.random.key(0)).observation.shape

    def _flat(self, state: Any) -> Any:
        return state.replace(observation=self.observe(state, state.current_player))

    def observe(self, state: Any, player: Any) -> Any:
        return self._env._observe(state, player).ravel().astype(jnp.float32)  # noqa: SLF001

    def init(self, key: Any) -> Any:
        return self._flat(self._env.init(key))

    def step(self, state: Any, action: Any, key: Any = None) -> Any:
        return self._flat(self._env.step(state, action))

    play = step

    def chance_probabilities(self, state: Any) -> Any:
        return jnp.eye(64)[0]  # the search asks for as many outcomes as it has simulations

    def resolve(self, state: Any, outcome: Any) -> Any:
        return state.replace(rewards=0 * state.rewards)


def train_and_resume(learner: str, config: str, device: str, size: Size) -> str:
    options: dict[str, Any] = {"learner": learner, "quiet": True}
    options["set"] = {"device": device, "evaluation.times": 1, "evaluation.episodes": 2, "evaluation.exact": False}
    with tempfile.TemporaryDirectory() as folder:
        first = dungeon_agents.train(config, folder, steps=size.learner_steps, **options)
        second = dungeon_agents.train(config, folder, steps=first.steps + size.learner_steps, resume=True, **options)
    if second.steps <= first.steps:
        raise RuntimeError("the resumed run made no step")
    return f"trained for {first.steps:,} steps, and resumed to {second.steps:,}"


def agree_with_the_kernels(size: Size) -> str:
    tests = [f"{AGREEMENT}[{case}]" for case in size.cases] or [AGREEMENT, "-n", "auto", "--maxprocesses", "8"]
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout.splitlines()[-1]


def steps_a_second(work: Callable[[Any], Any], steps: int) -> float:
    """Of the second run, which leaves out compiling."""
    compiled = jax.jit(work)
    jax.block_until_ready(compiled(jax.random.key(0)))
    began = time.perf_counter()
    jax.block_until_ready(compiled(jax.random.key(1)))
    return steps / (time.perf_counter() - began)


def env_speed(env: Any, size: Size) -> float:
    """Choosing a random legal action is timed too."""
    length = 100 * size.updates
    step = jax.vmap(auto_reset(env.step, env.init))

    def one_step(states: Any, key: Any) -> tuple[Any, Any]:
        action_key, env_key = jax.random.split(key)
        actions = jax.random.categorical(action_key, jnp.where(states.legal_action_mask, 0, -jnp.inf))
        states = step(states, actions, jax.random.split(env_key, size.games))
        return states, (states.observation.sum(), states.rewards.sum())  # or the compiler would leave them out

    def play(key: Any) -> Any:
        states = jax.vmap(env.init)(jax.random.split(jax.random.fold_in(key, 1), size.games))
        return jax.lax.scan(one_step, states, jax.random.split(key, length))

    return steps_a_second(play, length * size.games)


def example(name: str, **constants: Any) -> Any:
    """A fresh copy of its module, with other values for some of its constants."""
    spec: Any = importlib.util.spec_from_file_location(name, ROOT / "examples" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    vars(module).update(constants)
    return module


def ppo_speed(env: Any, size: Size) -> float:
    ppo = example("jax_ppo", env=env, ENVS=size.ppo_games)
    return steps_a_second(lambda key: ppo.train(key, size.updates), size.updates * ppo.ENVS * ppo.ROLLOUT)


def search_speed(env: Any, size: Size) -> float:
    zero = example("alphazero", GAMES=size.search_games)
    return steps_a_second(lambda key: zero.train(env, key, size.updates), size.updates * zero.GAMES * zero.ROLLOUT)


def beside_pgx(speed: Callable[[Any, Size], float], ours: dict[str, Any], peer: Any, size: Size) -> str:
    theirs = speed(peer, size)
    rates = {name: speed(env, size) for name, env in ours.items()}
    figures = [f"{name} {rate:,.0f} (ratio {rate / theirs:.2f})" for name, rate in rates.items()]
    return f"{'; '.join(figures)}; Connect Four {theirs:,.0f}"


def checks(device: str, size: Size) -> dict[str, Callable[[], str]]:
    dice = {"dice": dungeon_dice_v0.jax_env(players=2)}
    flat = FlatConnectFour()
    both = dice | {"tiles": mysterious_dungeons_v0.jax_env()}
    learners: dict[str, Callable[[], str]] = {
        f"{learner} on {config}": functools.partial(train_and_resume, learner, config, device, size)
        for learner in LEARNERS
        for config in ("dice-duel", "tiles-solo")
    }
    return learners | {
        "the JAX envs against the kernels": lambda: agree_with_the_kernels(size),
        "env steps a second": lambda: beside_pgx(env_speed, both, pgx.make("connect_four"), size),
        "steps a second of the PPO example": lambda: beside_pgx(ppo_speed, dice, flat, size),
        "steps a second of the mctx example": lambda: beside_pgx(search_speed, dice, flat, size),
    }


def main() -> list[str]:
    """Gives the names of the checks that failed. A failure does not stop the rest."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    backend = jax.default_backend()
    failed = []
    print(f"torch runs on {device}, and JAX on {jax.devices()[0].device_kind}.")
    if (device == "cpu") != (backend == "cpu"):
        print("FAILED: only one of them sees a GPU. Install the CUDA build of both.")
        failed.append("both see the GPU")
    if backend == "cpu":
        print("Everything runs small, so the speeds mean nothing.")
    for name, check in checks(device, SMALL if backend == "cpu" else FULL).items():
        began = time.perf_counter()
        try:
            words = check()
        except Exception:
            words = f"FAILED\n{traceback.format_exc()}"
            failed.append(name)
        print(f"{name}: {words} [{time.perf_counter() - began:.0f} s]", flush=True)
    return failed


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    sys.exit(f"Failed: {'; '.join(names)}" if (names := main()) else 0)
