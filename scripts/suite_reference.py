"""Make the suite's reference results. Runs stay in runs/suite, and a second call does only what is missing."""

import argparse
import itertools
import tomllib
from pathlib import Path
from typing import Any

from filelock import FileLock

from dungeon_agents import suite, train
from dungeon_agents._contracts.tasks import Task
from dungeon_agents._suite.results import (
    REFERENCE_FOLDER,
    Result,
    find_results,
    folder_of,
    reference_results,
    write_results,
)
from dungeon_agents._suite.summary import ENOUGH_SEEDS
from dungeon_agents._suite.tasks import find_tasks
from dungeon_agents._training.config.tasks import STEPS, task_config

Settings = dict[str, Any]
FOLDER, TRIES = Path("runs", "suite"), Path(__file__).with_name("suite_tries.toml")
DICE, TILES = "dungeon-dice", "mysterious-dungeons"
TUNING_SEED = 100
ONE_HOT, PLANES = {"encoding": "one-hot"}, {"encoding": "planes"}

# Each baseline's learner, and for each game the settings that make it that baseline.
BASELINES: dict[str, tuple[str, dict[str, Settings]]] = {
    "move-ppo": ("move-ppo", {DICE: {}, TILES: {}}),
    "ppo": ("ppo", {DICE: {}, TILES: {}}),
    "ppo-one-hot": ("ppo", {DICE: ONE_HOT, TILES: ONE_HOT}),
    "dqn": ("dqn", {DICE: {}, TILES: {}}),
    "dqn-one-hot": ("dqn", {DICE: ONE_HOT, TILES: ONE_HOT}),
    "ppo-conv": ("ppo", {TILES: PLANES | {"policy": "ConvPolicy"}}),
    "afterstate-td": ("afterstate-td", {DICE: ONE_HOT, TILES: PLANES}),
}
SHARED_RUNS = {"ppo-conv": "ppo-one-hot"}  # in a game for which it has no settings of its own


def tune(baseline: str, task: Task) -> None:
    tuning = tomllib.loads(TRIES.read_text())[baseline].get(task.game, {})
    learner, own = BASELINES[baseline]
    for number, change in enumerate(tuning["tries"] if task.name in tuning.get("tasks", ()) else ()):
        name = " ".join(f"{key}={value}" for key, value in change.items()) or "usual"
        steps = STEPS * change.pop("budget", tuning["budget"])
        settings = own[task.game] | change | {"evaluation.times": 1}
        options = {"learner": learner, "seed": TUNING_SEED, "steps": steps, "set": settings}
        out = FOLDER / "tuning" / baseline / task.name / f"try={number}"
        result = train(task_config(task), out, resume=True, quiet=True, **options)
        print(f"{baseline}, {task.name}, {name}: {task.regret(result.mean):.4f} in {result.seconds:.0f} s", flush=True)


def shipped(baseline: str, task: Task, seed: int) -> list[Result]:
    return [one for one in reference_results() if (one.learner, one.task, one.seed) == (baseline, task.name, seed)]


def run(baseline: str, task: Task, seed: int) -> None:
    if shipped(baseline, task, seed):
        return
    learner, own = BASELINES[baseline]
    if task.game in own:
        suite.run(
            FOLDER / f"seed={seed}", task=task.name, seeds=[seed], learner=learner, set=own[task.game], name=baseline
        )
        made = find_results([folder_of(FOLDER / f"seed={seed}", baseline) / task.name])
    else:
        made = [one.model_copy(update={"learner": baseline}) for one in shipped(SHARED_RUNS[baseline], task, seed)]
    with FileLock(FOLDER / "reference.lock"):  # calls for different baselines or seeds may run at once
        earlier = [one for one in reference_results() if one.learner == baseline]
        write_results(REFERENCE_FOLDER / f"{baseline}.json", [*earlier, *made])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["tune", "run"], help="print the regrets of suite_tries.toml, or add results")
    parser.add_argument("baselines", nargs="*", default=list(BASELINES))
    parser.add_argument("--task", action="append", help="a task or a game; by default, all")
    parser.add_argument("--seed", action="append", type=int, help="by default, 0 to 4")
    arguments = parser.parse_args()
    pairs = list(itertools.product(arguments.baselines, find_tasks(arguments.task)))
    if arguments.stage == "tune":
        for pair in pairs:
            tune(*pair)
    else:
        for next_seed, (one, its_task) in itertools.product(arguments.seed or range(ENOUGH_SEEDS), pairs):
            run(one, its_task, next_seed)
