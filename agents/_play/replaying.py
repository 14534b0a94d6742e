"""`replay`: check a record against the rules, and show it."""

import io
import textwrap
from collections.abc import Callable

from PIL import Image

from dungeon_envs._api import MUTED, NIGHT, Array, InputError, PathLike, write, write_to

from .._common import progress
from .._common.reports import Report
from .._evaluation.records import moments, read_record
from .server import check_port, listen, serve
from .study import Study

MAX_FRAMES = 1000
_FRAME_MILLISECONDS, _LAST_MILLISECONDS = 900, 3000
_LINE, _CAPTION_LINES = 24, 2


def _frame(picture: Array, caption: str) -> Image.Image:
    """The caption tells what the position no longer shows, such as the roll that lost a turn."""
    height, width = picture.shape[:2]
    frame = Image.new("RGB", (width, height + _LINE * _CAPTION_LINES + 12), NIGHT)
    frame.paste(Image.fromarray(picture))
    for number, line in enumerate(textwrap.wrap(caption, (width - 48) // 9, max_lines=_CAPTION_LINES)):
        write(frame, 24, height + _LINE * number + 12, line, 18, MUTED)
    return frame.quantize(128, dither=Image.Dither.NONE)


@progress.shown()
def replay(
    record: PathLike,
    *,
    gif: PathLike | None = None,
    show: Callable[[str], object] | None = None,
    browser: bool = False,
    port: int | None = None,
) -> Report:
    """Check a record. `gif` is a file to draw it into, and `show`, such as `print`, gets each position as text.

    `browser` serves a page to study it on, until Ctrl-C.
    """
    check_port(browser, port)
    recorded = read_record(record)
    count = sum(1 for _ in moments(recorded, record))
    if gif is not None and count > MAX_FRAMES:
        raise InputError(f"{record}: has {count:,} positions, and the limit for a GIF is {MAX_FRAMES:,}")
    frames = []
    for position, caption in moments(recorded, record):
        if show:
            show(f"{caption}\n\n{position}\n".lstrip())
        if gif is not None:
            frames.append(_frame(position.picture(), caption))
    if gif is not None:
        durations, data = [_FRAME_MILLISECONDS] * (count - 1) + [_LAST_MILLISECONDS], io.BytesIO()
        frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
        write_to(gif, data.getvalue(), ".gif")
    if browser:
        with listen(port) as listener:
            serve(Study(recorded, record), listener)
    return Report(
        env_id=recorded.env_id, players=list(recorded.players), returns=list(recorded.returns), view=position.view()
    )
