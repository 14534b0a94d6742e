"""A learner that only plays at random, so that all the time of its run is the trainer's own.

It imports nothing of ours, so any version can run a copy of this file.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_STEPS_AN_UPDATE = 16


class RandomPlayer:
    def __init__(self, seed: int) -> None:
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def act(self, observations: NDArray[Any], masks: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((self._generator.random(masks.shape, np.float32) + masks).argmax(axis=1))

    def probabilities(self, observations: NDArray[Any], masks: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(masks / masks.sum(axis=1, keepdims=True))


class RandomLearner:
    def __init__(self, env: Any, seed: int, device: str) -> None:
        self._env = env
        self._player = RandomPlayer(seed)
        self._observations, self._info = env.reset()

    def update(self, progress: float) -> dict[str, float]:
        for _ in range(_STEPS_AN_UPDATE):
            actions = self._player.act(self._observations, self._info["action_mask"])
            self._observations, _, _, _, self._info = self._env.step(actions)
        return {}

    def weights(self) -> dict[str, NDArray[Any]]:
        return {"nothing": np.zeros(1)}

    @classmethod
    def make_player(cls, weights: Any, observation_space: Any, action_space: Any) -> RandomPlayer:
        return RandomPlayer(0)
