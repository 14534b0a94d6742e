"""Saving a Matplotlib figure, with no display."""

import io
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from dungeon_envs._api import InputError, PathLike, user_path, write_to

from .reports import write_even_if_open

MARKERS = "os^Dv<>ph"  # one for each curve, in turn
_FORMATS = ("png", "svg", "pdf")


def save_figure(figure: Figure, path: PathLike, even_if_open: bool = False) -> Path:
    target = user_path(path)
    data = io.BytesIO()
    if (kind := target.suffix[1:].lower()) not in _FORMATS:
        raise InputError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    for text in figure.findobj(lambda artist: hasattr(artist, "set_parse_math")):
        text.set_parse_math(False)  # type: ignore[attr-defined]  # a name such as $a_b$ is no formula
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(data, format=kind, dpi=120)
    if even_if_open:
        write_even_if_open(target, data.getvalue())
        return target
    return write_to(path, data.getvalue())
