"""Hyperparameters as plain data that a config and a policy file can hold."""

import math
import os
import tomllib
from collections.abc import Mapping
from typing import Any

import numpy as np

from dungeon_envs._api import InputError, is_list, shown

from ..._common.pairs import Written
from ..._common.user_code import UserObjects
from ..._contracts.learner_support import NONE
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


def as_data(value: Any, place: str, learner: str, objects: UserObjects) -> Any:
    if isinstance(value, Written):
        value = _meaning(str(value))
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise InputError(f"{place}: the key {shown(key)} cannot be stored in a config, whose keys are text.")
        return {str(key): as_data(inner, f"{place}.{key}", learner, objects) for key, inner in value.items()}
    if is_list(value):
        return [as_data(inner, place, learner, objects) for inner in value]
    if isinstance(value, np.generic | np.ndarray):
        return as_data(value.tolist(), place, learner, objects)
    if value is None or isinstance(value, str | os.PathLike):
        return NONE if value is None else os.fspath(value)
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if callable(value) and (support := learner_support(learner)).takes_code:
        return support.harmless_name(place, value) or objects.name_code(value)
    raise InputError(
        f"{place}: {shown(value)} cannot be stored in a config. Use numbers, text, flags, None, lists and dicts."
    )
