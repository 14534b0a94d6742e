"""Read values as people write them, and refuse the rest with the place and the nearest valid choice.

Pydantic checks the structure of all settings. Single values are read here, because its own `int` refuses "1e6" and
takes True for 1, its `bool` and `Literal` refuse stray spaces, and its errors suggest no spelling.
"""

import difflib
import functools
import math
import numbers
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeGuard

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from .errors import InputError

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def quoted(value: object) -> str:
    """Quote a user's value for a message, and shorten it if it is long."""
    if isinstance(value, str):
        return f'"{value[:200]}"' if value.isprintable() else reprlib.repr(value)
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def normalised(name: str) -> str:
    """A name without the differences that people do not mean: case, stray spaces, hyphens."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().replace("-", " ").replace("_", " ").split())


def choose(value: object, choices: Iterable[str], what: str) -> str:
    """The choice that `value` spells."""
    spellings = {normalised(choice): choice for choice in choices}
    spelling = normalised(value) if isinstance(value, str) else ""
    if spelling in spellings:
        return spellings[spelling]
    near = difflib.get_close_matches(spelling[:100], spellings, n=1)
    advice = f'Did you mean "{spellings[near[0]]}"?' if near else f"Choose from: {', '.join(spellings.values())}."
    raise InputError(f"unknown {what} {quoted(value)}. {advice}")


def real(value: object, low: float, high: float, name: str = "") -> float:
    """A number within bounds, also from text such as "3e-4"."""
    prefix = f"{name} " if name else ""
    if isinstance(value, str) and "," in value:
        raise InputError(f"{prefix}{quoted(value)} is ambiguous: write it without a comma, as in 1000 or 0.5")
    try:
        number = float(value) if isinstance(value, str | numbers.Real) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not low <= number <= high:
        raise InputError(f"{prefix}must be a number from {low:,} to {high:,}, not {quoted(value)}")
    return number


def whole(value: object, low: int, high: int, name: str = "") -> int:
    """A whole number within bounds, also from 1e6, "1e6" or "1_000_000"."""
    number = real(value, low, high, name)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {quoted(value)}".lstrip())
    exact = isinstance(value, numbers.Integral) or (isinstance(value, str) and value.strip().isdecimal())
    result: int = int(value if exact else number)  # type: ignore[call-overload]
    return min(result, high)


def flag(value: object, name: str = "") -> bool:
    """True or false, in any usual spelling."""
    spelling = normalised(str(value)) if isinstance(value, str | int | np.bool_ | np.integer) and value != -1 else ""
    if spelling not in _FLAGS:
        raise InputError(f"{name} must be true or false, not {quoted(value)}".lstrip())
    return _FLAGS[spelling]


def whole_from(low: int, high: int) -> BeforeValidator:
    return BeforeValidator(lambda value: whole(value, low, high))


def real_from(low: float, high: float) -> BeforeValidator:
    return BeforeValidator(lambda value: real(value, low, high))


def one_of(what: str, *choices: str) -> BeforeValidator:
    return BeforeValidator(functools.partial(choose, choices=choices, what=what))


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Tell whether a value can stand for a list: any sequence but text, such as a range or Hydra's `ListConfig`."""
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def list_of(what: str, most: int, least: int = 0) -> BeforeValidator:
    """A list of limited length; a lone entry counts as a list of one."""

    def check(value: object) -> list[Any]:
        entries = value if is_list(value) else [value]
        if len(entries) > most:
            raise InputError(f"has {len(entries):,} {what}, and the limit is {most:,}")
        if len(entries) < least:
            raise InputError(f"has {len(entries)} {what}, and needs at least {least}")
        return list(entries)

    return BeforeValidator(check)


FLAG = BeforeValidator(lambda value: flag(value))


def known_keys(data: Mapping[Any, Any], keys: Iterable[str], what: str) -> dict[str, Any]:
    """`data` with each key in its proper spelling."""
    keys = list(keys)
    found = {}
    for written, value in data.items():
        key = choose(written, keys, what)
        if key in found:
            raise InputError(f'the {what} "{key}" is given twice, once as {quoted(written)}. Keep one.')
        found[key] = value
    return found


class Checked(BaseModel):
    """Settings that are checked once, and never change."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def key_noun(cls) -> str:
        return "key"

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        if not isinstance(data, Mapping):
            raise InputError(f"must be a section of keys and values, not {quoted(data)}")
        return known_keys(data, cls.model_fields, cls.key_noun())

    @classmethod
    def read(cls, data: object, source: object = "") -> Self:
        """Check `data`, which came from `source`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            cause = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
            raise InputError(": ".join(filter(None, [str(source), _place(first["loc"]), cause]))) from None


def _place(location: tuple[int | str, ...]) -> str:
    """("tiles", 7, "rooms", 1, "sides") as "tile 7, room 1, sides"."""
    words: list[str] = []
    for part in location:
        if isinstance(part, int) and words:
            words[-1] = f"{words[-1].removesuffix('s')} {part}"
        else:
            words.append(str(part))
    return ", ".join(words)
