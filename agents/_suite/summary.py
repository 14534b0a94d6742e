"""From results to regrets: for each task over its seeds, and for a learner over all tasks."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from dungeon_envs._api import Array, shown

from .._evaluation.intervals import mean_interval
from .._training.config.tasks import STEPS, all_tasks
from .results import Result

ENOUGH_SEEDS = 5
_RESAMPLES = 5000


class Entrant(NamedTuple):
    """All the results under one name. `runs` has those that count, by task, in the order of their seeds."""

    name: str
    is_reference: bool
    game_knowledge: bool
    runs: dict[str, list[Result]]
    uncounted: list[Result]

    def title(self) -> str:
        return title_of(_head(self))

    def regrets(self, task: str) -> Array:
        regret = all_tasks()[task].regret
        return np.array([regret(result.counted()[-1][1]) for result in self.runs[task]])


def entrants(results: Iterable[Result], are_references: bool = False) -> list[Entrant]:
    by_name: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.seed):
        by_name.setdefault(result.learner, []).append(result)
    found = []
    for name, own in sorted(by_name.items()):
        runs = {task: [one for one in own if one.task == task and one.counted()] for task in all_tasks()}
        knows, uncounted = any(one.game_knowledge for one in own), [one for one in own if not one.counted()]
        found.append(
            Entrant(name, are_references, knows, {task: ones for task, ones in runs.items() if ones}, uncounted)
        )
    return found


def _head(entrant: Entrant) -> dict[str, Any]:
    return {"learner": entrant.name, "is_reference": entrant.is_reference, "game_knowledge": entrant.game_knowledge}


def title_of(row: Mapping[str, Any]) -> str:
    return f"{row['learner']}{' (reference)' * row['is_reference']}{' †' * row['game_knowledge']}"


def task_rows(some: Iterable[Entrant]) -> list[dict[str, Any]]:
    rows, tasks = [], all_tasks()
    for entrant in some:
        for task, runs in entrant.runs.items():
            regrets, score = entrant.regrets(task), float(np.mean([one.counted()[-1][1] for one in runs]))
            row = {
                "task": task,
                "seeds": len(runs),
                "regret": float(regrets.mean()),
                "interval": mean_interval(regrets),
            }
            rows.append(_head(entrant) | row | {"score": score, "exact": tasks[task].best_known is None})
    return rows


def _interquartile_mean(*by_task: Array, axis: int = -1) -> Any:
    return stats.trim_mean(np.concatenate(by_task, axis), 0.25, axis)


def overall_row(entrant: Entrant) -> dict[str, Any]:
    """It needs every task, and takes as many seeds of each, so that all weigh the same."""
    missing = [task for task in all_tasks() if task not in entrant.runs]
    row = _head(entrant) | {"seeds": 0, "iqm": None, "interval": [None, None], "missing": missing}
    if missing:
        return row
    seeds = min(map(len, entrant.runs.values()))
    by_task = [entrant.regrets(task)[:seeds] for task in entrant.runs]
    row |= {"seeds": seeds, "iqm": float(_interquartile_mean(*by_task))}
    if seeds > 1:  # SciPy resamples each sample by itself, which makes the tasks the strata
        options = {"n_resamples": _RESAMPLES, "method": "percentile", "random_state": np.random.default_rng(0)}
        row["interval"] = list(map(float, stats.bootstrap(by_task, _interquartile_mean, **options).confidence_interval))
    return row


def flags(entrant: Entrant) -> list[str]:
    """All that a reader of this entrant's figures should know."""
    tasks, counts, found = all_tasks(), {task: len(runs) for task, runs in entrant.runs.items()}, []
    if missing := [task for task in tasks if task not in counts]:
        found.append(f"is missing {', '.join(missing)}, so it has no interquartile mean")
    elif len(set(counts.values())) > 1:
        found.append(f"has more seeds on some tasks, and its interquartile mean takes {min(counts.values())} of each")
    if few := [f"{task} ({count})" for task, count in counts.items() if count < ENOUGH_SEEDS]:
        alike = not missing and len(set(counts.values())) == 1
        where = f"every task ({min(counts.values())})" if alike else ", ".join(few)
        found.append(f"has too few seeds, under {ENOUGH_SEEDS}, on {where}")
    if late := sorted({one.task for one in entrant.uncounted}):
        found.append(f"has runs with no score within the budget, which are left out, on {', '.join(late)}")
    runs = [one for ones in entrant.runs.values() for one in ones]
    if early := sorted({one.task for one in runs if one.counted()[-1][0] < 0.9 * STEPS}):
        found.append(f"has runs whose last score came well before the end of the budget, on {', '.join(early)}")
    firsts = {tasks[one.task].game: one for one in reversed(runs)}
    if mixed := sorted({one.task for one in runs if one.differences(firsts[tasks[one.task].game].settings)}):
        found.append(f"has other settings on {', '.join(mixed)} than on the rest of that game's tasks")
    who = shown(entrant.name) + (" (reference)" if entrant.is_reference else "")
    return [f"{who} {words}." for words in found]
