"""A learner's player behind its encoding, so that from outside it takes the envs' own observations."""

import functools
import math
from typing import Any

import numpy as np

from dungeon_envs._api import Array, BuiltInPlayer, Game, InputError, Rules, without_torch

from .._common.user_code import UserObjects
from .encodings import Encoding, find_encoding

_MOST_NUMBERS = 2**23  # that are encoded at once


class LearnedPlayer(BuiltInPlayer):
    """It has `probabilities`, `values` and `seed` only if the learner's player does. `code` is what it imported.

    One that `plans` gets the observations as they are.
    """

    description: dict[str, Any]

    def __init__(
        self,
        name: str,
        inner: Any,
        game: Game[Any],
        encoding: Encoding,
        objects: UserObjects,
        code: list[str],
        plans: bool,
    ) -> None:
        self.name = name
        self.inner = inner
        self.game = game
        self.code = code
        self._encoding = encoding
        self._objects = objects
        self._plans = plans
        for method in ("probabilities", "values"):
            if callable(getattr(inner, method, None)):
                setattr(self, method, functools.partial(self._ask, method))
        if callable(getattr(inner, "seed", None)):
            self.seed = inner.seed

    def act(self, observations: Array, masks: Array) -> Array:
        return self._ask("act", observations, masks)

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        if game.name != self.game.name:
            raise InputError(f'the player "{self.name}" is for {self.game.name}, not {game.name}')
        trained = self._encoding
        here = find_encoding(self._encoding.name, game, rules, self._objects)
        if (here.space.shape, here.raw_size) != (trained.space.shape, trained.raw_size):
            raise InputError(
                f'the policy "{self.name}" was trained on observations shaped ({trained.raw_size},), encoded as '
                f"{trained.space.shape}, but these rules give ({here.raw_size},) and {here.space.shape}. "
                "Use the number of players, and the size of game, that it was trained with."
            )

    def _ask(self, method: str, observations: Array, masks: Array) -> Array:
        observations = np.asarray(observations)
        masks = np.array(masks, bool)
        at_once = max(_MOST_NUMBERS // math.prod(self._encoding.space.shape), 1)
        answers = []
        for start in range(0, max(len(observations), 1), at_once):
            rows = slice(start, start + at_once)
            seen = observations[rows] if self._plans else self._encoding(observations[rows])
            answer = getattr(self.inner, method)(seen, masks[rows])
            answers.append(np.asarray(without_torch(answer)))
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def __repr__(self) -> str:
        return f"<player {self.name}>"
