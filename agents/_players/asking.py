"""A player's probability of each action, for those who compute results instead of sampling them."""

from typing import Any

import numpy as np

from dungeon_envs._api import Array, InputError, ask, consult, name_of, quoted, without_torch

from .._common.notes import note
from .._contracts.solving import NotExact
from .base import OwnPlayer
from .learned import LearnedPlayer
from .watching import Watched

SUM_TOLERANCE = 1e-3  # how far from 1 the sum of a row of probabilities may be
_ROWS_COMPARED = 512
_DEVIATIONS = 6  # standard ones, which luck does not reach


class Inconsistent(NotExact):
    """A player acts at random without saying how."""


def is_consistent(player: Any) -> bool:
    """Whether it is known to give one position one answer, as all do that run none of the user's code."""
    if isinstance(player, Watched):
        player = player.player
    if isinstance(player, OwnPlayer):
        return player.is_consistent
    return isinstance(player, LearnedPlayer) and not player.code


def _who(player: Any) -> str:
    return f"the player {quoted(name_of(player))}"


def _numbers_from(player: Any, method: str, observations: Array, masks: Array) -> Array:
    if isinstance(player, OwnPlayer):  # whose refusals keep their types
        return np.array(getattr(player, method)(observations, masks != 0), np.float64)
    answer = consult(player, method, observations, masks != 0)
    try:
        return np.asarray(without_torch(answer), np.float64)
    except (ValueError, TypeError, RuntimeError):
        raise InputError(
            f"{method}() of {_who(player)} must return one array or tensor, not {quoted(answer)}"
        ) from None


def _are_drawn_from(probabilities: Array, actions: Array) -> bool:
    """Whether they are all possible, and the likeliest about as often as they should be."""
    likeliest = probabilities.max(axis=1)
    surplus = np.sum(actions == probabilities.argmax(axis=1)) - likeliest.sum()
    spread = np.sqrt(likeliest @ (1 - likeliest))
    are_possible = probabilities[np.arange(len(actions)), actions].all()
    return bool(are_possible and abs(surplus) <= _DEVIATIONS * (spread + 1))


def _has_probabilities(player: Any) -> bool:
    return callable(getattr(player, "probabilities", None))


def _stated_probabilities(player: Any, observations: Array, masks: Array) -> Array:
    probabilities = _numbers_from(player, "probabilities", observations, masks)
    who = _who(player)
    if probabilities.shape != masks.shape:
        raise InputError(f"{who} returned probabilities shaped {probabilities.shape}, where {masks.shape} was needed")
    legal = probabilities * masks
    totals = legal.sum(axis=1, keepdims=True)
    if not (
        (probabilities >= 0).all() and np.allclose([totals[:, 0], probabilities.sum(axis=1)], 1, atol=SUM_TOLERANCE)
    ):
        raise InputError(f"{who} returned probabilities that do not sum to 1 over the legal actions")
    return np.asarray(legal / totals)


def probabilities_behind(player: Any, observations: Array, masks: Array, actions: Array) -> Array:
    """Those with which the player has just chosen these actions."""
    if _has_probabilities(player):
        probabilities = _stated_probabilities(player, observations, masks)
        if not is_consistent(player) and not _are_drawn_from(probabilities, actions):
            raise Inconsistent(f"act() of {_who(player)} does not draw from its probabilities().")
        return probabilities
    if not is_consistent(player) and (actions != ask(player, observations, masks)).any():
        raise Inconsistent(
            f"{_who(player)} answers inconsistently: asked twice about one position, it chose differently. Give it a "
            "method probabilities(observations, masks)."
        )
    return np.asarray(actions[:, None] == np.arange(masks.shape[1]))


def probabilities_of(player: Any, observations: Array, masks: Array) -> Array:
    if not _has_probabilities(player):
        try:
            return probabilities_behind(player, observations, masks, ask(player, observations, masks))
        except Inconsistent as refusal:
            raise Inconsistent(f"{refusal} Or evaluate it by sampling.") from None
    probabilities = _stated_probabilities(player, observations, masks)
    if not is_consistent(player):
        rows = probabilities.max(axis=1).argsort(kind="stable")[:_ROWS_COMPARED]  # those most in doubt
        if not _are_drawn_from(probabilities[rows], ask(player, observations[rows], masks[rows])):
            note(
                f"act() of {_who(player)} does not draw from its probabilities(). Exact figures are those of "
                "probabilities(), and sampled ones those of act(). To measure act() exactly, take probabilities() away."
            )
    return probabilities


def values_of(player: Any, observations: Array, masks: Array) -> Array:
    """The return that the player expects from each row."""
    values = _numbers_from(player, "values", observations, masks)
    if values.size != len(masks) or not np.isfinite(values).all():
        raise InputError(f"values() of {_who(player)} must give one finite number for each row")
    return values.reshape(-1)
