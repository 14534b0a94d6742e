"""The `dungeon` command. It imports a command's code only when that command runs."""

import io
import logging
import sys

from .._errors import MissingExtra, TrainingFailed
from .commands import app


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    log, handler = logging.getLogger("dungeon_agents"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="dungeon")
    except (ValueError, TypeError, OSError, MissingExtra, TrainingFailed) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, TrainingFailed) else 2)
    finally:
        log.removeHandler(handler)
