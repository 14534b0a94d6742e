"""What commands are made of, for `_cli` and for the commands of a game's own."""

from typing import Any

import typer
from typer.core import TyperGroup

from .notes import note


class _Commands(TyperGroup):
    def resolve_command(self, context: Any, arguments: list[str]) -> Any:
        """The parser keeps only the last of a repeated option, and would not say so."""
        name, command, rest = super().resolve_command(context, arguments)
        given = [word.partition("=")[0] for word in rest]
        for parameter in command.params if command else ():
            flag = parameter.opts[0]
            if flag.startswith("--") and not parameter.multiple and given.count(flag) > 1:
                note(f"{flag} is given more than once, and only the last counts.")
        return name, command, rest


def command_group(text: str) -> typer.Typer:
    return typer.Typer(
        cls=_Commands,
        help=text,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def option(text: str, metavar: str | None = "N", *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


def switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)
