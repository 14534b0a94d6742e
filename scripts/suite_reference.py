"""Make the suite's reference results. Runs stay in runs/suite, and a second call does only what is missing.

tune     try each baseline's candidate settings, and print their regrets; the best go into agents/_suite/tuned.toml
run      train the baselines, or those named after it, and add the results that the package lacks
"""

import itertools
import sys
from pathlib import Path
from typing import Any

from dungeon_agents import suite
from dungeon_agents._suite.results import REFERENCE_FOLDER, RESULT_FILE, folder_of, read_results, write_results
from dungeon_agents._suite.summary import ENOUGH_SEEDS
from dungeon_agents._suite.tasks import all_tasks

FOLDER = Path("runs", "suite")
DICE, TILES = "dungeon-dice", "mysterious-dungeons"
TUNING_SEED, TUNING_TASKS = 100, {DICE: "dice-against-optimal", TILES: "tiles-standard"}

# Each baseline's learner, and its encoding for each game.
BASELINES = {
    "move-ppo": ("move-ppo", {}),
    "ppo": ("ppo", {}),
    "ppo-one-hot": ("ppo", {DICE: "one-hot", TILES: "one-hot"}),
    "dqn": ("dqn", {}),
}
# A learner's usual value of three settings, and another to try for each.
TRIES: dict[str, dict[str, tuple[float, float]]] = {
    "move-ppo": {"learning_rate": (8e-3, 1.6e-2), "gae_lambda": (0.7, 0.5), "entropy": (0.15, 0.07)},
    "ppo": {"learning_rate": (2e-3, 4e-3), "gae_lambda": (0.9, 0.7), "ent_coef": (0.01, 0.03)},
    "dqn": {"learning_rate": (1e-3, 3e-3), "n_step": (1, 3), "tau": (0.02, 0.1)},
}


def encoding_of(baseline: str, game: str) -> dict[str, Any]:
    encodings = BASELINES[baseline][1]
    return {"encoding": encodings[game]} if encodings else {}


def tune(baseline: str, game: str) -> None:
    learner = BASELINES[baseline][0]
    usual = {name: values[0] for name, values in TRIES[learner].items()} | encoding_of(baseline, game)
    changes: list[dict[str, Any]] = [{}, *({name: values[1]} for name, values in TRIES[learner].items())]
    if "encoding" in usual and game == TILES:
        changes.append({"encoding": "planes"})
    for change in changes:
        name = " ".join([baseline, *(f"{key}={value}" for key, value in change.items())])
        options = {"learner": learner, "set": usual | change | {"evaluation.times": 1}, "name": name}
        (row,) = suite.run(FOLDER / "tuning", task=TUNING_TASKS[game], seeds=[TUNING_SEED], **options).results
        print(f"{game}, {name}: {row['regret']:.4f}", flush=True)


def run(baseline: str, seed: int) -> None:
    path = REFERENCE_FOLDER / f"{baseline}.json"
    for task in all_tasks().values():
        shipped = read_results(path) if path.exists() else ()
        if (task.name, seed) not in [(result.task, result.seed) for result in shipped]:
            options = {"learner": BASELINES[baseline][0], "set": encoding_of(baseline, task.game), "name": baseline}
            suite.run(FOLDER, task=task.name, seeds=[seed], **options)
            made = read_results(folder_of(FOLDER, baseline) / task.name / f"seed={seed}" / RESULT_FILE)
            write_results(path, [*shipped, *made])


if __name__ == "__main__":
    stage, named = sys.argv[1:2], sys.argv[2:] or list(BASELINES)
    if stage == ["tune"]:
        for one, tuned_game in itertools.product(named, TUNING_TASKS):
            tune(one, tuned_game)
    elif stage == ["run"]:
        for next_seed, one in itertools.product(range(ENOUGH_SEEDS), named):
            run(one, next_seed)
    else:
        sys.exit(__doc__)
