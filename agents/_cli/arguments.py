"""The arguments that commands share, and how a command calls its function.

Numbers arrive as text, so that 1e6 reads here as it does in a config.
"""

import contextlib
import json
import pkgutil
import sys
from typing import Annotated, Any

import typer

from .._common.command_parts import option, switch
from .._games import GAMES
from .._learners import DEFAULT_LEARNER, LEARNERS

PLAYERS = (
    "random, heuristic, search, optimal, equilibrium, best-response:PLAYER, noisy:0.3:PLAYER, pretrained, a run "
    "folder or policy file, module:callable, or sb3:ZIP."
)
Text = str | None
Texts = list[str] | None
GameName = Annotated[str, typer.Argument(help=f"One of: {', '.join(GAMES)}.")]
PlayerName = Annotated[str, typer.Argument(help=PLAYERS)]
ConfigName = Annotated[
    str, typer.Argument(help="A TOML file, a run folder, or the name of a shipped config or a task.")
]
Against = Annotated[Texts, option("The player in every other seat; or repeat it, once for each seat.", "PLAYER")]
Brief = Annotated[bool, switch("--brief", "Leave the rules and how to answer out of each prompt.")]
Rule = Annotated[Texts, option("A rule option, such as players=3. Repeatable.", "KEY=VALUE")]
Set = Annotated[Texts, option("Override a setting, such as learning_rate=1e-3. Repeatable.", "KEY=VALUE", "--set")]
Seed = Annotated[Text, option("The same seed gives the same result.")]
Steps = Annotated[Text, option("A budget of steps, such as 1e6.")]
Seconds = Annotated[Text, option("A budget of wall time.")]
Episodes = Annotated[Text, option("How many games to play.")]
Budget = Annotated[Text, option("The placements that search may judge for one move.")]
Folder = Annotated[Text, option("The folder to write.", "DIR")]
Ray = Annotated[Text, option("Run on the Ray cluster at HOST:PORT, auto, or a new local one: local.", "ADDRESS")]
Sample = Annotated[bool, switch("--sample", "A trained policy draws its actions instead of taking the likeliest.")]
AllowCode = Annotated[bool, switch("--allow-code", "Run the code that a config or a run folder names.")]
Learner = Annotated[Text, option(f"{', '.join(LEARNERS)}, or your own as module:Class ({DEFAULT_LEARNER}).", "NAME")]
Browser = Annotated[bool, switch("--browser", "Serve a page for it on this machine, and print its address.")]
Port = Annotated[Text, option("The page's port (any free one).")]
Workers = Annotated[Text, option("Local processes at once (one for each core).")]
Json = Annotated[bool, switch("--json", "Print one JSON object and nothing else.")]


def one_or_all(names: Texts) -> str | Texts:
    return names[0] if names and len(names) == 1 else names or None


def call(command: str, *arguments: Any, rule: Texts = None, **options: Any) -> Any:
    """Call the function of the same name, or one at module:function, with the options that were given."""
    function = pkgutil.resolve_name(command if ":" in command else f"dungeon_agents:{command}")
    rules = {}
    if rule:
        from dungeon_envs._api import find_game, known_keys

        from .._common.pairs import read_pairs

        rules = known_keys(read_pairs(rule, "--rule"), find_game(arguments[0]).rules_class.model_fields, "rule")
    return function(*arguments, **rules, **{name: value for name, value in options.items() if value is not None})


def report_on(as_json: bool, command: str, *arguments: Any, **options: Any) -> None:
    from .._common.display import parts_of, print_parts

    with contextlib.redirect_stdout(sys.stderr):  # a user's own player may print
        report = call(command, *arguments, **options)
    if as_json:
        print(json.dumps(report.as_dict() if command == "solve" else report, allow_nan=False))
    else:
        print_parts(parts_of(report))
