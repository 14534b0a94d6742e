"""From results to regrets: for each task over its seeds, and for a learner over all tasks."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array

from .._contracts.registry import learner_support
from .._evaluation.intervals import Estimate, interquartile_estimate, mean_estimate
from .._training.config.tasks import all_tasks
from .results import Result

ENOUGH_SEEDS = 5
_LOOKS_LIKE_A_MARK = re.compile(r'\(\s*reference\s*\)|[†‡]|^"', re.IGNORECASE)


class Entrant(NamedTuple):
    """All the results under one name. `runs` has those that count, by task, in the order of their seeds."""

    name: str
    is_reference: bool
    game_knowledge: bool
    uses_simulator: bool
    runs: dict[str, list[Result]]
    uncounted: list[Result]

    def head(self) -> dict[str, Any]:
        marks = {"game_knowledge": self.game_knowledge, "uses_simulator": self.uses_simulator}
        return {"learner": self.name, "is_reference": self.is_reference, **marks}

    def kind(self) -> int:
        """Number its kind of method: model-free is 0, planning 1, and game knowledge 2."""
        return 2 if self.game_knowledge else int(self.uses_simulator)

    def regrets(self, task: str) -> Array:
        regret = all_tasks()[task].regret
        return np.array([regret(result.counted()[-1].score) for result in self.runs[task]])

    def on_task(self, task: str) -> Estimate | None:
        return mean_estimate(self.regrets(task)) if task in self.runs else None

    def seeds_on_all(self, tasks: Sequence[str]) -> int:
        return min(len(self.runs.get(task, ())) for task in tasks)

    def mean(self, tasks: Sequence[str]) -> Estimate | None:
        """Estimate the mean regret over the tasks. An entrant that is missing one has none."""
        return mean_over_tasks([self.regrets(task) for task in tasks]) if self.seeds_on_all(tasks) else None

    def interquartile_mean(self, tasks: Sequence[str]) -> Estimate | None:
        """Estimate it from equally many seeds of each task, so that all weigh the same."""
        seeds = self.seeds_on_all(tasks)
        return interquartile_estimate(np.array([self.regrets(task)[:seeds] for task in tasks])) if seeds else None


def mean_over_tasks(regrets: Sequence[Array]) -> Estimate:
    """Estimate the mean of the tasks' means, from an array of each task's seeds.

    The standard error is the larger of two. One takes the tasks as independent, and the other allows for a seed that is
    lucky on all of them. The degrees of freedom are those of one task, since one task may have nearly all the spread.
    """
    by_task = [mean_estimate(own) for own in regrets]
    seeds = min(map(len, regrets))
    by_seed = np.mean([own[:seeds] for own in regrets], axis=0)
    if_independent = math.hypot(*(estimate.error for estimate in by_task)) / len(by_task)
    error = max(if_independent, mean_estimate(by_seed).error)
    return Estimate(float(np.mean([estimate.value for estimate in by_task])), error, seeds - 1)


def entrants(results: Iterable[Result], are_references: bool = False) -> list[Entrant]:
    by_name: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.seed):
        by_name.setdefault(result.learner, []).append(result)
    found = []
    for name, own in sorted(by_name.items()):
        by_task = {task: [run for run in own if run.task == task and run.counted()] for task in all_tasks()}
        entrant = Entrant(
            name,
            are_references,
            game_knowledge=any(run.game_knowledge for run in own),
            uses_simulator=any(run.uses_simulator for run in own),
            runs={task: runs for task, runs in by_task.items() if runs},
            uncounted=[run for run in own if not run.counted()],
        )
        found.append(entrant)
    return found


def title_of(row: Mapping[str, Any]) -> str:
    """Give an entrant's name with its marks. A name that could be taken for one with a mark is in quotes."""
    title = f'"{row["learner"]}"' if _LOOKS_LIKE_A_MARK.search(row["learner"]) else str(row["learner"])
    if row["is_reference"]:
        title += " (reference)"
    if row["uses_simulator"]:
        title += " ‡"
    if row["game_knowledge"]:
        title += " †"
    return title


def _difference(
    entrant: Entrant, references: Sequence[Entrant], estimate: Callable[[Entrant], Estimate | None]
) -> dict[str, Any]:
    """Compare with the reference of the entrant's kind that has the lowest estimate, unless it is that one."""
    rivals = [(found, one) for one in references if one.kind() == entrant.kind() and (found := estimate(one))]
    lowest, best = min(rivals, key=lambda pair: pair[0].value, default=(None, None))
    own = None if best is entrant else estimate(entrant)
    difference = own.minus(lowest) if own and lowest else None
    return {
        "best_reference": best.name if best else None,
        "difference": difference.value if difference else None,
        "difference_interval": difference.interval() if difference else [None, None],
    }


def _encoding(result: Result) -> str | None:
    if learner_support(str(result.settings.get("learner"))).has_own_features:
        return "own features"
    return str(result.settings["encoding"]) if "encoding" in result.settings else None


def _mean_if_known(costs: Sequence[Any]) -> float | None:
    return None if None in costs else float(np.mean(costs))


def _task_row(entrant: Entrant, task: str, references: Sequence[Entrant]) -> dict[str, Any]:
    runs = entrant.runs[task]
    regret = mean_estimate(entrant.regrets(task))
    lasts = [result.counted()[-1] for result in runs]
    return {
        **entrant.head(),
        "task": task,
        "seeds": len(runs),
        "regret": regret.value,
        "interval": regret.interval(),
        "score": float(np.mean([last.score for last in lasts])),
        "exact": all_tasks()[task].best_known is None,
        "encoding": ", ".join(dict.fromkeys(filter(None, map(_encoding, runs)))) or None,
        "seed_list": [result.seed for result in runs],
        "regrets": entrant.regrets(task).tolist(),
        "simulator_calls": _mean_if_known([last.calls for last in lasts]),
        "seconds": _mean_if_known([last.seconds for last in lasts]),
        **_difference(entrant, references, lambda one: one.on_task(task)),
    }


def task_rows(some: Iterable[Entrant], references: Sequence[Entrant] = ()) -> list[dict[str, Any]]:
    return [_task_row(entrant, task, references) for entrant in some for task in entrant.runs]


def overall_row(entrant: Entrant, tasks: Sequence[str], references: Sequence[Entrant] = ()) -> dict[str, Any]:
    mean = entrant.mean(tasks)
    iqm = entrant.interquartile_mean(tasks)
    worst = max(tasks, key=lambda task: entrant.regrets(task).mean()) if mean else None
    return {
        **entrant.head(),
        "seeds": entrant.seeds_on_all(tasks),
        "mean": mean.value if mean else None,
        "interval": mean.interval() if mean else [None, None],
        "worst_task": worst,
        "worst_regret": float(entrant.regrets(worst).mean()) if worst else None,
        "iqm": iqm.value if iqm else None,
        "iqm_interval": iqm.interval() if iqm else [None, None],
        "missing": [task for task in tasks if task not in entrant.runs],
        **_difference(entrant, references, lambda one: one.mean(tasks)),
    }
