"""`dungeon suite`."""

from typing import Annotated, Any

import typer

from .._common.command_parts import command_group, option
from .arguments import AllowCode, Json, Learner, Ray, Set, Text, Texts, Workers, report_on

suite = command_group("Run the benchmark suite, and compare with its reference results.")


@suite.command("list")
def list_tasks(json_: Json = False) -> None:
    """List the tasks."""
    report_on(json_, "suite.list")


@suite.command()
def run(
    out: Annotated[str, option("The folder for the runs and their results.", "DIR")],
    learner: Learner = None,
    set_: Set = None,
    name: Annotated[Text, option("The label of the results (the learner's name).", "LABEL")] = None,
    task: Annotated[Texts, option("A task, or a game for all its tasks (all). Repeatable.", "NAME")] = None,
    seeds: Annotated[Text, option("How many seeds (5), or a list such as 4,5,6.")] = None,
    workers: Workers = None,
    ray: Ray = None,
    allow_code: AllowCode = False,
    game_knowledge: Annotated[
        bool, typer.Option("--game-knowledge", help="It has features, rewards or teachers made for the game.")
    ] = False,
    json_: Json = False,
) -> None:
    """Train a learner on the tasks. The same command again does only what is missing."""
    options: dict[str, Any] = {"learner": learner, "set": set_, "name": name, "task": task, "seeds": seeds}
    options["game_knowledge"] = game_knowledge
    report_on(json_, "suite.run", out, workers=workers, ray=ray, allow_code=allow_code, **options)


@suite.command()
def report(
    folders: Annotated[Texts, typer.Argument(help="Folders with your results. With none, it shows ours.")] = None,
    out: Annotated[Text, option("The folder for the tables and pictures (suite-report).", "DIR")] = None,
    task: Annotated[Texts, option("Only this task, or this game's tasks. Repeatable.", "NAME")] = None,
    learner: Annotated[Texts, option("Only the results under this name. Repeatable.", "NAME")] = None,
    json_: Json = False,
) -> None:
    """Put your results beside the reference results."""
    report_on(json_, "suite.report", folders or [], out=out, task=task, learner=learner)
