"""Players named as `module:callable`. Loading one runs the user's code."""

from collections.abc import Callable
from typing import Any

from dungeon_envs._api import Array, InputError, shown

from .._common.user_code import call_with_offered, import_object, required_arguments


class FunctionPlayer:
    def __init__(self, name: str, act: Callable[[Array, Array], Any]) -> None:
        self.name, self.act = name, act


def import_player(name: str, offered: dict[str, Any]) -> Any:
    """`module:callable`: a player, an act function, or a class or factory that takes any of the `offered` names."""
    try:
        found = import_object(name)
        if hasattr(found, "act") and not isinstance(found, type):
            return found
        required = required_arguments(found)
        if len(required) == 2 and not offered.keys() & required and not isinstance(found, type):
            return FunctionPlayer(name, found)
        return call_with_offered(found, offered)
    except Exception as error:
        hint = ". For noise, add its chance, as in noisy:0.3:heuristic" * (getattr(error, "name", None) == "noisy")
        words = f"the player {shown(name)} could not be made: {type(error).__name__}: {error}{hint}"
        raise InputError(words) from error
