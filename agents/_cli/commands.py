"""Each command's arguments."""

import pkgutil
from typing import Annotated, Any

import typer

from .._common.command_parts import command_group, option, switch
from .._games import COMMANDS
from .arguments import (
    PLAYERS,
    Against,
    AllowCode,
    Brief,
    Browser,
    Budget,
    ConfigName,
    Episodes,
    Folder,
    GameName,
    Json,
    Learner,
    PlayerName,
    Port,
    Ray,
    Rule,
    Sample,
    Seconds,
    Seed,
    Set,
    Steps,
    Text,
    Texts,
    Workers,
    call,
    one_or_all,
    report_on,
)
from .suite_commands import suite

app = command_group("Train, evaluate and play board games.")
app.add_typer(suite, name="suite")
for group_name, location in COMMANDS.items():
    app.add_typer(pkgutil.resolve_name(location), name=group_name)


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
    report_on(json_, "train", config, out, allow_code=allow_code, quiet=quiet, **options)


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
    report_on(json_, "evaluate", game, player, one_or_all(against), rule=rule, allow_code=allow_code, **options)


@app.command()
def solve(game: GameName, rule: Rule = None, json_: Json = False) -> None:
    """Solve a game, and print its strategy."""
    report_on(json_, "solve", game, rule=rule)


@app.command()
def analyse(
    game: GameName,
    player: PlayerName,
    against: Against = None,
    top: Annotated[Text, option("How many mistakes to list (10).")] = None,
    games: Annotated[Text, option("Judge only the decisions that are met in so many games.")] = None,
    rounds: Annotated[Text, option("How many last rounds to judge, where the whole game is too large (5).")] = None,
    seed: Seed = None,
    rule: Rule = None,
    sample: Sample = False,
    budget: Budget = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Say what each kind of mistake costs a player, and list the costliest."""
    options = {"top": top, "games": games, "rounds": rounds, "seed": seed, "sample": sample, "budget": budget}
    report_on(json_, "analyse", game, player, one_or_all(against), rule=rule, allow_code=allow_code, **options)


@app.command()
def tournament(
    game: GameName,
    players: Annotated[list[str], typer.Argument(help=f"Two or more of: {PLAYERS}")],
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
    report_on(json_, "tournament", game, players, rule=rule, allow_code=allow_code, **options)


@app.command()
def collect(
    game: GameName,
    player: PlayerName,
    against: Against = None,
    episodes: Episodes = None,
    noise: Annotated[
        Text, option("The chance that a random legal move takes the place of the player's (0).", "P")
    ] = None,
    group: Annotated[Text, option("How many episodes in a row begin at the same position (1).", "N")] = None,
    shared_luck: Annotated[
        bool, switch("--shared-luck", "The episodes of a group share their luck: every roll and every draw.")
    ] = False,
    out: Annotated[Text, option("The .npz file to write.", "FILE")] = None,
    minari: Annotated[Text, option("The Minari dataset to write instead, such as mine/expert-v0.", "ID")] = None,
    no_values: Annotated[bool, switch("--no-values", "Leave out the exact values, which may take long.")] = False,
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
        "group": group,
        "shared_luck": shared_luck,
        "out": out,
        "minari": minari,
        "seed": seed,
        "sample": sample,
    }
    options |= {"values": not no_values, "budget": budget, "rule": rule, "allow_code": allow_code}
    report_on(json_, "collect", game, player, one_or_all(against), **options)


@app.command()
def questions(
    game: GameName,
    out: Annotated[str, option("The .jsonl file to write.", "FILE")],
    count: Annotated[Text, option("How many questions (1000).")] = None,
    split: Annotated[Text, option("train or test (test). They share no decision.", "NAME")] = None,
    against: Against = None,
    player: Annotated[Text, option("Draw from this player's games (noisy:0.2:heuristic).", "NAME")] = None,
    brief: Brief = False,
    chat: Annotated[bool, switch("--chat", "Write each prompt and completion as a list of messages.")] = False,
    seed: Seed = None,
    rule: Rule = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Write questions for a language model, with the exact value of each answer."""
    options: dict[str, Any] = {"count": count, "split": split, "against": one_or_all(against), "seed": seed}
    options |= {"player": player, "brief": brief, "chat": chat}
    command = "dungeon_agents._text.questions:write_questions"
    report_on(json_, command, game, out, rule=rule, allow_code=allow_code, **options)


@app.command()
def openenv(
    game: GameName,
    against: Against = None,
    brief: Brief = False,
    port: Annotated[Text, option("The server's port (any free one).")] = None,
    rule: Rule = None,
) -> None:
    """Serve a game to OpenEnv's clients on this machine, with rewards from each move's exact loss."""
    call("dungeon_agents._text.serving:serve", game, against=one_or_all(against), brief=brief, port=port, rule=rule)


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
    workers: Workers = None,
    ray: Ray = None,
    allow_code: AllowCode = False,
    json_: Json = False,
) -> None:
    """Train over seeds and a grid of settings."""
    options = {"seeds": seeds, "grid": grid, "steps": steps, "seconds": seconds, "set": set_, "workers": workers}
    report_on(json_, "sweep", config, out, learner=learner, ray=ray, allow_code=allow_code, **options)


@app.command()
def plot(
    runs: Annotated[list[str], typer.Argument(help="Run folders, or sweep folders.")],
    out: Annotated[Text, option("The picture to write (curves.png).", "FILE")] = None,
    x: Annotated[Text, option("The horizontal axis: steps (the default) or seconds.", "AXIS", "--x")] = None,
    regret: Annotated[bool, switch("--regret", "Draw the gap to the best possible, on a log axis.")] = False,
    kinds: Annotated[bool, switch("--kinds", "Draw what each kind of mistake costs, on a log axis.")] = False,
) -> None:
    """Draw the learning curves of some runs or sweeps."""
    print(f"Wrote {call('plot', runs, out=out, x=x, regret=regret, kinds=kinds)}")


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
    call("play", game, one_or_all(against), rule=rule, allow_code=allow_code, **options)


@app.command()
def replay(
    record: Annotated[str, typer.Argument(help="A file from evaluate --record.")],
    gif: Annotated[Text, option("Draw the game into this file, instead of printing it.", "FILE")] = None,
    browser: Browser = False,
    port: Port = None,
) -> None:
    """Check a game record against the rules, and show it."""
    call("replay", record, gif=gif, show=None if gif or browser else print, browser=browser, port=port)
    print("The record follows the rules." + (f" Wrote {gif}" if gif else ""))


@app.command()
def bench(
    part: Annotated[
        Texts,
        option(
            "steps, threads, scale, planning and start-up, or also memory, training, search, waits, first-use, suite.",
            "NAME",
        ),
    ] = None,
    seconds: Annotated[Text, option("The length of one timing (0.3).")] = None,
    repeats: Annotated[Text, option("Timings to take the median of (7).")] = None,
    chart: Annotated[Text, option("Draw the steps a second into this file.", "FILE")] = None,
    baseline: Annotated[
        Text, option("Another version's Python, for training, search, waits, first-use and suite.", "PATH")
    ] = None,
    json_: Json = False,
) -> None:
    """Measure speed beside whichever peers are installed."""
    report_on(json_, "bench", part=part, seconds=seconds, repeats=repeats, chart=chart, baseline=baseline)
