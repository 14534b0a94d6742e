"""A Gymnasium env whose observations are prompts, and whose actions are replies."""

import contextlib
import functools
import os
import string
from collections.abc import Callable, Sequence
from typing import Any, Self

import gymnasium
import numpy as np

from dungeon_envs._api import Array, Env, Game, Rules, find_game, flag

from .._contracts.registry import support_for
from .._contracts.solving import NotExact
from .._evaluation.matches import as_list
from .._evaluation.mistakes import losses_of
from .._evaluation.solving import note_a_long_solve
from .._players.base import is_slow
from .._players.loading import named_opponent
from .prompts import Decision
from .replies import Unreadable

_LONGEST_SAMPLE = 100


class _AnyText(gymnasium.spaces.Text):
    """Its length and letters are only those of its samples."""

    def __init__(self) -> None:
        super().__init__(_LONGEST_SAMPLE, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class _Losses:
    """The game is solved at the first move. Copies of an env share that work, and a pickled one does it again."""

    def __init__(self, game: Game[Any], rules: Rules, opponents: Sequence[Any]) -> None:
        self._match = game, rules, opponents

    @functools.cached_property
    def _values_of(self) -> Callable[[Array], Array] | None:
        game, rules, opponents = self._match
        if not any(is_slow(one, rules) for one in opponents):
            note_a_long_solve(game, rules)
            with contextlib.suppress(NotExact):
                return support_for(game).questions.known_action_values(rules, opponents)
        return None

    def of(self, observation: Array, action: int) -> dict[str, float]:
        values = self._values_of(observation[None]) if self._values_of else None
        is_known = values is not None and not np.isnan(values).all()
        return {"loss": float(losses_of(values, np.array([action]))[0])} if values is not None and is_known else {}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {"_match": self._match}


class TextEnv(gymnasium.Env[str, str]):
    def __init__(self, inner: Env, game: Game[Any], losses: _Losses | None) -> None:
        self._inner, self._game, self._losses = inner, game, losses
        self.metadata, self.render_mode = inner.metadata, inner.render_mode
        self.observation_space, self.action_space = _AnyText(), _AnyText()
        self._decision: Decision | None = None  # None while a reset is needed

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self._observation, info = self._inner.reset(seed=seed, options=options)
        self._seat, self._reward, self._ending = info["seat"], 0.0, (False, False)
        self._is_second_try = False
        decision = self._play_forced_moves()
        return decision.prompt, {"moves": list(decision.moves), "seat": self._seat}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if (decision := self._decision) is None:
            raise gymnasium.error.ResetNeeded("no game is in progress: call reset() before the next step")
        info: dict[str, Any] = {"seat": self._seat, "unreadable": False, "random_move": False}
        if not any(self._ending):  # a game can end before its first choice
            try:
                move = decision.read(action)
            except Unreadable as refusal:
                info |= {"unreadable": True, "random_move": self._is_second_try}
                if not self._is_second_try:
                    self._is_second_try = True
                    return decision.second_prompt(refusal), 0.0, False, False, info | {"moves": list(decision.moves)}
                move = int(self.np_random.choice(decision.actions))
            info |= self._losses.of(self._observation, move) if self._losses else {}
            self._play(move)
            decision = self._play_forced_moves()
        reward, self._reward, self._is_second_try = self._reward, 0.0, False
        self._decision = None if any(self._ending) else decision
        return decision.prompt, reward, *self._ending, info | {"moves": list(decision.moves)}

    def position(self, *, seed: int | None = None) -> Any:
        return self._inner.position(seed=seed)

    def render(self) -> Any:
        return self._inner.render()

    def close(self) -> None:
        self._inner.close()

    def _play(self, action: int) -> None:
        self._observation, reward, terminated, truncated, _ = self._inner.step(action)
        self._reward, self._ending = self._reward + reward, (terminated, truncated)

    def _play_forced_moves(self) -> Decision:
        while not (decision := Decision(self._game, self._observation)).has_a_choice and not any(self._ending):
            self._play(decision.forced_action)
        self._decision = decision
        return decision


def env(
    game: str,
    *,
    opponents: Any = "heuristic",
    seat: int | None = None,
    reward: str | None = None,
    render_mode: str | None = None,
    values: bool = True,
    **rules: Any,
) -> TextEnv:
    """The options are those of the game's own env. A step's info has the move's `loss`, where it is known exactly.

    `values=False` leaves that out. A reply that cannot be read gets one more try, and then a random legal move.
    """
    found = find_game(game)
    checked = found.read_rules(rules, beside=env)
    players = [
        named_opponent(os.fspath(one), found, checked) if isinstance(one, str | os.PathLike) else one
        for one in as_list(opponents)
    ]
    lineup = players if isinstance(opponents, list | tuple) or not players else players[0]
    inner = Env(game, opponents=lineup, seat=seat, reward=reward, render_mode=render_mode, **rules)
    losses = _Losses(found, checked, players if checked.players > 1 else [])
    return TextEnv(inner, found, losses if flag(values, "values") else None)
