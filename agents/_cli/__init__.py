"""The `dungeon` command. It imports a command's code only when that command runs."""

import io
import logging
import sys

from .._common.spelling import for_the_command_line
from .commands import app
from .threads import use_one_thread_unless_told


def main(arguments: list[str] | None = None) -> None:
    use_one_thread_unless_told()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("dungeon_agents")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with for_the_command_line():
            app(arguments, prog_name="dungeon")
    except Exception as error:
        from .._common.errors import explain  # not at the top, so that `dungeon --help` needs no Numba

        message, status = explain(error)
        print(message, file=sys.stderr)
        sys.exit(status)
    finally:
        log.removeHandler(handler)
