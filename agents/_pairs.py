"""The KEY=VALUE arguments of `--rule`, `--set` and `--grid`."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from dungeon_envs._core.checks import plain, shown

Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]


def read_pairs(pairs: Overrides, flag: str) -> dict[str, Any]:
    """KEY=VALUE texts as a dict. A value stays text, for its setting to read, unless it is a TOML list or string."""
    if isinstance(pairs, Mapping):
        return dict(pairs)
    read: dict[str, Any] = {}
    for pair in [pairs] if isinstance(pairs, str) else pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise ValueError(f"{flag} takes KEY=VALUE, not {shown(pair)}")
        if plain(key) in map(plain, read):
            raise ValueError(f"{flag} gives {shown(key)} twice. Keep one.")
        read[key] = value
        if value[:1] in ("[", '"', "'") and value[-1:] in ("]", '"', "'"):
            try:
                read[key] = tomllib.loads(f"value = {value}")["value"]
            except (ValueError, RecursionError):  # a shell has eaten the quotes
                read[key] = [part.strip() for part in value[1:-1].split(",")]
    return read
