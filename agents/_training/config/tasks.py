"""The suite's tasks as configs, and the settings that the built-in learners were tuned to on them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import Metric, Rules, find_game, plain, read_toml

from ..._contracts.registry import GAMES, support_for
from ..._contracts.tasks import SELF_PLAY, Task
from ..._evaluation.metrics import EXPLOITABILITY, metric_of
from .overrides import setting_name
from .settings import Config

STEPS = 2**20
MOST_CALLS, MOST_CALLS_A_DECISION = 2**27, 256  # of the simulator: in training, and as a mean while it is scored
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
    """Which figure of an evaluation is the score."""
    return EXPLOITABILITY.name if task.against == SELF_PLAY else "mean"


def score_metric(task: Task) -> Metric:
    return EXPLOITABILITY if task.against == SELF_PLAY else metric_of(find_game(task.game), training_rules(task))


def task_config(task: Task) -> dict[str, Any]:
    """It leaves out the suite's own deals, so that tuning never sees them."""
    evaluation = {"times": _POINTS, "episodes": EPISODES, "held_out": test_rules(task) != training_rules(task)}
    config: dict[str, Any] = {"game": task.game, "rules": task.rules, "steps": STEPS, "stay_within_steps": True}
    if against := opponent(task):
        config |= {"opponents": [against], "self_play": _SELF_PLAY if task.against == SELF_PLAY else {}}
        return config | {"evaluation": evaluation | {"against": against, "exact": True}}
    return config | {"evaluation": evaluation}


def is_scored_as(task: Task, config: Config) -> bool:
    """Whether a config's overrides have left the task's score its meaning."""
    if task.against and (config.evaluation.against.name, config.evaluation.exact) != (opponent(task), True):
        return False
    return config.game == task.game and config.evaluation_rules() == test_rules(task)


def tuned_lines(task: Task, learner: str, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The lines that fit `given`, the closest first. Each has what `given` leaves alone, under full names."""

    def in_full(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {setting_name(key, task.game, learner): value for key, value in settings.items()}

    chosen = in_full(given)
    lines = {plain(name): line for name, line in read_toml(_TUNED).get(task.game, {}).get(learner, {}).items()}
    names = [plain(str(name)) for name in (chosen.get("hyperparameters.policy"), chosen.get("encoding"), "usual")]
    return [
        {name: value for name, value in in_full(line).items() if plain(name) not in map(plain, chosen)}
        for line in [lines[name] for name in names if name in lines] or [{}]
    ]
