"""A player's chance of each action, for those who compute results instead of sampling them."""

from typing import Any

import numpy as np

from dungeon_envs._api import Array, ask, consult, name_of, shown

from .._games.base import NotExact
from .._learners.player import LearnedPlayer
from .base import OwnPlayer


class Inconsistent(NotExact):
    """A player acts at random without saying how."""


def is_consistent(player: Any) -> bool:
    """Whether it is known to give one position one answer, as all do that run none of the user's code."""
    return isinstance(player, OwnPlayer) or (isinstance(player, LearnedPlayer) and not player.code)


def chances_of(player: Any, observations: Array, masks: Array) -> Array:
    who = f"the player {shown(name_of(player))}"
    if not callable(getattr(player, "probabilities", None)):
        actions = ask(player, observations.copy(), masks)
        if not is_consistent(player) and (actions != ask(player, observations, masks)).any():
            raise Inconsistent(
                f"{who} answers inconsistently: asked twice about one position, it chose differently. Give it a method "
                "probabilities(observations, masks), or evaluate it by sampling."
            )
        return np.asarray(actions[:, None] == np.arange(masks.shape[1]))
    chances = np.asarray(consult(player, "probabilities", observations, masks != 0), np.float64)
    if chances.shape != masks.shape:
        raise ValueError(f"{who} returned probabilities shaped {chances.shape}, where {masks.shape} was needed")
    legal = chances * masks
    totals = legal.sum(axis=1, keepdims=True)
    if not ((chances >= 0).all() and np.allclose([totals[:, 0], chances.sum(axis=1)], 1, atol=1e-3)):
        raise ValueError(f"{who} returned probabilities that do not sum to 1 over the legal actions")
    return np.asarray(legal / totals)


def values_of(player: Any, observations: Array, masks: Array) -> Array:
    """The return that the player expects from each row."""
    answer = consult(player, "values", observations, masks != 0)
    values = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, np.float64)
    if values.size != len(masks) or not np.isfinite(values).all():
        raise ValueError(f"values() of the player {shown(name_of(player))} must give one finite number for each row")
    return values.reshape(-1)
