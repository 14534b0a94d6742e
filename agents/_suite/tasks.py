"""Choosing and listing the suite's tasks."""

from collections.abc import Sequence
from typing import Any

from dungeon_envs._api import choose

from .._common.display import Parts, Table, displayed
from .._common.reports import Report
from .._contracts.registry import GAMES
from .._contracts.tasks import Task
from .._training.config.tasks import STEPS, all_tasks, score_metric, test_rules, training_rules

SUITE_VERSION = 1
DEALS = 20_261_001  # the seed of the games behind a sampled score


def find_tasks(names: str | Sequence[str] | None) -> list[Task]:
    """Find tasks by name. A game's name stands for all its tasks, and no name for the whole suite."""
    tasks = all_tasks()
    given = [names] if isinstance(names, str) else names or GAMES
    wanted = {choose(name, [*tasks, *GAMES], "task") for name in given}
    return [task for task in tasks.values() if wanted & {task.name, task.game}]


def _described(task: Task) -> dict[str, Any]:
    return {
        "name": task.name,
        "game": task.game,
        "rules": training_rules(task).as_dict(),
        "test_rules": test_rules(task).as_dict(),
        "against": task.against,
        "steps": STEPS,
        "probes": task.probes,
        "metric": score_metric(task).name,
        "random": task.random,
        "reference": task.reference,
        "exact": task.best_known is None,
        "best_known": task.best_known,
    }


def _parts(report: Report) -> Parts:
    rows = [
        (
            task["name"],
            task["metric"].replace("_", " "),
            f"{task['random']:.4g}",
            f"{task['reference']:.4g} ({'exact' if task['exact'] else 'best known'})",
            task["probes"],
        )
        for task in report["tasks"]
    ]
    title = f"Version {report['suite_version']} of the suite. Each task allows {report['tasks'][0]['steps']:,} steps."
    yield Table(title, ["task", "measure", "random", "best", "what it probes"], rows)


def list_tasks() -> Report:
    """List the suite's tasks.

    Returns:
        A report with the `suite_version` and the `tasks`. Each task has its `name`, its `game`, the `rules` of training
        and the `test_rules` of scoring, whom it is played `against`, its budget of `steps`, what it `probes`, and
        the `metric` of its score. Regret is 1 at the score `random` and 0 at the score `reference`. That is `exact`
        for perfect play, and otherwise comes from the player `best_known`.
    """
    tasks = [_described(task) for task in all_tasks().values()]
    return displayed(Report(suite_version=SUITE_VERSION, tasks=tasks), _parts)
