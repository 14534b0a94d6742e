"""Trained networks as players, without torch."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, InputError, Rules, find_game, mark_game_knowledge, start_compiling

from ..._common.sampling import softmax
from ..._contracts.moves import Moves
from ..._contracts.policies import Weights
from ..base import OwnPlayer, Sampling, observation_size
from .description import MoveDescription
from .forward import score
from .inputs import describe, features_of, pieces_of
from .packing import Packed, pack
from .warm_ups import network_warm_ups


class PolicyPlayer(OwnPlayer):
    """Plays the likeliest action. With `any_shape`, it takes boards and tables of other sizes than it trained on."""

    def __init__(self, name: str, description: MoveDescription, weights: Weights, any_shape: bool = False) -> None:
        super().__init__(name, find_game(description.env_id))
        self.description = description.stored()
        self.weights = weights
        self._size = None if any_shape else description.observation_size
        self.sees_rivals = description.sees_rivals
        self._shaping = description.shaping
        start_compiling(network_warm_ups(self.game))

    @functools.cached_property
    def network(self) -> Packed:
        return pack(self.weights)

    def act(self, observations: Array, masks: Array) -> Array:
        pieces = self._scored(observations, masks)
        return np.concatenate([moves.actions[moves.best(logits, 1)[:, 0]] for _, moves, logits, _ in pieces])

    def values(self, observations: Array, masks: Array) -> Array:
        """The return that its critic expects from here on. For a lone player, any shaping is taken out again."""
        logits, values = self.logits_and_values(observations, masks)
        expected = (self._play_probabilities(logits) * values).sum(axis=1)
        if self._shaping and not self.sees_rivals and (potential := features_of(self.game).potential):
            batch, all_params = self.game.read_observations(observations)
            expected += self._shaping * potential(all_params, batch)
        return np.asarray(expected)

    def _play_probabilities(self, logits: Array) -> Array:
        return np.asarray(logits.argmax(axis=1)[:, None] == np.arange(logits.shape[1]))

    def _logits(self, observations: Array, masks: Array) -> Array:
        logits = np.full(np.shape(masks), -np.inf, np.float32)
        for rows, moves, move_logits, _ in self._scored(observations, masks):
            logits[rows][moves.owners, moves.actions] = move_logits
        return logits

    def logits_and_values(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        logits = np.full(np.shape(masks), -np.inf, np.float32)
        values = np.zeros(np.shape(masks))
        for rows, moves, move_logits, move_values in self._scored(observations, masks):
            logits[rows][moves.owners, moves.actions] = move_logits
            values[rows][moves.owners, moves.actions] = move_values + self._shaping * moves.gains
        return logits, values

    def _scored(self, observations: Array, masks: Array) -> Iterator[tuple[slice, Moves, Array, Array]]:
        mark_game_knowledge()
        observations = np.asarray(observations)
        masks = np.asarray(masks)
        if observations.ndim == 2:
            self._check_size(observations.shape[1])
        is_a_batch = masks.ndim == 2 and len(masks) == len(observations) > 0
        for rows in pieces_of(masks) if is_a_batch else [slice(None)]:
            moves = describe(self.game, observations[rows], masks[rows], self.sees_rivals)  # refuses other shapes
            logits, values = score(self.network, moves)
            if not np.isfinite(logits).all():  # huge weights must still end in a legal action
                logits = np.nan_to_num(logits)
            yield rows, moves, logits, values

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        super().check_fits(game, rules)
        self._check_size(observation_size(game, rules), f" with players={rules.players}")

    def _check_size(self, size: int, where: str = "") -> None:
        if self._size not in (None, size):
            raise InputError(
                f'the policy "{self.name}" was trained on observations shaped ({self._size},) with players='
                f"{self.description['rules'].get('players')}, but this game{where} has observations shaped ({size},). "
                "Use the number of players, and the size of game, that it was trained with."
            )


class SamplingPolicyPlayer(Sampling, PolicyPlayer):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        return softmax(self._logits(observations, masks).astype(np.float64))

    def _play_probabilities(self, logits: Array) -> Array:
        return softmax(logits.astype(np.float64))
