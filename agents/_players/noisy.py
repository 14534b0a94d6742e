"""`noisy:0.3:PLAYER`: now and then, a random legal move takes the place of the player's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dungeon_envs._api import Array, Game, InputError, Rules, ask, check_player, quoted, real, seed_players

from .._common.sampling import sample_rows
from .._common.user_code import IMPORT_PATH
from .asking import is_consistent, probabilities_of
from .base import OwnPlayer, Sampling, is_slow, searches
from .spec import Loading, Parser, PlayerSpec, WrapperSpec, after_prefix


def noisy_name(noise: float, player: str) -> str:
    return f"noisy:{noise!r}:{player}"


def noisy_actions(actions: Array, masks: Array, noise: float, generator: np.random.Generator) -> Array:
    at_random = generator.random(len(actions)) < noise
    actions = actions.copy()
    actions[at_random] = sample_rows(masks[at_random], generator)
    return actions


def noisy_probabilities(probabilities: Array, masks: Array, noise: float) -> Array:
    return np.asarray((1 - noise) * probabilities + noise * masks / masks.sum(axis=1, keepdims=True))


class NoisyPlayer(Sampling, OwnPlayer):
    def __init__(self, name: str, game: Game[Any], player: Any, noise: float) -> None:
        super().__init__(name, game)
        self.player = player
        self.noise = noise
        self.searches = searches(player)
        self.is_consistent = is_consistent(player)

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


@dataclass(frozen=True)
class Noisy(WrapperSpec):
    noise: float
    examples = ("noisy:0.3:PLAYER",)

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        rest = after_prefix(name, "noisy")
        if rest is None or IMPORT_PATH.fullmatch(name):  # the user may have a module called noisy
            return None
        chance, _, player = map(str.strip, rest.partition(":"))
        if not player:
            raise InputError(f"{quoted(name)} needs a chance and a player, as in noisy:0.3:heuristic")
        return cls(name, parse_inner(player), real(chance, 0, 1, "the chance in noisy:CHANCE:PLAYER"))

    def around(self, inner: PlayerSpec) -> Self:
        return type(self)(noisy_name(self.noise, inner.name), inner, self.noise)

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> NoisyPlayer:
        return NoisyPlayer(self.name, game, self.inner.load(game, rules, how), self.noise)
