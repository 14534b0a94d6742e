"""A player's probability of each action, for those who compute results instead of sampling them."""

from typing import Any

import numpy as np

from dungeon_envs._api import Array, InputError, ask, consult, name_of, shown, without_torch

from .._common.notes import note
from .._contracts.game_support import NotExact
from .base import OwnPlayer
from .learned import LearnedPlayer
from .watching import Watched

_ROWS_COMPARED = 512
_DEVIATIONS = 6  # standard ones, which luck does not reach


class Inconsistent(NotExact):
    """A player acts at random without saying how."""


def is_consistent(player: Any) -> bool:
    """Whether it is known to give one position one answer, as all do that run none of the user's code."""
    player = player.player if isinstance(player, Watched) else player
    return isinstance(player, OwnPlayer) or (isinstance(player, LearnedPlayer) and not player.code)


def _numbers_from(player: Any, method: str, observations: Array, masks: Array) -> Array:
    answer = consult(player, method, observations, masks != 0)
    try:
        return np.asarray(without_torch(answer), np.float64)
    except (ValueError, TypeError, RuntimeError):
        raise InputError(
            f"{method}() of the player {shown(name_of(player))} must return one array or tensor, not {shown(answer)}"
        ) from None


def _acts_by(player: Any, probabilities: Array, observations: Array, masks: Array) -> bool:
    """Whether `act` takes the likeliest action about as often as `probabilities` say, where they are most in doubt."""
    rows = probabilities.max(axis=1).argsort(kind="stable")[:_ROWS_COMPARED]
    likeliest, actions = probabilities[rows].max(axis=1), ask(player, observations[rows], masks[rows])
    surplus = np.sum(actions == probabilities[rows].argmax(axis=1)) - likeliest.sum()
    spread = np.sqrt(likeliest @ (1 - likeliest))
    return bool(abs(surplus) <= _DEVIATIONS * (spread + 1))


def probabilities_of(player: Any, observations: Array, masks: Array) -> Array:
    who = f"the player {shown(name_of(player))}"
    if not callable(getattr(player, "probabilities", None)):
        actions = ask(player, observations, masks)
        if not is_consistent(player) and (actions != ask(player, observations, masks)).any():
            raise Inconsistent(
                f"{who} answers inconsistently: asked twice about one position, it chose differently. Give it a method "
                "probabilities(observations, masks), or evaluate it by sampling."
            )
        return np.asarray(actions[:, None] == np.arange(masks.shape[1]))
    probabilities = _numbers_from(player, "probabilities", observations, masks)
    if probabilities.shape != masks.shape:
        raise InputError(f"{who} returned probabilities shaped {probabilities.shape}, where {masks.shape} was needed")
    legal = probabilities * masks
    totals = legal.sum(axis=1, keepdims=True)
    if not ((probabilities >= 0).all() and np.allclose([totals[:, 0], probabilities.sum(axis=1)], 1, atol=1e-3)):
        raise InputError(f"{who} returned probabilities that do not sum to 1 over the legal actions")
    legal /= totals
    if not is_consistent(player) and not _acts_by(player, legal, observations, masks):
        note(
            f"act() of {who} does not draw from its probabilities(). Exact figures are those of probabilities(), and "
            "sampled ones those of act(). To measure act() exactly, take probabilities() away."
        )
    return np.asarray(legal)


def values_of(player: Any, observations: Array, masks: Array) -> Array:
    """The return that the player expects from each row."""
    values = _numbers_from(player, "values", observations, masks)
    if values.size != len(masks) or not np.isfinite(values).all():
        raise InputError(f"values() of the player {shown(name_of(player))} must give one finite number for each row")
    return values.reshape(-1)
