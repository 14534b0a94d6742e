"""Results as data, and as files that keep users' text as text."""

import contextlib
import csv
import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import write_atomically

from .display import Displayed, escape_controls
from .notes import note


class Report(Displayed, dict[str, Any]):
    """The result of a command's function: a dict whose keys are also attributes, so `result.mean` works.

    It is the JSON object that the command prints with `--json`. A notebook shows it as tables and pictures.
    """

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def json_text(data: Mapping[str, Any]) -> str:
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, data: Mapping[str, Any]) -> None:
    write_atomically(path, json_text(data))


def stand_in(path: Path) -> Path:
    return path.with_suffix(f".new{path.suffix}")


def write_even_if_open(path: Path, data: bytes | str) -> None:
    """Windows cannot replace a file that is open in Excel or a viewer. Until it can, the news goes beside the file."""
    try:
        write_atomically(path, data)
    except PermissionError:
        told = stand_in(path).exists()
        with contextlib.suppress(PermissionError):  # that one is open too, and the next write tries again
            write_atomically(stand_in(path), data)
        if not told:
            note(f"{path} is open in another program, so its new contents are in {stand_in(path).name}.")
    else:
        with contextlib.suppress(OSError):
            stand_in(path).unlink()


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula, and a terminal from obeying codes in it."""
    if not isinstance(value, str):
        return value
    is_a_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return escape_controls(f"'{value}" if is_a_formula else value)


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """Return a CSV table with a column for each key that any row has."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writerow({key: _inert(key) for key in columns})
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_even_if_open(path, csv_text(rows))
