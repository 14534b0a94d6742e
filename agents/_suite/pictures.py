"""A report's pictures: the regret curves, each entrant's headline, and the performance profile."""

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
from .summary import Entrant, title_of
from .tables import aggregate_name, legend, starred, worst_words

_PANELS_ACROSS = 3
_LINEAR_BELOW = 0.01  # the axis of regret is logarithmic above this, and so has room for 0 and less
_HIGHEST_REGRET = 3.0
_REGRET_TICKS = (0, 0.01, 0.03, 0.1, 0.3, 1)
_REGRET_LABEL = "regret: 1 is random play, and 0 is the best"
_RANDOM: dict[str, Any] = {"color": "0.3", "linestyle": ":", "linewidth": 1}
_HEURISTIC: dict[str, Any] = {"color": "0.3", "linestyle": "--", "linewidth": 1}
_TO_THE_RIGHT: dict[str, Any] = {"xytext": (6, 0), "textcoords": "offset points", "va": "center"}

Style = dict[str, Any]
Row = Mapping[str, Any]


def styles_of(entrants: Sequence[Entrant], references: Sequence[Entrant]) -> list[Style]:
    """Choose each entrant's line. A reference keeps its colour, whichever others are beside it."""
    order = list(dict.fromkeys((one.name, one.is_reference) for one in (*references, *entrants)))
    styles = []
    for entrant in entrants:
        place = order.index((entrant.name, entrant.is_reference))
        style = {
            "color": "black" if place == len(references) else f"C{place}",  # the user's first entrant stands out
            "marker": MARKERS[place % len(MARKERS)],
            "markersize": 3.5,
            "linewidth": 1.2 if entrant.is_reference else 2.4,
        }
        styles.append(style)
    return styles


def _task_curve(entrant: Entrant, task: Task) -> Curve:
    seeds = []
    for run in entrant.runs[task.name]:
        scores = {point.steps: point.score for point in run.counted()}
        regrets = [task.regret(score) for score in scores.values()]
        seeds.append((np.array(list(scores), float), np.array(regrets)))
    return mean_and_range(seeds)


def _set_up_panel(axes: Any, title: str, heuristic: float) -> None:
    """Add the scales and the scripted players' lines to a panel whose curves are drawn."""
    lowest = min(axes.dataLim.ymin, 0)
    axes.axhline(1, **_RANDOM)
    axes.axhline(heuristic, **_HEURISTIC)
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set_yticks(_REGRET_TICKS, map(str, _REGRET_TICKS))
    axes.set_xticks([0, 5e5, 1e6], ["0", "0.5M", "1M"])
    axes.set(xlim=(0, 1.02 * STEPS), ylim=(1.2 * lowest, _HIGHEST_REGRET))
    axes.set_title(title, loc="left", fontsize="medium")
    axes.grid(alpha=0.25)


