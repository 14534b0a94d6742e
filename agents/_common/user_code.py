"""The user's own classes, functions and players, under names that a config can hold.

Nothing here asks for consent: a name that comes from a file must have passed `require_consent` first.
"""

import importlib
import inspect
import json
import operator
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import InputError, InputTypeError, is_list, name_of, quoted

from .spelling import as_option

IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")  # module:callable
# Also what can be named but not imported, such as __main__:<lambda>.
CODE_NAME = re.compile(r"[^\W\d][\w.]*:(?![\d.])[\w.<>#]+")
PLAYER_OBJECT = "<object> "  # starts the name of a player that was given as an object


def require_consent(names: Sequence[str], source: object, allowed: bool) -> None:
    if names and not allowed:
        raise InputError(
            f"{source} names {quoted(names[0])}, which runs code. If you trust it, add {as_option('allow_code', True)}."
        )


def can_be_imported(name: str) -> bool:
    """By another process."""
    return bool(IMPORT_PATH.fullmatch(name)) and not name.startswith("__main__:")


def module_of(code_name: str) -> str:
    return code_name.partition(":")[0]


def import_object(name: str) -> Any:
    """Import `module:callable`. As under `python -m`, the current folder comes before all that is installed."""
    module_name, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path[:2]:
        sys.path.insert(1, os.getcwd())  # the running script's own folder stays first
    module = importlib.import_module(module_name)
    try:
        return operator.attrgetter(attribute)(module)
    except AttributeError as error:
        raise AttributeError(f"{error}, in {getattr(module, '__file__', None) or module}") from None


def required_arguments(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [one.name for one in parameters if one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD]


def call_with_offered(factory: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    """Give a factory those of the `offered` keywords that it names."""
    return factory(**{name: offered[name] for name in inspect.signature(factory).parameters if name in offered})


class UserObjects:
    """What the user has passed in this call. Any other name is imported."""

    def __init__(self) -> None:
        self.given: dict[str, Any] = {}
        self.typed: set[str] = set()  # the names that the user wrote in the call itself, and not in a file

    def name_code(self, thing: Any) -> str:
        """A name for a class or function."""
        if hasattr(thing, "__qualname__"):
            module, name = thing.__module__, thing.__qualname__
        else:
            module, name = type(thing).__module__, f"{type(thing).__qualname__}.<instance>"
        if not IMPORT_PATH.fullmatch(f"{module}:_"):  # as under runpy
            module = "__main__"
        return self._keep(f"{module}:{name}", thing)

    def name_player(self, player: Any) -> str:
        return self._keep(PLAYER_OBJECT + name_of(player), player)

    def find(self, name: str, what: str) -> Any:
        if name in self.given:
            return self.given[name]
        unreachable = InputError(
            f"the {what} {quoted(name)} cannot be imported, since it is not at the top of a module. Pass it again from "
            "Python. For commands and sweeps, put it in a module of its own and name it as module:callable."
        )
        if not IMPORT_PATH.fullmatch(name):
            raise unreachable
        try:
            return import_object(name)
        except Exception as error:
            if name.startswith("__main__:"):
                raise unreachable from None
            raise InputError(
                f"the {what} {quoted(name)} cannot be imported: {type(error).__name__}: {error}"
            ) from error

    def _keep(self, name: str, thing: Any) -> str:
        unique = name
        count = 1
        while self.given.setdefault(unique, thing) is not thing:
            count += 1
            unique = f"{name}#{count}"
        return unique


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from texts_in(list(value.values()))
    elif is_list(value):
        for inner in value:
            yield from texts_in(inner)


def as_json_value(value: object) -> Any:
    """Return a value as JSON holds it, or else in words that leave out any addresses in memory."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=_as_built_in_type))
    except (TypeError, ValueError):
        return re.sub(r" at 0x\w+", "", repr(value))


def _as_built_in_type(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if is_list(value):
        return list(value)
    raise InputTypeError(f"JSON cannot hold {quoted(value)}")
