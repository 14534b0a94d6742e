"""The regret of a sweep's results, under any rules for which the best result is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._contracts.tasks import SELF_PLAY, Task
from ..._evaluation.evaluating import evaluate
from ..._evaluation.metrics import EXPLOITABILITY
from ..config.settings import Config
from ..config.tasks import all_tasks, is_scored_as
from ..run_folder.folder import RunFolder

_LEAST_RANGE = 1e-6  # between random play and the best. With less, no choice matters, and there is no scale.


class Scale(NamedTuple):
    """The two scores that have a regret of 1 and of 0."""

    random: float
    best: float

    def regret(self, score: float) -> float:
        return (score - self.best) / (self.random - self.best)


def is_self_play(task: Task | None, config: Config) -> bool:
    """Tell whether the score is exploitability. It stays so under other rules, while the evaluation is exact."""
    return task is not None and task.against == SELF_PLAY and config.evaluation.exact is True


def _measured_scale(runs: Sequence[RunFolder]) -> Scale | None:
    """Take it from the lines of the runs' exact curves. Where `random` was sampled, each run has a line of its own."""
    baselines = [run.facts().get("baselines", {}) for run in runs]
    if not all({"random", "best possible"} <= lines.keys() for lines in baselines):
        return None
    return Scale(float(np.mean([lines["random"] for lines in baselines])), baselines[0]["best possible"])


def regret_scale(task: Task | None, config: Config, runs: Sequence[RunFolder]) -> Scale | None:
    """Find the scale for some finished runs of one config, or None if their best result is unknown."""
    in_self_play = is_self_play(task, config)
    for known in all_tasks().values():
        if (known.against == SELF_PLAY) == in_self_play and is_scored_as(known, config):
            return Scale(known.random, known.reference)
    if in_self_play:
        of_random = evaluate(config.game, "random", "random", exact=True, **config.evaluation_rules().as_dict())
        scale: Scale | None = Scale(of_random[EXPLOITABILITY.name], best=0.0)
    else:
        scale = _measured_scale(runs)
    return scale if scale and abs(scale.random - scale.best) > _LEAST_RANGE else None
