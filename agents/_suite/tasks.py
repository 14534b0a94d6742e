"""The suite's tasks, and what is the same for all of them."""

from collections.abc import Sequence
from typing import Any

from dungeon_envs._api import Rules, choose, find_game

from .._common.reports import Report
from .._contracts.registry import GAMES, support_for
from .._contracts.tasks import SELF_PLAY, Task
from .._evaluation.metrics import metric_of

SUITE_VERSION = 1
STEPS = 2**20
EPISODES, DEALS = 1000, 20_261_001  # the games behind a sampled score, and their seed
FIRST_OPPONENT = "random"  # in self-play, until there is a copy of the learner to play against


def all_tasks() -> dict[str, Task]:
    return {task.name: task for game in GAMES for task in support_for(find_game(game)).suite_tasks()}


def find_tasks(names: str | Sequence[str] | None) -> list[Task]:
    """A game's name stands for all its tasks, and no name for the whole suite."""
    tasks = all_tasks()
    given = [names] if isinstance(names, str) else names or GAMES
    wanted = {choose(name, [*tasks, *GAMES], "task") for name in given}
    return [task for task in tasks.values() if wanted & {task.name, task.game}]


def training_rules(task: Task) -> Rules:
    rules: Rules = find_game(task.game).read_rules(task.rules)
    return rules


def test_rules(task: Task) -> Rules:
    rules: Rules = support_for(find_game(task.game)).test_rules(training_rules(task))
    return rules


def opponent(task: Task) -> str | None:
    return FIRST_OPPONENT if task.against == SELF_PLAY else task.against


def score_key(task: Task) -> str:
    """Which figure of an evaluation is the score."""
    return "exploitability" if task.against == SELF_PLAY else "mean"


def _described(task: Task) -> dict[str, Any]:
    rules = training_rules(task)
    return {
        "name": task.name,
        "game": task.game,
        "rules": rules.as_dict(),
        "test_rules": test_rules(task).as_dict(),
        "against": task.against,
        "steps": STEPS,
        "probes": task.probes,
        "metric": "exploitability" if task.against == SELF_PLAY else metric_of(find_game(task.game), rules).name,
        "random": task.random,
        "reference": task.reference,
        "exact": task.best_known is None,
        "best_known": task.best_known,
    }


def list_tasks() -> Report:
    """The suite's tasks, each with its rules, its budget of steps, and the two scores that scale its regret."""
    return Report(suite_version=SUITE_VERSION, tasks=[_described(task) for task in all_tasks().values()])
