"""Results as data, and as files that keep users' text as text."""

import contextlib
import csv
import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import write_atomically

from .display import Displayed
from .notes import note


class Report(Displayed, dict[str, Any]):
    """The JSON object that a command prints. Its keys are also attributes."""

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


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

    rows, text = list(rows), io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writerow({key: inert(key) for key in writer.fieldnames})
    writer.writerows({key: inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_even_if_open(path, csv_text(rows))
