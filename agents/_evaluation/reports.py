"""Results as data, and as files that keep users' text as text."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._core.files import write_atomically


class Report(dict[str, Any]):
    """The JSON object that a command prints. Its keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def write_json(path: Path, data: Mapping[str, Any], indent: int | None = 2) -> None:
    write_atomically(path, json.dumps(data, indent=indent, allow_nan=False) + "\n")


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

    rows, text = list(rows), io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: inert(value) for key, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue())
