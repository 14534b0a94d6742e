"""`replay`: check a record against the rules, and show it."""

import io
import textwrap
from collections.abc import Callable

from PIL import Image

from dungeon_envs._api import MUTED, NIGHT, Array, InputError, PathLike, write, write_to

from .._common import progress
from .._common.display import escape_controls
from .._common.reports import Report
from .._evaluation.records import moments, read_record
from .server import check_port, listen, serve
from .study import Study

MAX_FRAMES = 1000
_FRAME_MILLISECONDS = 900
_LAST_MILLISECONDS = 3000
_LINE_HEIGHT = 24
_CAPTION_LINES = 2


def _frame(picture: Array, caption: str) -> Image.Image:
    """The caption tells what the position no longer shows, such as the roll that lost a turn."""
    height, width = picture.shape[:2]
    frame = Image.new("RGB", (width, height + _LINE_HEIGHT * _CAPTION_LINES + 12), NIGHT)
    frame.paste(Image.fromarray(picture))
    for number, line in enumerate(textwrap.wrap(caption, (width - 48) // 9, max_lines=_CAPTION_LINES)):
        write(frame, 24, height + _LINE_HEIGHT * number + 12, line, 18, MUTED)
    return frame.quantize(128, dither=Image.Dither.NONE)


@progress.visible()
def replay(
    record: PathLike,
    *,
    gif: PathLike | None = None,
    show: Callable[[str], object] | None = None,
    browser: bool = False,
    port: int | None = None,
) -> Report:
    """Check every move and roll of a game record against the rules, and show the game.

    Args:
        record: The path of a record, as `evaluate(record=...)` writes it.
        gif: A file to draw the game into, with a frame for each of at most 1,000 positions.
        show: A function, such as `print`, that is called with each position as text.
        browser: Serve a page to study the game on, until Ctrl-C. This needs the extra `[web]`, and takes a record of
            at most 20,000 decisions.
        port: The page's port on 127.0.0.1. By default the system chooses a free one.

    Returns:
        A report with `env_id`, the names of the `players`, each seat's `returns`, and the last position's `view`.

    Raises:
        ValueError: The file is no record, it breaks the rules, or it is too long for a GIF or the browser.
    """
    check_port(browser, port)
    recorded = read_record(record)
    count = sum(1 for _ in moments(recorded, record))
    if gif is not None and count > MAX_FRAMES:
        raise InputError(f"{record}: has {count:,} positions, and the limit for a GIF is {MAX_FRAMES:,}")
    frames = []
    for position, caption in moments(recorded, record):
        if show:
            show(escape_controls(f"{caption}\n\n{position}\n").lstrip())
        if gif is not None:
            frames.append(_frame(position.picture(), escape_controls(caption)))
    if gif is not None:
        durations = [_FRAME_MILLISECONDS] * (count - 1) + [_LAST_MILLISECONDS]
        data = io.BytesIO()
        frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
        write_to(gif, data.getvalue(), ".gif")
    if browser:
        with listen(port) as listener:
            serve(Study(recorded, record), listener)
    return Report(
        env_id=recorded.env_id, players=list(recorded.players), returns=list(recorded.returns), view=position.view()
    )
