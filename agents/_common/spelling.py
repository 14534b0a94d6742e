"""Options and commands as the user would write them: as flags on the command line, and as keywords in Python."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from .shell import command_line

_ON_THE_COMMAND_LINE = ContextVar("on the command line", default=False)


@contextlib.contextmanager
def for_the_command_line(is_so: bool = True) -> Iterator[None]:
    token = _ON_THE_COMMAND_LINE.set(is_so)
    try:
        yield
    finally:
        _ON_THE_COMMAND_LINE.reset(token)


def on_the_command_line() -> bool:
    return _ON_THE_COMMAND_LINE.get()


def as_option(option: str, value: object = None) -> str:
    """Write an option as its keyword or its flag, with a value if one is given."""
    if not on_the_command_line():
        return f"`{option}`" if value is None else f"{option}={value!r}"
    name = option.replace("_", "-")
    if value is None or value is True:
        return f"--{name}"
    if value is False:
        return f"--no-{name}"
    if isinstance(value, dict):
        return " ".join(command_line([f"--{name}", f"{key}={inner}"]) for key, inner in value.items())
    return command_line([f"--{name}", str(value)])


def as_command(command: str, *arguments: str) -> str:
    """`command` is the function's name, such as suite.run."""
    if on_the_command_line():
        return f"`{command_line(['dungeon', *command.split('.'), *arguments])}`"
    return f"`dungeon_agents.{command}({', '.join(map(repr, arguments))})`"
