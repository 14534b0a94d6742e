"""The reference pages, as Markdown: made from the docstrings, and from the command line itself."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

import typer

from dungeon_agents._cli.commands import app


def _entry(title: str, location: str) -> str:
    """Document the function, class or constant at module:name."""
    thing = pkgutil.resolve_name(location)
    if inspect.isclass(thing):
        directive = f"autoclass:: {location.replace(':', '::')}\n   :members:\n   :inherited-members: {_FOREIGN_BASES}"
    else:
        directive = f"autofunction:: {location.replace(':', '::')}"
    return f"## {title}\n\n```{{eval-rst}}\n.. {directive}\n```"


_FOREIGN_BASES = "object, dict, tuple, BaseModel, Env, VectorEnv, AECEnv, ParallelEnv, PPOTorchRLModule"


def _module(name: str, prefix: str = "") -> Iterator[str]:
    module = importlib.import_module(name)
    for member in module.__all__:
        if callable(getattr(module, member)):
            yield _entry(prefix + member, f"{name}:{member}")


def _classes(*locations: str) -> Iterator[str]:
    """Document classes whose objects users get, but never import."""
    for location in locations:
        yield _entry(location.partition(":")[2], location)


def _envs() -> Iterator[str]:
    for game in ("dungeon_dice_v0", "mysterious_dungeons_v0"):
        yield f"## {game}\n\n```{{eval-rst}}\n.. automodule:: dungeon_envs.{game}\n```"
        yield from _module(f"dungeon_envs.{game}", f"{game}.")
    yield from _classes(
        "dungeon_envs._adapters.single:Env",
        "dungeon_envs._adapters.vector:VectorEnv",
        "dungeon_envs._adapters.vector:MultiAgentVectorEnv",
        "dungeon_envs._adapters.multi_agent:AECEnv",
        "dungeon_envs._adapters.multi_agent:ParallelEnv",
        "dungeon_envs._adapters.jax_env:JaxEnv",
        "dungeon_envs._adapters.jax_env:State",
    )
    yield from _module("dungeon_envs")
    yield from _classes("dungeon_envs._core.positions:Children")


def _agents() -> Iterator[str]:
    yield from _module("dungeon_agents")
    yield from _module("dungeon_agents.tiles", "tiles.")
    yield from _classes(
        "dungeon_agents._evaluation.exact_model:ExactModel",
        "dungeon_agents._evaluation.exact_model:PolicyValues",
        "dungeon_agents._contracts.value_tables:ValueTable",
    )
    yield from _classes("dungeon_agents._common.reports:Report", "dungeon_agents._players.simulator:Simulator")


def _suite() -> Iterator[str]:
    yield from _module("dungeon_agents.suite")
    yield from _classes("dungeon_agents._suite.own_loop:Run")


def _text() -> Iterator[str]:
    yield from _module("dungeon_agents.text")
    yield from _classes("dungeon_agents._text.env:TextEnv")


def _command(words: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from _command(f"{words} {name}", inner)
        return
    usage = ["dungeon", *words.split()]
    rows = ["| argument | meaning |", "|---|---|"]
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            spelling = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
            usage.append(spelling if parameter.required else f"[{spelling}]")
        else:
            spelling = parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {parameter.metavar}"
        rows.append(f"| `{spelling}` | {parameter.help} |")
    yield f"## {words.strip()}\n\n{command.help}\n\n```text\n{' '.join(usage)} [OPTIONS]\n```"
    if command.params:
        yield "\n".join(rows)


REFERENCES: dict[str, Callable[[], Iterator[str]]] = {
    "docs/reference/commands": lambda: _command("", typer.main.get_command(app)),
    "docs/reference/envs": _envs,
    "docs/reference/agents": _agents,
    "docs/reference/suite": _suite,
    "docs/reference/text": _text,
}
