"""The suite's tasks as configs, and the settings that the built-in learners were tuned to on them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import Metric, Rules, find_game, normalised, read_toml

from ..._contracts.registry import GAMES, support_for
from ..._contracts.tasks import SELF_PLAY, Task
from ..._evaluation.metrics import EXPLOITABILITY, metric_of
from .overrides import setting_name
from .settings import Config

STEPS = 2**20
MOST_CALLS = 2**27  # of the simulator, in training
MOST_CALLS_A_DECISION = 256  # as a mean, while a player is scored
EPISODES = 1000  # the games behind a sampled score
_FIRST_OPPONENT = "random"  # in self-play, until there is a copy of the learner to play against
_POINTS = 8  # of a curve, after the one at the start
_SELF_PLAY = {"share": 1, "pool": 4, "every": 4}
_TUNED = Path(__file__).with_name("tuned.toml")


def all_tasks() -> dict[str, Task]:
    return {task.name: task for game in GAMES for task in support_for(find_game(game)).training.suite_tasks()}


def training_rules(task: Task) -> Rules:
    rules: Rules = find_game(task.game).read_rules(task.rules)
    return rules


def test_rules(task: Task) -> Rules:
    rules: Rules = support_for(find_game(task.game)).training.test_rules(training_rules(task))
    return rules


def opponent(task: Task) -> str | None:
    return _FIRST_OPPONENT if task.against == SELF_PLAY else task.against


def score_key(task: Task) -> str:
    """Name the figure of an evaluation that is the task's score."""
    return EXPLOITABILITY.name if task.against == SELF_PLAY else "mean"


def score_metric(task: Task) -> Metric:
    return EXPLOITABILITY if task.against == SELF_PLAY else metric_of(find_game(task.game), training_rules(task))


def task_config(task: Task) -> dict[str, Any]:
    """Give a task as a config. It leaves out the suite's own deals, so that tuning never sees them."""
    config: dict[str, Any] = {
        "game": task.game,
        "rules": task.rules,
        "steps": STEPS,
        "stay_within_steps": True,
        "evaluation": {
            "times": _POINTS,
            "episodes": EPISODES,
            "held_out": test_rules(task) != training_rules(task),
            "at_calls": MOST_CALLS,
        },
    }
    if against := opponent(task):
        config["opponents"] = [against]
        config["evaluation"] |= {"against": against, "exact": True}
    if task.against == SELF_PLAY:
        config["self_play"] = _SELF_PLAY
    return config


def is_scored_as(task: Task, config: Config) -> bool:
    """Tell whether a config's result means the same as the task's score."""
    if config.game != task.game or config.evaluation_rules() != test_rules(task):
        return False
    if task.against is None:
        return True
    return config.evaluation.against.name == opponent(task) and config.evaluation.exact is True


def _overlap(first: str, second: str) -> bool:
    """Tell whether two full names are of one setting, or of a setting and a part of it."""
    return all(
        normalised(one) == normalised(other) for one, other in zip(first.split("."), second.split("."), strict=False)
    )


def tuned_lines(task: Task, learner: str, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """List the lines of tuned.toml that fit the settings `given`, the closest first.

    Each line has its settings under their full names, and leaves out those that are given.
    """

    def in_full(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {setting_name(key, task.game, learner): value for key, value in settings.items()}

    chosen = in_full(given)
    stored = read_toml(_TUNED).get(task.game, {}).get(learner, {})
    reference = stored.pop("reference", None)
    lines = {normalised(name): in_full(line) for name, line in stored.items()}

    asked_for = [chosen[key] for key in ("hyperparameters.policy", "encoding") if key in chosen]
    names = [normalised(str(name)) for name in (*(asked_for or [reference]), "usual")]
    fitting = [lines[name] for name in names if name in lines]
    if "usual" not in lines:
        fitting.append({})
    return [
        {key: value for key, value in line.items() if not any(_overlap(key, name) for name in chosen)}
        for line in fitting
    ]
