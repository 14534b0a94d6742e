"""Make the suite's reference results, and the manual's figures of them.

    tune      prints the regret of each try in suite_tries.toml
    run       makes the results that the package lacks, or has only from an earlier revision, and then the table
    table     writes the manual's table, and draws its pictures
    scaling   draws the manual's picture of regret against `goal`

Runs stay in runs/suite, and a second call does only what is missing.
"""

import argparse
import itertools
import re
import shutil
import tomllib
from hashlib import sha256
from pathlib import Path

from matplotlib.figure import Figure

from dungeon_agents import suite, sweep, train
from dungeon_agents._common.figures import save_figure
from dungeon_agents._contracts.registry import LEARNERS, learner_support
from dungeon_agents._contracts.tasks import Task
from dungeon_agents._suite.results import REFERENCE_FOLDER, find_results, folder_of, reference_results, write_results
from dungeon_agents._suite.summary import ENOUGH_SEEDS
from dungeon_agents._suite.tasks import find_tasks
from dungeon_agents._training.config.tasks import STEPS, all_tasks, score_key, task_config

FOLDER = Path("runs", "suite")
TRIES = Path(__file__).with_name("suite_tries.toml")
PAGE = Path(__file__).parents[1] / "docs" / "suite.md"
PICTURES = PAGE.with_name("pictures")
ROWS_LEFT_OUT = ("| best reference", "| difference", "| seeds", "| simulator calls")  # of a report, in the manual
TUNING_SEED = 100


def tune(learner: str, task: Task) -> None:
    for group in tomllib.loads(TRIES.read_text())[learner]:
        if task.name not in group["tasks"]:
            continue
        for change in group["tries"]:
            steps = int(STEPS * change.pop("budget", group["budget"]))
            settings = group.get("all", {}) | change
            name = " ".join(f"{key}={value}" for key, value in settings.items()) or "usual"
            out = FOLDER / "tuning" / learner / task.name / f"{steps}-{sha256(name.encode()).hexdigest()[:8]}"
            settings["evaluation.times"] = 1
            seed = settings.pop("seed", TUNING_SEED)
            options = {"learner": learner, "seed": seed, "steps": steps, "set": settings}
            result = train(task_config(task), out, resume=True, quiet=True, **options)
            regret = task.regret(result[score_key(task)])
            print(f"{learner}, {task.name}, {steps:,} steps, {name}: {regret:z.4f}", flush=True)


def run(learner: str, game: str) -> None:
    """Replace all of a game's results at once, so that the package never mixes two revisions within a game."""
    tasks = [task.name for task in find_tasks(game)]
    shipped = [result for result in reference_results() if result.learner == learner]
    source = learner_support(learner).source
    current = [result for result in shipped if result.task in tasks and result.source == source and result.costs]
    if len(current) == ENOUGH_SEEDS * len(tasks):
        return
    out = FOLDER / source.replace(" ", "-")
    suite.run(out, learner=learner, task=game, seeds=ENOUGH_SEEDS)
    made = find_results([folder_of(out, learner) / task for task in tasks])
    kept = [result for result in shipped if result.task not in tasks]
    write_results(REFERENCE_FOLDER / f"{learner}.json", sorted(kept + made, key=lambda one: (one.task, one.seed)))


def table() -> None:
    out = FOLDER / "report"
    suite.report(out=out)
    rows = (out / "table.md").read_text("utf-8").partition("\n\n")[0].splitlines()
    text = "\n".join(row for row in rows if not row.startswith(ROWS_LEFT_OUT))
    text = text.replace(" (reference)", "").replace("\\*", "*")
    names = [*LEARNERS, *all_tasks(), "one-hot", "planes"]
    text = re.sub(rf"(?<![\w-])({'|'.join(names)})(?![\w-])", r"`\1`", text)
    print(text)
    page = PAGE.read_text("utf-8")
    start = page.index("| regret |")
    PAGE.write_text(page[:start] + text + page[page.index("\n\n", start) :], "utf-8")
    for name in ("curves", "profile"):
        shutil.copy(out / f"{name}.png", PICTURES / f"suite-{name}.png")


def scaling() -> None:
    goals = [2, 4, 8, 16]
    figure = Figure((7, 3.6), layout="constrained")
    axes = figure.subplots()
    for learner, marker in (("pqn", "o"), ("afterstate-td", "s")):
        rows = sweep(
            "dice-against-optimal",
            FOLDER / "scaling" / learner,
            learner=learner,
            steps=STEPS // 4,
            grid={"rules.goal": goals},
            set={"evaluation.times": 1},
        ).rows
        (line,) = axes.plot(goals, [row["regret"] for row in rows], marker=marker, label=learner)
        lows, highs = zip(*(row["regret_interval"] for row in rows), strict=True)
        axes.fill_between(goals, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
        print(learner, [round(row["regret"], 3) for row in rows])
    axes.set_xscale("log", base=2)
    axes.set_xticks(goals, map(str, goals))
    axes.set(xlabel="goal: the cards that win a duel against optimal", ylabel="regret: 1 is random play", ylim=0)
    axes.legend(title="mean of 3 seeds, and its 95% interval", frameon=False)
    axes.grid(alpha=0.25)
    save_figure(figure, PICTURES / "suite-scaling.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stage", choices=["tune", "run", "table", "scaling"])
    parser.add_argument("learners", nargs="*", default=list(LEARNERS), help="to tune or run; by default, all")
    parser.add_argument("--task", action="append", help="a task to tune on, or a game; by default, all")
    arguments = parser.parse_args()
    chosen = find_tasks(arguments.task)
    if arguments.stage == "tune":
        for pair in itertools.product(arguments.learners, chosen):
            tune(*pair)
    elif arguments.stage == "run":
        for names in itertools.product(arguments.learners, dict.fromkeys(task.game for task in chosen)):
            run(*names)
        table()
    elif arguments.stage == "table":
        table()
    else:
        scaling()
