"""The one place where users' text files are read."""

import contextlib
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import charset_normalizer

from .checks import normalised, quoted
from .errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TOML_BYTES = 512 * 1024
MAX_NESTING = 32
_PIPE_BYTES = 64 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# tomllib takes quadratic time and memory on a dotted key, so a deep one is refused before parsing.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]{0,200}+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_NESTING}}}", re.MULTILINE)
_ESCAPED = re.compile(r"[\a\b\t\n\v\f\r]")  # what becomes of a Windows path's \t, \n and the like
_BACKSLASH_ADVICE = "In double quotes a backslash starts an escape, such as \\t for a tab. Write a path with / instead."


class NewerFormat(InputError):
    """A file from a later release. It is not damaged, so it must not be replaced."""


def user_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))


def looks_like_a_path(name: str) -> bool:
    """Whether a name is meant as a file's even if there is no such file, and is not a mistyped built-in one."""
    return any(mark in name for mark in "./\\") or bool(_ESCAPED.search(name.strip()))


def read_bytes(path: PathLike, most: int) -> bytes:
    try:
        with user_path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            expected = size or min(most, _PIPE_BYTES)
            data = b"" if size > most else file.read(expected + 1)
    except OSError as error:
        if _ESCAPED.search(str(path)):
            raise InputError(f"{str(path)!r}: cannot be read: {error.strerror}. {_BACKSLASH_ADVICE}") from None
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if max(size, len(data)) > most:
        raise InputError(f"{path}: is larger than the limit of {most:,} bytes")
    if not data:
        raise InputError(f"{path}: is empty")
    return data


def read_text(path: PathLike, most: int) -> str:
    """A text file in any encoding that an editor is likely to have saved, with plain line ends."""
    text = charset_normalizer.from_bytes(read_bytes(path, most), cp_isolation=_ENCODINGS, threshold=1.0).best()
    if text is None:
        raise InputError(f"{path}: is not text. Save it as UTF-8.")
    return str(text).lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    respaced = text.replace("\xa0", " ")  # text pasted from a web page has no-break spaces, which TOML refuses
    if _DEEP_KEY.search(respaced):
        raise InputError(f"{path}: is nested more than {MAX_NESTING} deep")
    if respaced != text:
        with contextlib.suppress(ValueError):
            return _parse(_load_toml, text, path, "TOML")
    return _parse(_load_toml, respaced, path, "TOML")


def _load_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"\(at line (\d+)", str(error))
        lines = text.split("\n")
        line = lines[int(place[1]) - 1] if place else lines[-1]
        if "\\" in line.partition('"')[2]:
            raise InputError(f"{error}. {_BACKSLASH_ADVICE}") from None
        raise


def parse_json(text: str | bytes, source: object) -> dict[str, Any]:
    return _parse(json.loads, text, source, "JSON")


def _parse(loads: Callable[[Any], Any], text: str | bytes, source: object, language: str) -> dict[str, Any]:
    too_deep = InputError(f"{source}: is nested more than {MAX_NESTING} deep")
    try:
        data = loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{source}: is cut off or is not valid {language}: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{source}: must hold a {language} object, not {quoted(data)}")
    level: list[Any] = [data]
    for _ in range(MAX_NESTING):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise too_deep
    return data


def check_version(data: Mapping[str, Any], newest: int, source: object) -> None:
    """Refuse data from a later release, before its unknown keys are blamed."""
    for key, version in data.items():
        if normalised(str(key)) == "format_version" and isinstance(version, int) and version > newest:
            raise NewerFormat(
                f"{source}: has format version {version}, and this release reads up to {newest}. Upgrade dungeon-envs."
            )
