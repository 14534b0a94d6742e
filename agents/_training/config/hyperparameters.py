"""Hyperparameters as plain data that a config and a policy file can hold."""

import math
import os
import tomllib
from collections.abc import Mapping
from typing import Any

import numpy as np

from dungeon_envs._api import InputError, is_list, quoted

from ..._common.pairs import Written
from ..._common.user_code import UserObjects
from ..._contracts.learner_support import HYPERPARAMETERS, NONE
from ..._contracts.registry import learner_support

_WORDS = {"true": True, "false": False, "none": NONE}


def _meaning(text: str) -> Any:
    """A number, a flag or a dict, if the text is one."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for read in (int, float, lambda inline: dict(tomllib.loads(f"value = {inline}")["value"])):
        try:
            value = read(text)
        except (ValueError, TypeError, RecursionError):
            continue
        if not isinstance(value, float) or math.isfinite(value):
            return value
    return text


def storable_hyperparameters(hyperparameters: Any, learner: str, objects: UserObjects) -> Any:
    """Return them as a config can hold them. A class or a function becomes its name, and goes into `objects`."""
    support = learner_support(learner)

    def storable(value: Any, place: str) -> Any:
        if isinstance(value, Written):
            value = _meaning(str(value))
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if isinstance(value, Mapping):
            for key in value:
                if not isinstance(key, str):
                    raise InputError(
                        f"{place}: the key {quoted(key)} cannot be stored in a config, whose keys are text."
                    )
            return {key: storable(inner, f"{place}.{key}") for key, inner in value.items()}
        if is_list(value):
            return [storable(inner, place) for inner in value]
        if value is None:
            return NONE
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if callable(value) and support.takes_code:
            return support.harmless_name(place, value) or objects.name_code(value)
        raise InputError(
            f"{place}: {quoted(value)} cannot be stored in a config. Use numbers, text, flags, None, lists and dicts."
        )

    return storable(hyperparameters, HYPERPARAMETERS)
