"""`suite run`: a sweep of one learner over the suite's tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dungeon_envs._api import InputError, PathLike, flag, normalised, quoted, require

from .._common.display import displayed
from .._common.notes import each_note_once, note
from .._common.pairs import Overrides
from .._common.reports import Report
from .._common.sources import sources_differ
from .._common.spelling import as_command, as_option
from .._contracts.tasks import SELF_PLAY, Task
from .._training.config.overrides import setting_name, with_flags
from .._training.config.reading import resolve
from .._training.config.settings import MACHINE, Config
from .._training.config.tasks import all_tasks, score_key, task_config, tuned_lines
from .._training.run_folder.folder import RunFolder
from .._training.sweeps.plan import plan_trials, read_seeds
from .._training.sweeps.running import raise_failures, run_missing, worker_count
from .._training.sweeps.trials import Trial
from .._training.sweeps.versions import made_by
from .display import suite_run_parts
from .flags import doubts
from .results import RESULT_FILE, Point, Result, folder_of, read_name, read_results, result_files, write_results
from .summary import entrants, overall_row, task_rows
from .tasks import DEALS, SUITE_VERSION, find_tasks

# The settings that belong to a task, and not to a learner.
_FIXED = ("game", "rules", "seed", "steps", "seconds", "stay_within_steps", "init", "opponents", "evaluation")
_FREE = "evaluation.times"
_UNKNOWN = {"defaults": None, "source": None}


def _unscored(name: str, task: Task, config: Config, origin: Mapping[str, Any]) -> Result:
    """Make a result with no scores yet. `origin` has the `defaults` and the `source` of the config's learner."""
    left_out = [*_FIXED, *MACHINE, "format_version"]
    if not config.self_play.share:
        left_out.append("self_play")
    settings = {key: value for key, value in config.settings().items() if key.partition(".")[0] not in left_out}
    defaults = origin["defaults"] or {}
    how = {"source": origin["source"], "settings": settings | defaults, "defaulted": list(defaults)}
    return Result.read({"learner": name, "task": task.name, "seed": config.seed, **how})


def _results_in(folder: Path) -> list[Result]:
    return [result for path in result_files(folder) for result in read_results(path)]


def _of_the_game(results: list[Result], task: Task) -> list[Result]:
    return [result for result in results if all_tasks()[result.task].game == task.game]


def _overrides(task: Task, learner: str, given: Mapping[str, Any], earlier: list[Result]) -> dict[str, Any]:
    """Give the user's settings that apply to this task, and any tuned ones that the user leaves alone.

    A name keeps the tuned line that it began with, even if a closer one has been added since.
    """
    names = {key: setting_name(key, task.game, learner) for key in given}
    for key, name in names.items():
        if name.partition(".")[0] in _FIXED and name != _FREE:
            raise InputError(
                f"{quoted(key)} is fixed by the suite. To change it, use {as_command('sweep', task.name)}."
            )
    applying = {
        key: value for key, value in given.items() if task.against == SELF_PLAY or "self_play." not in names[key]
    }
    choices = [line | applying | {"evaluation.deals": DEALS} for line in tuned_lines(task, learner, given)]
    for choice in choices:
        wanted = _unscored(task.name, task, resolve(task_config(task), choice), _UNKNOWN)
        if not any(result.differences(wanted) for result in _of_the_game(earlier, task)):
            return choice
    return choices[0]


def _check_same_method(name: str, task: Task, trials: list[Trial], earlier: list[Result]) -> None:
    """Refuse other settings or code than those of this name's results on the game, or of its unfinished trials."""
    config = trials[0].config
    advice = f"Choose another {as_option('name')} or {as_option('out')}."
    wanted = _unscored(name, task, config, made_by(trials[0]))
    for result in _of_the_game(earlier, task):
        if changed := result.differences(wanted):
            raise InputError(
                f"{quoted(name)} has results on {result.task} with another {' and '.join(changed[:3])}, and one "
                f"set of settings serves all of a game's tasks. {advice}"
            )
        if sources_differ(result.source, wanted.source):
            raise InputError(
                f"{quoted(name)} has results on {result.task} from other source code: {result.source} then, and "
                f"{wanted.source} now. Results of two versions are not mixed. {advice}"
            )
        if result.source is None:
            note(
                f"earlier results of {quoted(name)} have no digest of their source, so a change in it would go unseen."
            )
    for run in (trial.run for trial in trials if trial.run.holds_a_run() and trial.run.has_trained()):
        if sources_differ(run.facts()["source"], wanted.source) and (run.facts()["resumable"] or run.result()):
            raise InputError(f"{run.path}: was begun by other source code. Delete it to train it afresh. {advice}")


