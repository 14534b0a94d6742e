"""A report's pictures: each task's regret curves, and each learner's interquartile mean."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dungeon_envs._api import Array

from .._common.figures import MARKERS
from .._contracts.tasks import Task
from .._training.config.tasks import STEPS, all_tasks
from .._training.run_folder.curves import Curve, mean_and_range
from .results import Result
from .summary import Entrant, title_of
from .tables import BEST_KNOWN, GAME_KNOWLEDGE, task_title

_ACROSS = 3
_LINEAR_BELOW, _HIGHEST = 0.01, 3.0  # the axis is logarithmic above the first, and has room for 0 and less


def _style(number: int, entrants: Sequence[Entrant]) -> dict[str, Any]:
    """A reference keeps its colour, however many others are beside it."""
    place = sorted(range(len(entrants)), key=lambda other: not entrants[other].is_reference).index(number)
    width = 1.2 if entrants[number].is_reference else 2.4
    return {"color": f"C{place}", "marker": MARKERS[place % len(MARKERS)], "markersize": 3.5, "linewidth": width}


def _curve(task: Task, runs: Sequence[Result]) -> Curve:
    def steps_and_regrets(run: Result) -> tuple[Array, Array]:
        latest = dict(run.counted())
        return np.array(list(latest), float), np.array([task.regret(score) for score in latest.values()])

    return mean_and_range([steps_and_regrets(run) for run in runs])


def _draw_task(axes: Any, task: Task, entrants: Sequence[Entrant]) -> None:
    lowest = 0.0
    for number, entrant in enumerate(entrants):
        if task.name in entrant.runs:
            curve, style = _curve(task, entrant.runs[task.name]), _style(number, entrants)
            axes.plot(curve.x, curve.mean, **style, markevery=max(len(curve.x) // 8, 1))
            axes.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.2, linewidth=0)
            lowest = min(lowest, curve.low.min())
    axes.axhline(1, color="0.3", linestyle=":", linewidth=1)
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set_yticks([0, 0.01, 0.03, 0.1, 0.3, 1], ["0", "0.01", "0.03", "0.1", "0.3", "1"])
    axes.set_xticks([0, 5e5, 1e6], ["0", "0.5M", "1M"])
    axes.set(xlim=(0, 1.02 * STEPS), ylim=(1.2 * lowest, _HIGHEST))
    axes.set_title(task_title(task.name), loc="left", fontsize="medium")
    axes.grid(alpha=0.25)


def draw_curves(entrants: Sequence[Entrant]) -> Figure:
    tasks = all_tasks().values()
    down = math.ceil(len(tasks) / _ACROSS)
    figure = Figure((11, 2.4 * down + 1), layout="constrained")
    for axes, task in zip(figure.subplots(down, _ACROSS).flat, tasks, strict=False):
        _draw_task(axes, task, entrants)
    lines = [Line2D([], [], **_style(number, entrants)) for number in range(len(entrants))]
    titles = [textwrap.fill(entrant.title(), 26) for entrant in entrants]
    figure.legend(lines, titles, loc="outside upper center", ncols=min(len(lines), 5) or 1, frameon=False)
    figure.supylabel("regret: 1 is random play, and 0 the reference", fontsize="medium")
    bands = "Bands go from the lowest seed to the highest."
    figure.supxlabel(f"steps\n{bands}   {BEST_KNOWN}   {GAME_KNOWLEDGE}", fontsize="small")
    return figure


def draw_overall(entrants: Sequence[Entrant], rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure = Figure((8, 1.4 + 0.4 * min(len(rows), 100)), layout="constrained")
    axes = figure.subplots()
    for number, row in enumerate(rows):
        if row["iqm"] is None:
            axes.annotate(
                f"missing {len(row['missing'])} tasks", (0, number), (6, 0), textcoords="offset points", va="center"
            )
            continue
        axes.barh(number, row["iqm"], 0.6, color=_style(number, entrants)["color"], alpha=0.6)
        axes.plot(row["interval"], [number] * 2, "|-", color="black")
        words, end = f"{row['iqm']:z.3f}" + " (one seed)" * (row["seeds"] == 1), row["interval"][1] or row["iqm"]
        axes.annotate(words, (end, number), (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rows)), [textwrap.fill(title_of(row), 40) for row in rows])
    axes.set(
        xlabel="interquartile mean of the regret *, with its 95% interval", ylim=(len(rows) - 0.5, -0.5), xmargin=0.3
    )
    axes.grid(alpha=0.25, axis="x")
    figure.supxlabel(f"* on some tasks, against the best known result   {GAME_KNOWLEDGE}", fontsize="small")
    return figure