def _draw_line(axes: Any, steps: Array, regrets: Array, style: Style) -> None:
    axes.plot(steps, regrets, **style, markevery=max(len(steps) // 8, 1))


def _draw_task(axes: Any, task: Task, entrants: Sequence[Entrant], styles: Sequence[Style]) -> None:
    for entrant, style in zip(entrants, styles, strict=True):
        if task.name in entrant.runs:
            curve = _task_curve(entrant, task)
            _draw_line(axes, curve.x, curve.mean, style)
            axes.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.2, linewidth=0)
    _set_up_panel(axes, starred(task.name, [task.name]), task.regret(task.heuristic))


def _draw_headline(figure: Any, names: Sequence[str], entrants: Sequence[Entrant], styles: Sequence[Style]) -> None:
    """Draw the mean over the tasks, and the worst of them at each step."""
    tasks = [all_tasks()[name] for name in names]
    mean_axes, worst_axes = figure.subplots(1, 2)
    for entrant, style in zip(entrants, styles, strict=True):
        if entrant.seeds_on_all(names):
            curves = [_task_curve(entrant, task) for task in tasks]
            over_tasks = mean_and_range([(curve.x, curve.mean) for curve in curves])
            _draw_line(mean_axes, over_tasks.x, over_tasks.mean, style)
            _draw_line(worst_axes, over_tasks.x, over_tasks.high, style)
    heuristic = [task.regret(task.heuristic) for task in tasks]
    _set_up_panel(mean_axes, starred(f"mean over {len(names)} tasks", names), float(np.mean(heuristic)))
    _set_up_panel(worst_axes, starred("worst task", names), max(heuristic))


def draw_curves(entrants: Sequence[Entrant], tasks: Sequence[str], styles: Sequence[Style]) -> Figure:
    across = 2 if len(tasks) == 4 else min(len(tasks), _PANELS_ACROSS)
    down = math.ceil(len(tasks) / across)
    figure = Figure((11, 2.4 * (down + 1) + 1.3), layout="constrained")
    panels: Any = figure
    if len(tasks) > 1:
        grid = figure.add_gridspec(2, height_ratios=(1.2, down))
        panels = figure.add_subfigure(grid[1])
        _draw_headline(figure.add_subfigure(grid[0]), tasks, entrants, styles)
    for number, task in enumerate(tasks, 1):
        _draw_task(panels.add_subplot(down, across, number), all_tasks()[task], entrants, styles)

    lines = [Line2D([], [], **style) for style in (*styles, _HEURISTIC)]
    titles = [textwrap.fill(title_of(entrant.head()), 30) for entrant in entrants]
    figure.legend(lines, [*titles, "heuristic"], loc="outside upper center", ncols=min(len(lines), 3), frameon=False)
    figure.supylabel(_REGRET_LABEL, fontsize="medium")
    notes = ["Bands go from the lowest seed to the highest.", *legend(tasks, [one.head() for one in entrants])]
    figure.supxlabel(f"steps\n{'   '.join(notes)}", fontsize=8)
    return figure


def draw_overall(rows: Sequence[Row], tasks: Sequence[str], styles: Sequence[Style]) -> Figure:
    """Draw a bar for each entrant's mean, and beside it one for its worst task."""
    figure = Figure((11, 1.6 + 0.4 * min(len(rows), 100)), layout="constrained")
    mean_axes, worst_axes = figure.subplots(1, 2, sharey=True)
    for number, (row, style) in enumerate(zip(rows, styles, strict=True)):
        if row["mean"] is None:
            mean_axes.annotate(f"missing {len(row['missing'])} of {len(tasks)} tasks", (0, number), **_TO_THE_RIGHT)
            continue
        mean_axes.barh(number, row["mean"], 0.6, color=style["color"], alpha=0.6)
        if row["seeds"] == 1:
            mean_axes.annotate(f"{row['mean']:z.3f} (one seed)", (row["mean"], number), **_TO_THE_RIGHT)
        else:
            mean_axes.plot(row["interval"], [number, number], "|-", color="black")
            mean_axes.annotate(f"{row['mean']:z.3f}", (row["interval"][1], number), **_TO_THE_RIGHT)
        worst_axes.barh(number, row["worst_regret"], 0.6, color=style["color"], alpha=0.6)
        worst_axes.annotate(worst_words(row), (row["worst_regret"], number), **_TO_THE_RIGHT)

    mean_axes.set_yticks(range(len(rows)), [textwrap.fill(title_of(row), 40) for row in rows])
    mean_label = f"{starred(aggregate_name('mean regret', tasks), tasks)}, with its 95% interval"
    mean_axes.set(xlabel=mean_label, ylim=(len(rows) - 0.5, -0.5), xmargin=0.3)
    worst_axes.set(xlabel="regret on its worst task", xmargin=0.8)
    for axes in (mean_axes, worst_axes):
        axes.grid(alpha=0.25, axis="x")
    figure.supxlabel("   ".join(legend(tasks, rows)), fontsize=8)
    return figure


def performance_profile(entrant: Entrant, tasks: Sequence[str]) -> tuple[Array, Array]:
    """Give the runs' regrets in rising order, and the share of runs at or below each. Every task weighs the same."""
    by_task = [entrant.regrets(task) for task in tasks]
    regrets = np.concatenate(by_task)
    weights = np.concatenate([np.full(len(own), 1 / len(own) / len(tasks)) for own in by_task])
    order = regrets.argsort()
    return regrets[order], weights[order].cumsum()


def draw_profile(
    entrants: Sequence[Entrant], rows: Sequence[Row], tasks: Sequence[str], styles: Sequence[Style]
) -> Figure:
    """Draw each entrant's performance profile. `rows` has their rows of `overall`."""
    figure = Figure((11, 4.5), layout="constrained")
    axes = figure.subplots()
    lowest = 0.0
    titles = []
    for entrant, row, style in zip(entrants, rows, styles, strict=True):
        title = textwrap.fill(title_of(row), 40)
        if row["mean"] is None:
            titles.append(f"{title}\nmissing {len(row['missing'])} of {len(tasks)} tasks")
            continue
        titles.append(f"{title}\nmean {row['mean']:z.3f}, worst {worst_words(row)}")
        regrets, shares = performance_profile(entrant, tasks)
        corners = [regrets[0], *regrets, max(regrets[-1], _HIGHEST_REGRET)]
        axes.step(corners, [0, *shares, 1], where="post", **style, markevery=max(len(regrets) // 8, 1))
        lowest = min(lowest, regrets[0])

    axes.axvline(1, **_RANDOM)
    axes.set_xscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set_xticks(_REGRET_TICKS, map(str, _REGRET_TICKS))
    axes.set(xlim=(1.2 * lowest, _HIGHEST_REGRET), ylim=(0, 1.02))
    axes.set(xlabel=starred(_REGRET_LABEL, tasks), ylabel="share of runs with at most this regret")
    axes.set_title(aggregate_name("performance profile", tasks), loc="left", fontsize="medium")
    axes.grid(alpha=0.25)
    lines = [Line2D([], [], **style) for style in styles]
    figure.legend(lines, titles, loc="outside right upper", frameon=False)
    figure.supxlabel("   ".join(legend(tasks, rows)), fontsize=8)
    return figure
