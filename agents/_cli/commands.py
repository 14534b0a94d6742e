"""Each command's arguments. Numbers arrive as text, so that 1e6 reads here as it does in a config."""

import contextlib
import json
import sys
from typing import Annotated, Any

import typer

from .._command_parts import command_group, option, switch
from .._games import SUPPORT, own_commands

app = command_group("Train, evaluate and play board games.")
for group_name, group in own_commands().items():
    app.add_typer(group, name=group_name)

_PLAYERS = (
    "random, heuristic, search, optimal, equilibrium, best-response:PLAYER, pretrained, a run folder or policy file, "
    "module:callable, or sb3:ZIP."
)
Text = str | None
Texts = list[str] | None
GameName = Annotated[str, typer.Argument(help=f"One of: {', '.join(SUPPORT)}.")]
PlayerName = Annotated[str, typer.Argument(help=_PLAYERS)]
ConfigName = Annotated[str, typer.Argument(help="A TOML file, a run folder, or the name of a shipped config.")]
Against = Annotated[Texts, option("The player in every other seat; or repeat it, once for each seat.", "PLAYER")]
Rule = Annotated[Texts, option("A rule option, such as players=3. Repeatable.", "KEY=VALUE")]
Set = Annotated[Texts, option("Override a setting, such as ppo.epochs=2. Repeatable.", "KEY=VALUE", "--set")]
Seed = Annotated[Text, option("The same seed gives the same result.")]
Steps = Annotated[Text, option("A budget of steps, such as 1e6.")]
Seconds = Annotated[Text, option("A budget of wall time.")]
Episodes = Annotated[Text, option("How many games to play.")]
Budget = Annotated[Text, option("The placements that search may judge for one move.")]
Folder = Annotated[Text, option("The folder to write.", "DIR")]
Ray = Annotated[Text, option("Run on the Ray cluster at HOST:PORT, auto, or a new local one: local.", "ADDRESS")]
Sample = Annotated[bool, switch("--sample", "A trained policy draws its actions instead of taking the likeliest.")]
AllowCode = Annotated[bool, switch("--allow-code", "Run the code that a config or a run folder names.")]
Learner = Annotated[Text, option("move-ppo (the default), ppo, dqn, or your own as module:Class.", "NAME")]
Browser = Annotated[bool, switch("--browser", "Serve a page for it on this machine, and print its address.")]
Port = Annotated[Text, option("The page's port (any free one).")]
Json = Annotated[bool, switch("--json", "Print one JSON object and nothing else.")]


def _print_version(asked: bool) -> None:
    if asked:
        from dungeon_envs import __version__

        print(f"dungeon-envs {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version)] = False,
) -> None:
    pass


def _one_or_all(names: Texts) -> str | Texts:
    return names[0] if names and len(names) == 1 else names or None


def _call(command: str, *arguments: Any, rule: Texts = None, **options: Any) -> Any:
    """Call the function of the same name, with the options that were given."""
    import dungeon_agents

    function = getattr(dungeon_agents, command)
    rules = {}
    if rule:
        from dungeon_envs._api import find_game, known_keys

        from .._pairs import read_pairs

        rules = known_keys(read_pairs(rule, "--rule"), find_game(arguments[0]).rules_class.model_fields, "rule")
    return function(*arguments, **rules, **{name: value for name, value in options.items() if value is not None})


def _report(printer: str, as_json: bool, command: str, *arguments: Any, **options: Any) -> None:
    """`printer` is the function of `printing` that shows the report."""
    from . import printing

    with contextlib.redirect_stdout(sys.stderr):  # a user's own player may print
        report = _call(command, *arguments, **options)
    report = report.as_dict() if command == "solve" else report
    if as_json:
        print(json.dumps(report, allow_nan=False))
    else:
        getattr(printing, printer)(report)


@app.command()
def train(
    config: ConfigName,
    out: Folder = None,
    seed: Seed = None,
    steps: Steps = None,
    seconds: Seconds = None,
    learner: Learner = None,
    set_: Set = None,
    resume: Annotated[bool, switch("--resume", "Continue the run in the folder.")] = False,
    allow_code: AllowCode = False,
    quiet: Annotated[bool, switch("--quiet", "Show no progress.")] = False,
    json_: Json = False,
) -> None:
    """Train a policy."""
    options = {"seed": seed, "steps": steps, "seconds": seconds, "learner": learner, "set": set_, "resume": resume}
    _report("training", json_, "train", config, out, allow_code=allow_code, quiet=quiet, **options)


