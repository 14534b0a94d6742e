"""`random` and `heuristic`. As opponents, they run inside the env's kernel."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dungeon_envs._api import Array, Game, InputError, Rules, mark_game_knowledge, normalised, planning, unpack

from .base import OwnPlayer, Sampling
from .spec import Loading, Parser, PlayerSpec


class RandomPlayer(Sampling, OwnPlayer):
    scripted = "random"

    def probabilities(self, observations: Array, masks: Array) -> Array:
        legal = np.asarray(masks) != 0
        if legal.ndim != 2 or not legal.any(axis=1).all():
            raise InputError("masks must be shaped (batch, actions), with a legal action in each row")
        return np.asarray(legal / legal.sum(axis=1, keepdims=True))


class HeuristicPlayer(OwnPlayer):
    scripted = "heuristic"

    def act(self, observations: Array, masks: Array) -> Array:
        mark_game_knowledge()
        batch, all_params = self.game.read_observations(observations)
        actions = np.empty(len(batch), np.int64)
        if not planning.heuristic_all(all_params, np.zeros(1, self.game.state_dtype), batch, actions):
            raise self.game.not_an_observation()
        if masks is not None:
            allowed = self.game.read_masks(masks, len(batch), all_params[0]) != 0
            for row in np.flatnonzero(~allowed[np.arange(len(batch)), actions]):
                own_params, states = unpack(self.game, batch[row])
                legal = np.empty((1, allowed.shape[1]), np.int8)
                planning.mask_all(own_params, states, legal)
                others = np.flatnonzero(allowed[row] & legal[0])
                if len(others):
                    actions[row] = self.game.second_choice(own_params, states, actions[row], others)
        return actions


@dataclass(frozen=True)
class Baseline(PlayerSpec):
    kind: str
    examples = ("random", "heuristic")

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        return cls(name, normalised(name)) if normalised(name) in cls.examples else None

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> OwnPlayer:
        player_class = RandomPlayer if self.kind == "random" else HeuristicPlayer
        return player_class(self.kind, game)
