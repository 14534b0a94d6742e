"""Trained networks as players, in NumPy alone."""

from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, Rules, find_game

from .._network.arithmetic import Weights, score, softmax
from .._network.moves import describe
from .._network.policy_file import Description, read_policy
from .base import OwnPlayer, Sampling, observation_size

_BATCH = 4096


class PolicyPlayer(OwnPlayer):
    """Plays the likeliest action. With `any_shape`, it takes boards and tables of other sizes than it trained on."""

    def __init__(self, name: str, description: Description, weights: Weights, any_shape: bool = False) -> None:
        super().__init__(name, find_game(description.env_id))
        self.description = description.model_dump(mode="json")
        self.weights, self._size = weights, None if any_shape else description.observation_size
        self.sees_rivals = description.rules.get("players") != 1

    def act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self._logits(observations, masks).argmax(axis=1))

    def _logits(self, observations: Array, masks: Array) -> Array:
        observations, masks = np.asarray(observations), np.asarray(masks)
        if observations.ndim == 2:
            self._check_size(observations.shape[1])
        logits = np.full(masks.shape, -np.inf, np.float32)
        for start in range(0, max(len(observations), 1), _BATCH):
            rows = slice(start, start + _BATCH)
            moves = describe(self.game, observations[rows], masks[rows], self.sees_rivals)
            with np.errstate(all="ignore"):  # huge weights must still end in a legal action
                logits[rows][moves.owners, moves.actions] = np.nan_to_num(score(self.weights, moves)[0])
        return logits

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        super().check_fits(game, rules)
        self._check_size(observation_size(game, rules), f" with players={rules.players}")

    def _check_size(self, size: int, where: str = "") -> None:
        if self._size not in (None, size):
            raise ValueError(
                f'the policy "{self.name}" was trained on observations shaped ({self._size},) with players='
                f"{self.description['rules'].get('players')}, but this game{where} has observations shaped ({size},). "
                "Use the number of players, and the size of game, that it was trained with."
            )


class SamplingPolicyPlayer(Sampling, PolicyPlayer):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        return softmax(self._logits(observations, masks).astype(np.float64))


def read_player(name: str, path: Path, sample: bool = False, any_shape: bool = False) -> PolicyPlayer:
    return (SamplingPolicyPlayer if sample else PolicyPlayer)(name, *read_policy(path), any_shape)