def _result_of(trial: Trial, task: Task, name: str, game_knowledge: bool) -> Result:
    key = score_key(task)
    ending = trial.run.result() or {}
    points = [
        Point(int(row["steps"]), row[key], row["seconds"], int(row["simulator_calls"]), row["calls_a_decision"])
        for row in trial.run.metrics(key)
    ]
    if "game_knowledge" not in ending:  # it is from before runs were watched
        points = [Point(*point[:3]) for point in points]
        game_knowledge |= trial.config.support.knows_the_game(trial.config.encoding)
    marks = {"game_knowledge": game_knowledge or ending.get("game_knowledge", False)}
    marks["uses_simulator"] = "simulator_calls" in ending
    result = _unscored(name, task, trial.config, trial.run.facts()).with_points(points)
    return Result.read(result.model_dump() | marks, trial.run.path)


def _plan(
    task: Task, learner: str, given: Mapping[str, Any], seeds: list[int], folder: Path, allow_code: bool
) -> list[Trial]:
    overrides = _overrides(task, learner, given, _results_in(folder))
    return plan_trials(task_config(task), overrides, {}, seeds, folder / task.name, allow_code)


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
    game_knowledge: bool = False,
) -> Report:
    """Train a learner on the suite's tasks with several seeds. The same call again does only what is missing.

    Args:
        out: The folder for the runs and their results. Several learners may share it.
        learner: A built-in learner's name, your own class, or its name as `module:Class`. A built-in learner repeats
            the reference of its name, with that encoding and network. The default is `move-ppo`.
        set: Settings of the learner, its `encoding`, `self_play` or `evaluation.times`. The rest belong to the task.
        name: The label of the results. The default is the learner's name.
        task: One task or several. A game's name stands for all its tasks. The default is the whole suite.
        seeds: How many seeds, from 0 upwards, or a list of them.
        workers: How many runs train at once. The default is as many as the cores and the memory allow.
        ray: Run on Ray instead: `"local"`, or the address of a cluster.
        allow_code: Let the settings name code to import.
        game_knowledge: Declare that the learner has features, rewards or teachers that were made for the game.

    Returns:
        A report with the number of `trials`, how many of them this call `ran`, and the rows `overall` and `results`,
        which are as in `suite.report` but without the references.

    Raises:
        ValueError: A setting belongs to the task, or `name` has results from other settings or other source code.
        TrainingFailed: Some runs failed. The others are kept.
    """
    if ray is None:
        require("train", "training")
    tasks = find_tasks(task)
    given = with_flags(set, learner=learner)
    chosen = {key: value for key, value in given.items() if normalised(key) == "learner"}
    learner_name = resolve(task_config(tasks[0]), chosen).learner
    label = read_name(learner_name if name is None else name)
    folder = RunFolder(folder_of(out, label))
    declared = flag(game_knowledge, "game_knowledge")

    with each_note_once():
        trials_of = {
            one.name: _plan(one, learner_name, given, read_seeds(seeds), folder.path, allow_code) for one in tasks
        }
    trials = [trial for some in trials_of.values() for trial in some]
    count = worker_count(workers, ray, trials)
    results: list[Result] = []

    def keep_result(trial: Trial) -> None:
        its_task = all_tasks()[trial.run.path.parent.name]
        was_declared = any(result.game_knowledge for result in _of_the_game(earlier, its_task))
        result = _result_of(trial, its_task, label, declared or was_declared)
        write_results(trial.run.path / RESULT_FILE, [result])
        results.append(result)

    with folder.locked(), each_note_once():
        earlier = _results_in(folder.path)
        for one in tasks:
            _check_same_method(label, one, trials_of[one.name], earlier)
        ran, failures = run_missing(folder.path, trials, count, ray, keep_result)
    raise_failures(failures)

    (entrant,) = entrants(results)
    for words in doubts(entrant):
        note(words)
    report = Report(suite_version=SUITE_VERSION, out=str(out), trials=len(trials), ran=ran)
    report["overall"] = [overall_row(entrant, [one.name for one in tasks])]
    report["results"] = task_rows([entrant])
    return displayed(report, suite_run_parts)
