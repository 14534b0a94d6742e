"""The KEY=VALUE arguments of `--rule`, `--set` and `--grid`."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from dungeon_envs._api import InputError, normalised, quoted

Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]


class Written(str):
    """A value as the user typed it, without quotes. Its setting decides whether it is a number, a flag or text."""

    __slots__ = ()


def read_value(text: str) -> Any:
    """A value stays text, for its setting to read, unless it is a list or a quoted string."""
    if text[:1] + text[-1:] not in ("[]", '""', "''"):
        return Written(text)
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):  # a shell has eaten the quotes of a list, or a path has backslashes
        if text.startswith("["):
            return [Written(part.strip()) for part in text[1:-1].split(",")]
        return text[1:-1]


def read_pairs(pairs: Overrides, flag: str, read: Callable[[str], Any] = read_value) -> dict[str, Any]:
    if isinstance(pairs, Mapping):
        return dict(pairs)
    values: dict[str, Any] = {}
    if isinstance(pairs, str):
        pairs = [pairs]
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise InputError(f"{flag} takes KEY=VALUE, not {quoted(pair)}")
        if normalised(key) in map(normalised, values):
            raise InputError(f"{flag} gives {quoted(key)} twice. Keep one.")
        values[key] = read(value)
    return values
