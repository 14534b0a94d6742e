"""`suite run`: a sweep of one learner over the suite's tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dungeon_envs._api import InputError, PathLike, plain, require, shown

from .._common.notes import each_note_once
from .._common.pairs import Overrides
from .._common.reports import Report
from .._contracts.tasks import SELF_PLAY, Task
from .._training.config.overrides import setting_name, with_flags
from .._training.config.reading import resolve
from .._training.config.settings import MACHINE, Config
from .._training.config.tasks import all_tasks, score_key, task_config, tuned_settings
from .._training.run_folder.folder import RunFolder
from .._training.sweeps.plan import plan_trials, read_seeds
from .._training.sweeps.running import raise_failures, run_missing, worker_count
from .._training.sweeps.trials import Trial
from .results import RESULT_FILE, Result, folder_of, read_name, read_results, write_results
from .summary import entrants, task_rows
from .tasks import DEALS, SUITE_VERSION, find_tasks

# The settings that belong to a task, and not to a learner.
_FIXED = ("game", "rules", "seed", "steps", "seconds", "stay_within_steps", "init", "opponents", "evaluation")
_FREE = "evaluation.times"


def _overrides(task: Task, learner: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's settings that apply to this task, and any tuned ones that the user leaves alone."""
    names = {key: setting_name(key, task.game, learner) for key in given}
    for key, name in names.items():
        if name.partition(".")[0] in _FIXED and name != _FREE:
            raise InputError(f"{shown(key)} is fixed by the suite. To change it, use `dungeon sweep {task.name}`.")
    applying = {
        key: value for key, value in given.items() if task.against == SELF_PLAY or "self_play." not in names[key]
    }
    return tuned_settings(task, learner, given) | applying | {"evaluation.deals": DEALS}


def _settings(config: Config) -> dict[str, Any]:
    """Those of the learner."""
    left_out = (*_FIXED, *MACHINE, "format_version", *(() if config.self_play.share else ("self_play",)))
    return {name: value for name, value in config.settings().items() if name.partition(".")[0] not in left_out}


def _check_one_set_of_settings(folder: Path, name: str, trials: list[Trial]) -> None:
    """Against the results that this name has already, which may be of other tasks and seeds."""
    wanted = {trial.config.game: _settings(trial.config) for trial in trials}
    for path in folder.glob(f"*/*/{RESULT_FILE}"):
        for result in read_results(path):
            if (now := wanted.get(all_tasks()[result.task].game)) and (changed := result.differences(now)):
                raise InputError(
                    f"{shown(name)} has results on {result.task} with another {' and '.join(changed[:3])}, and one "
                    "set of settings serves all of a game's tasks. Choose another --name or --out."
                )


def _result_of(trial: Trial, task: Task, name: str) -> Result:
    key = score_key(task)
    scores = [(row["steps"], row[key]) for row in trial.run.metrics(key)]
    head = {"learner": name, "task": task.name, "seed": trial.config.seed}
    how = {"game_knowledge": trial.config.support.has_own_features or trial.config.encoding == "moves"}
    return Result.read(head | how | {"settings": _settings(trial.config), "scores": scores}, trial.run.path)


def run(
    out: PathLike,
    *,
    learner: Any = None,
    set: Overrides = (),
    name: str | None = None,
    task: str | Sequence[str] | None = None,
    seeds: int | str | Sequence[int] = 5,
    workers: int | None = None,
    ray: str | None = None,
    allow_code: bool = False,
) -> Report:
    """Train a learner on each task with each seed, unless that is done. `name` labels its results.

    `task` names some tasks or games. `set` changes the learner's settings, and the rest is as for `sweep`.
    """
    if ray is None:
        require("train", "training")
    tasks, given = find_tasks(task), with_flags(set, learner=learner)
    chosen = {key: value for key, value in given.items() if plain(key) == "learner"}
    learner_name = resolve(task_config(tasks[0]), chosen).learner
    label = read_name(learner_name if name is None else name)
    folder, trials, task_of = RunFolder(folder_of(out, label)), [], {}
    with each_note_once():
        for one in tasks:
            overrides, place = _overrides(one, learner_name, given), folder.path / one.name
            trials += plan_trials(task_config(one), overrides, {}, read_seeds(seeds), place, allow_code)
            task_of[place] = one
    count, results = worker_count(workers, ray, trials), []

    def keep_result(trial: Trial) -> None:
        results.append(_result_of(trial, task_of[trial.run.path.parent], label))
        write_results(trial.run.path / RESULT_FILE, results[-1:])

    with folder.locked():
        _check_one_set_of_settings(folder.path, label, trials)
        ran, failures = run_missing(folder.path, trials, count, ray, keep_result)
    raise_failures(failures)
    rows = task_rows(entrants(results))
    return Report(suite_version=SUITE_VERSION, out=str(out), trials=len(trials), ran=ran, results=rows)
