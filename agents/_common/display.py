"""Results as a person reads them: in a terminal, or in a notebook. All words stay plain text, as they were typed."""

import base64
import io
import mimetypes
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias, TypeVar

from rich import box, table
from rich.console import Console
from rich.text import Text

_LONGEST_VALUE = 200  # characters, in the table of a result that has no display of its own
# Control characters other than tab and newline, and the marks that reorder a line.
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Write out each code that a terminal would obey, such as a colour's, as Python writes it."""
    return _CONTROL_CODES.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Iterable[Sequence[object]]


class Drawing(NamedTuple):
    """Text whose letters must line up."""

    text: str


Part: TypeAlias = str | Table | Drawing | Path  # a path is a picture's, which only a notebook shows
Parts: TypeAlias = Iterable[Part]


def _print_table(part: Table, file: IO[str] | None) -> None:
    console = Console(file=file, highlight=False, force_jupyter=False)
    if not console.is_terminal:
        console.width = 10_000  # in a file or a pipe, a row stays on one line
    grid = table.Table(box=box.SIMPLE_HEAD, show_header=any(part.columns), show_edge=False)
    for column in part.columns:
        grid.add_column(Text(escape_controls(column)), overflow="fold")
    for row in part.rows:
        grid.add_row(*(Text(escape_controls(str(cell))) for cell in row))
    print(escape_controls(part.title), file=file)
    console.print(grid)
    print(file=file)


def print_parts(parts: Parts, file: IO[str] | None = None) -> None:
    for part in parts:
        if isinstance(part, Table):
            _print_table(part, file)
        elif isinstance(part, Drawing):
            print(escape_controls(part.text), file=file)
        elif isinstance(part, str):
            print(escape_controls(part), file=file)


def _picture_html(path: Path) -> str | None:
    kind = mimetypes.guess_type(path.name)[0] or ""
    if not (kind.startswith("image/") and path.is_file()):
        return None
    return f'<img alt="{escape(path.name)}" src="data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}">'


def _row_html(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells) + "</tr>"


def _html(part: Part) -> str:
    if isinstance(part, Path):
        return _picture_html(part) or ""
    if isinstance(part, Drawing):
        return f"<pre>{escape(part.text)}</pre>"
    if isinstance(part, str):
        return f'<p style="white-space: pre-line">{escape(part.strip())}</p>'
    head = f"<thead>{_row_html('th', part.columns)}</thead>" if any(part.columns) else ""
    return (
        f"{_html(part.title)}<table>{head}<tbody>{''.join(_row_html('td', row) for row in part.rows)}</tbody></table>"
    )


def _entries(result: Mapping[str, Any]) -> Parts:
    yield Table("", ["", ""], [(key, str(value)[:_LONGEST_VALUE]) for key, value in result.items()])


class Displayed:
    """A result that a command prints and a notebook shows, in the parts that one function gives."""

    _parts_of: Callable[[Any], Parts] | None = None

    def _repr_html_(self) -> str:
        body = "".join(map(_html, parts_of(self)))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # a name such as $a_b$ is no formula

    def _repr_pretty_(self, printer: Any, is_a_cycle: bool) -> None:
        print_parts(parts_of(self), text := io.StringIO())
        printer.text(text.getvalue().rstrip())


D = TypeVar("D", bound=Displayed)


def displayed(result: D, parts: Callable[[Any], Parts]) -> D:
    result._parts_of = parts
    return result


def parts_of(result: Any) -> Parts:
    return (result._parts_of or _entries)(result)


class PicturePath(type(Path())):  # type: ignore[misc]  # before Python 3.12, Path itself has no subclasses
    """A path that a notebook shows as its picture."""

    def _repr_html_(self) -> str | None:
        return _picture_html(self)
