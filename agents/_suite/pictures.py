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
from .tables import aggregate_name, any_best_known, legend, task_title

_ACROSS = 3
_LINEAR_BELOW, _HIGHEST = 0.01, 3.0  # the axis is logarithmic above the first, and has room for 0 and less
_HEURISTIC: dict[str, Any] = {"color": "0.3", "linestyle": "--", "linewidth": 1}

Style = dict[str, Any]


def styles_of(entrants: Sequence[Entrant], references: Sequence[Entrant]) -> list[Style]:
    """A reference keeps its colour, whichever others are beside it."""
    everyone = [(one.name, one.is_reference) for one in (*references, *entrants)]
    order, styles = list(dict.fromkeys(everyone)), []
    for entrant in entrants:
        place, width = order.index((entrant.name, entrant.is_reference)), 1.2 if entrant.is_reference else 2.4
        # C7 is a grey like the lines of the scripted players.
        colour = "black" if place == len(references) else f"C{place}"
        styles.append({"color": colour, "marker": MARKERS[place % len(MARKERS)], "markersize": 3.5, "linewidth": width})
    return styles


def _curve(task: Task, runs: Sequence[Result]) -> Curve:
    def steps_and_regrets(run: Result) -> tuple[Array, Array]:
        latest = {point.steps: point.score for point in run.counted()}
        return np.array(list(latest), float), np.array([task.regret(score) for score in latest.values()])

    return mean_and_range([steps_and_regrets(run) for run in runs])


def _draw_task(axes: Any, task: Task, entrants: Sequence[Entrant], styles: Sequence[Style]) -> None:
    lowest = 0.0
    for entrant, style in zip(entrants, styles, strict=True):
        if task.name in entrant.runs:
            curve = _curve(task, entrant.runs[task.name])
            axes.plot(curve.x, curve.mean, **style, markevery=max(len(curve.x) // 8, 1))
            axes.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.2, linewidth=0)
            lowest = min(lowest, curve.low.min())
    axes.axhline(1, color="0.3", linestyle=":", linewidth=1)
    axes.axhline(task.regret(task.heuristic), **_HEURISTIC)
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set_yticks([0, 0.01, 0.03, 0.1, 0.3, 1], ["0", "0.01", "0.03", "0.1", "0.3", "1"])
    axes.set_xticks([0, 5e5, 1e6], ["0", "0.5M", "1M"])
    axes.set(xlim=(0, 1.02 * STEPS), ylim=(1.2 * lowest, _HIGHEST))
    axes.set_title(task_title(task.name), loc="left", fontsize="medium")
    axes.grid(alpha=0.25)


def draw_curves(entrants: Sequence[Entrant], tasks: Sequence[str], styles: Sequence[Style]) -> Figure:
    across = min(len(tasks), _ACROSS) if len(tasks) != 4 else 2
    down = math.ceil(len(tasks) / across)
    figure = Figure((11, 2.4 * max(down, 1.5) + 1.3), layout="constrained")
    for number, task in enumerate(tasks, 1):
        _draw_task(figure.add_subplot(down, across, number), all_tasks()[task], entrants, styles)
    lines = [Line2D([], [], **style) for style in (*styles, _HEURISTIC)]
    titles = [*(textwrap.fill(title_of(entrant.head()), 30) for entrant in entrants), "heuristic"]
    figure.legend(lines, titles, loc="outside upper center", ncols=min(len(lines), 4), frameon=False)
    figure.supylabel("regret: 1 is random play, and 0 the reference", fontsize="medium")
    notes = ["Bands go from the lowest seed to the highest.", *legend(tasks, [one.head() for one in entrants])]
    figure.supxlabel(f"steps\n{'   '.join(notes)}", fontsize=8)
    return figure


def draw_overall(rows: Sequence[Mapping[str, Any]], tasks: Sequence[str], styles: Sequence[Style]) -> Figure:
    figure = Figure((8, 1.6 + 0.4 * min(len(rows), 100)), layout="constrained")
    axes = figure.subplots()
    for number, row in enumerate(rows):
        if row["iqm"] is None:
            words = f"missing {len(row['missing'])} of {len(tasks)} tasks"
            axes.annotate(words, (0, number), (6, 0), textcoords="offset points", va="center")
            continue
        axes.barh(number, row["iqm"], 0.6, color=styles[number]["color"], alpha=0.6)
        axes.plot(row["interval"], [number] * 2, "|-", color="black")
        words, end = f"{row['iqm']:z.3f}" + " (one seed)" * (row["seeds"] == 1), row["interval"][1] or row["iqm"]
        axes.annotate(words, (end, number), (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rows)), [textwrap.fill(title_of(row), 40) for row in rows])
    label = f"regret: {aggregate_name(tasks)}{' *' * any_best_known(tasks)}, with its 95% interval"
    axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5), xmargin=0.3)
    axes.grid(alpha=0.25, axis="x")
    figure.supxlabel("   ".join(legend(tasks, rows)), fontsize=8)
    return figure
