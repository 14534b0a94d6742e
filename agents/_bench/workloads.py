"""Work to time. Each plays recorded random legal actions again, so that choosing them is not timed, for us or a peer.

A workload makes its steps, resets included, and returns how many of them were a player's decisions.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from dungeon_envs._api import Array, Game, positions_from

from .._common.sampling import sample_rows
from .._contracts.benchmarks import Workload

Chooser: TypeAlias = Callable[[Any], int]

BATCH = 4096
BATCH_STEPS = 68
SINGLE_STEPS = 4000


def speed_words(rate: float) -> str:
    if rate >= 1e6:
        return f"{rate / 1e6:.1f} M"
    if rate >= 1e3:
        return f"{rate / 1e3:.3g} k"
    return f"{rate:.2f}"


def batch_of(env_id: str, games: int = BATCH, players: int = 1, threads: int = 1) -> Any:
    return gymnasium.make_vec(env_id, games, players=players, threads=threads)


def random_actions(masks: Any, generator: np.random.Generator) -> Array:
    return sample_rows(np.atleast_2d(masks), generator)


def vector(env: Any) -> Workload:
    generator = np.random.default_rng(0)
    info = env.reset(seed=0)[1]
    recorded = []
    decisions = 0
    restarting = np.zeros(env.num_envs, bool)
    for _ in range(BATCH_STEPS):
        decisions += int((~restarting).sum())  # an autoreset step decides nothing
        recorded.append(random_actions(info["action_mask"], generator))
        _, _, terminated, truncated, info = env.step(recorded[-1])
        restarting = terminated | truncated

    def work() -> int:
        held = env.reset(seed=0)
        for actions in recorded:
            held = env.step(actions)  # held through the next step, as a caller's would be
        del held
        return decisions

    return work


def some_observations(env: Any) -> Array:
    """One from each game of a batch, at any stage of random play."""
    generator = np.random.default_rng(0)
    observations, info = env.reset(seed=0)
    chosen = observations.copy()
    stages = generator.integers(BATCH_STEPS, size=env.num_envs)
    for step in range(BATCH_STEPS):
        chosen[stages == step] = observations[stages == step]
        observations, _, _, _, info = env.step(random_actions(info["action_mask"], generator))
    return np.asarray(chosen)


def expanding(game: Game[Any], observations: Array) -> Workload:
    """From observations to those of all their children."""
    return lambda: len(positions_from(game, observations).expand().positions.observations())


def encoding_all(encode: Callable[[Array], Array], observations: Array) -> Workload:
    return lambda: len(encode(observations))


def copying(env: Any) -> Workload:
    """Only copies a step's observations and masks: the least that writing them could cost."""
    observations, info = env.reset(seed=0)
    sources = (observations, info["action_mask"])
    targets = [[source.copy() for source in sources] for _ in range(2)]

    def work() -> int:
        for step in range(BATCH_STEPS):
            for target, source in zip(targets[step % 2], sources, strict=True):
                np.copyto(target, source)
        return BATCH_STEPS * len(observations)

    return work


def single(env: gymnasium.Env[Any, Any]) -> Workload:
    generator = np.random.default_rng(0)
    info = env.reset(seed=0)[1]
    recorded = []
    for _ in range(SINGLE_STEPS):
        recorded.append(int(random_actions(info.get("action_mask", [1, 1]), generator)[0]))
        _, _, terminated, truncated, info = env.step(recorded[-1])
        info = env.reset()[1] if terminated or truncated else info

    def work() -> int:
        env.reset(seed=0)
        for action in recorded:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(recorded)

    return work


def replaying(play: Callable[[Chooser], int], choose: Chooser) -> Workload:
    """Play once with `choose`, and give the work of playing its choices again."""
    recorded: list[int] = []

    def record(state: Any) -> int:
        recorded.append(choose(state))
        return recorded[-1]

    def work() -> int:
        actions = iter(recorded)
        return play(lambda _: next(actions))

    play(record)
    return work


def turn_by_turn(env: Any) -> Workload:
    generator = np.random.default_rng(0)

    def play(choose: Chooser) -> int:
        env.reset(seed=0)
        for _ in range(SINGLE_STEPS):
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                while env.agents:
                    env.last()
                    env.step(None)
                env.reset()
                observation = env.last()[0]
            env.step(choose(observation))
        return SINGLE_STEPS

    return replaying(play, lambda observation: int(random_actions(observation["action_mask"], generator)[0]))
