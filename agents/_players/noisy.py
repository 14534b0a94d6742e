"""`noisy:0.3:PLAYER`: now and then, a random legal move takes the place of the player's."""

from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, Rules, ask, check_player, seed_players

from .._common.sampling import sample_rows
from .asking import is_consistent, probabilities_of
from .base import OwnPlayer, Sampling, is_slow, searches


def noisy_actions(actions: Array, masks: Array, noise: float, generator: np.random.Generator) -> Array:
    at_random, actions = generator.random(len(actions)) < noise, actions.copy()
    actions[at_random] = sample_rows(masks[at_random], generator)
    return actions


def noisy_probabilities(probabilities: Array, masks: Array, noise: float) -> Array:
    return np.asarray((1 - noise) * probabilities + noise * masks / masks.sum(axis=1, keepdims=True))


class NoisyPlayer(Sampling, OwnPlayer):
    def __init__(self, name: str, game: Game[Any], player: Any, noise: float) -> None:
        super().__init__(name, game)
        self.player, self.noise = player, noise
        self.searches, self.is_consistent = searches(player), is_consistent(player)

    def is_slow(self, rules: Rules) -> bool:
        return is_slow(self.player, rules)

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        super().check_fits(game, rules)
        check_player(self.player, game, rules)

    def seed(self, seed: int | None) -> None:
        super().seed(seed)
        if seed is not None:
            seed_players([self.player], seed)

    def act(self, observations: Array, masks: Array) -> Array:
        legal = np.asarray(masks) != 0
        return noisy_actions(ask(self.player, observations, legal), legal, self.noise, self._generator)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        legal = np.asarray(masks) != 0
        return noisy_probabilities(probabilities_of(self.player, observations, legal), legal, self.noise)