@app.command()
def evaluate(
    game: GameName,
    player: PlayerName,
    against: Against = None,
    episodes: Episodes = None,
    seed: Seed = None,
    rule: Rule = None,
    exact: Annotated[bool, switch("--exact", "Compute the result, with no sampling.")] = False,
    sample: Sample = False,
    budget: Budget = None,
    record: Annotated[Text, option("Store the games in this folder, for replay.", "DIR")] = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Measure a player, alone or against another."""
    options = {"episodes": episodes, "seed": seed, "exact": exact, "sample": sample, "budget": budget, "record": record}
    _report(
        "evaluation", json_, "evaluate", game, player, _one_or_all(against), rule=rule, allow_code=allow_code, **options
    )


@app.command()
def solve(game: GameName, rule: Rule = None, json_: Json = False) -> None:
    """Solve a game, and print its strategy."""
    _report("solution", json_, "solve", game, rule=rule)


@app.command()
def analyse(
    game: GameName,
    player: PlayerName,
    against: Against = None,
    top: Annotated[Text, option("How many mistakes to list (10).")] = None,
    episodes: Episodes = None,
    rounds: Annotated[Text, option("How many last rounds to judge, where the whole game is too large (5).")] = None,
    seed: Seed = None,
    rule: Rule = None,
    sample: Sample = False,
    budget: Budget = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """List the decisions that cost a player most."""
    options = {"top": top, "episodes": episodes, "rounds": rounds, "seed": seed, "sample": sample, "budget": budget}
    _report(
        "analysis", json_, "analyse", game, player, _one_or_all(against), rule=rule, allow_code=allow_code, **options
    )


@app.command()
def tournament(
    game: GameName,
    players: Annotated[list[str], typer.Argument(help=f"Two or more of: {_PLAYERS}")],
    episodes: Episodes = None,
    seed: Seed = None,
    rule: Rule = None,
    budget: Budget = None,
    out: Annotated[Text, option("Write tournament.csv and tournament.json here.", "DIR")] = None,
    ray: Ray = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Compare players on the same deals: in pairs, alone, or each among copies of each other."""
    options = {"episodes": episodes, "seed": seed, "budget": budget, "out": out, "ray": ray}
    _report("tournament", json_, "tournament", game, players, rule=rule, allow_code=allow_code, **options)


@app.command()
def collect(
    game: GameName,
    player: PlayerName,
    against: Against = None,
    episodes: Episodes = None,
    noise: Annotated[
        Text, option("The chance that a random legal move takes the place of the player's (0).", "P")
    ] = None,
    out: Annotated[Text, option("The .npz file to write.", "FILE")] = None,
    minari: Annotated[Text, option("The Minari dataset to write instead, such as mine/expert-v0.", "ID")] = None,
    seed: Seed = None,
    rule: Rule = None,
    sample: Sample = False,
    budget: Budget = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Write a player's games as a dataset, for offline learning."""
    options: dict[str, Any] = {
        "episodes": episodes,
        "noise": noise,
        "out": out,
        "minari": minari,
        "seed": seed,
        "sample": sample,
    }
    options |= {"budget": budget, "rule": rule, "allow_code": allow_code}
    _report("collection", json_, "collect", game, player, _one_or_all(against), **options)


@app.command()
def sweep(
    config: ConfigName,
    out: Folder = None,
    seeds: Annotated[Text, option("How many seeds (3), or a list such as 4,5,6.")] = None,
    grid: Annotated[Texts, option("A setting and its values. Repeatable.", "KEY=A,B")] = None,
    steps: Steps = None,
    seconds: Seconds = None,
    learner: Learner = None,
    set_: Set = None,
    workers: Annotated[Text, option("Local processes at once (one for each core).")] = None,
    ray: Ray = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Train over seeds and a grid of settings."""
    options = {"seeds": seeds, "grid": grid, "steps": steps, "seconds": seconds, "set": set_, "workers": workers}
    _report("sweep", json_, "sweep", config, out, learner=learner, ray=ray, allow_code=allow_code, **options)


@app.command()
def plot(
    runs: Annotated[list[str], typer.Argument(help="Run folders, or sweep folders.")],
    out: Annotated[Text, option("The picture to write (curves.png).", "FILE")] = None,
    x: Annotated[Text, option("The horizontal axis: steps (the default) or seconds.", "AXIS", "--x")] = None,
    regret: Annotated[bool, switch("--regret", "Draw the gap to the best possible, on a log axis.")] = False,
) -> None:
    """Draw the learning curves of some runs or sweeps."""
    print(f"Wrote {_call('plot', runs, out=out, x=x, regret=regret)}")


@app.command()
def play(
    game: GameName,
    against: Against = None,
    humans: Annotated[Text, option("People at the keyboard (1).")] = None,
    seat: Annotated[Text, option("The first person's seat (0).")] = None,
    seed: Seed = None,
    rule: Rule = None,
    browser: Browser = False,
    port: Port = None,
    allow_code: AllowCode = False,
) -> None:
    """Play in the terminal or in a browser."""
    options: dict[str, Any] = {"humans": humans, "seat": seat, "seed": seed, "browser": browser, "port": port}
    _call("play", game, _one_or_all(against), rule=rule, allow_code=allow_code, **options)


@app.command()
def replay(
    record: Annotated[str, typer.Argument(help="A file from evaluate --record.")],
    gif: Annotated[Text, option("Draw the game into this file, instead of printing it.", "FILE")] = None,
    browser: Browser = False,
    port: Port = None,
) -> None:
    """Check a game record against the rules, and show it."""
    _call("replay", record, gif=gif, show=None if gif or browser else print, browser=browser, port=port)
    print("The record follows the rules." + (f" Wrote {gif}" if gif else ""))


@app.command()
def bench(
    part: Annotated[
        Texts, option("steps, threads, scale and start-up, or also memory, training and search.", "NAME")
    ] = None,
    seconds: Annotated[Text, option("The length of one timing (0.3).")] = None,
    repeats: Annotated[Text, option("Timings to take the median of (7).")] = None,
    chart: Annotated[Text, option("Draw the steps a second into this file.", "FILE")] = None,
    baseline: Annotated[Text, option("Another version's Python, to compare training and search with.", "PATH")] = None,
    json_: Json = False,
) -> None:
    """Measure speed beside whichever peers are installed."""
    _report("benchmark", json_, "bench", part=part, seconds=seconds, repeats=repeats, chart=chart, baseline=baseline)
