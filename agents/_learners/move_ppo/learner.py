"""`move-ppo` as a learner. It asks the trainer's env for the game, whose move features it needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from dungeon_envs._api import Array, require_memory

from ..._players.move_network.inputs import features_of
from .network import Scorer, adam_for, export_adam, import_adam
from .rollouts import Collector, Stopwatches
from .settings import MovePPOSettings
from .update import improve

_LAST_ENTROPY_SHARE = 0.1


def _require_room(env: Any, settings: MovePPOSettings) -> None:
    steps = env.num_envs * settings.rollout_steps
    move_bytes = 4 * features_of(env.batch.game).sizes.features + int(env.single_action_space.n)
    rollout = 3 * steps * settings.shortlist * move_bytes
    activations = 12 * min(settings.batch_size, steps) * settings.shortlist * sum(settings.layers)
    what = f"a rollout of {env.num_envs:,} envs and {settings.rollout_steps:,} steps"
    require_memory(rollout + activations, what, "Lower num_envs.")


class MovePPO:
    def __init__(self, env: Any, seed: int, device: str, **settings: Any) -> None:
        self._env = env
        self._game = env.batch.game
        self._rivals = env.batch.rules.players > 1
        self._settings = MovePPOSettings(**settings)
        _require_room(env, self._settings)
        self._generator = np.random.default_rng(seed)
        self._threads = torch.get_num_threads()  # the trainer has set it to the run's `threads`
        self._scorer = Scorer(self._game.name, self._settings.layers, self._threads, self._settings.detailed).to(device)
        self._scorer.initialise(self._generator)
        self._optimiser = adam_for(self._scorer, self._settings.learning_rate)
        self._observations, self._info = env.reset()
        self.stopwatches = Stopwatches()

    def update(self, progress: float) -> dict[str, float]:
        torch.set_num_threads(1)  # its idle threads would spin, on the cores that ours need
        try:
            return self._update(progress)
        finally:
            torch.set_num_threads(self._threads)

    def _update(self, progress: float) -> dict[str, float]:
        settings = self._settings
        env = self._env
        collector = Collector(
            self._game, self._rivals, self._scorer.arrays(), settings, self.stopwatches, self._threads
        )
        for _ in range(settings.rollout_steps):
            actions = collector.choose(self._observations, self._info["action_mask"], self._generator)
            self._observations, rewards, terminated, truncated, self._info = env.step(actions)
            collector.record(rewards, terminated | truncated)
            if env.budget_is_spent:
                break
        rollout, explained = collector.finish(self._observations, self._info["action_mask"])

        scheduled = {
            "learning_rate": settings.learning_rate * (1 - progress),
            "entropy": settings.entropy * (1 - (1 - _LAST_ENTROPY_SHARE) * progress),
        }
        with self.stopwatches.timing("update"):
            logged = improve(
                self._scorer, self._optimiser, rollout, settings.model_copy(update=scheduled), self._generator
            )
        return logged if explained is None else logged | {"explained_variance": explained}

    def weights(self) -> dict[str, Array]:
        return self._scorer.arrays()

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        self._settings.check_weights(weights, self._game)
        self._scorer.load_arrays(weights)

    def state_dict(self) -> dict[str, Any]:
        adam = export_adam(self._scorer, self._optimiser)
        return {"weights": self.weights(), "adam": adam, "generator": self._generator.bit_generator.state}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.load_weights(state["weights"])
        import_adam(self._scorer, self._optimiser, state["adam"])
        self._generator.bit_generator.state = state["generator"]
