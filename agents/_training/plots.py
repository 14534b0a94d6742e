"""Learning curves and the other charts, drawn with no display."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from dungeon_envs._api import Metric, PathLike, user_path, write_to

from .._evaluation.metrics import WIN_RATE, metric_named, number_words, settings_words
from .._evaluation.reports import write_even_if_open
from .runs import RunFolder

_MARKERS = "os^Dv<>ph"
_LINES = {"random": ":", "heuristic": "--"}
_FORMATS = ("png", "svg", "pdf")


def save_figure(figure: Figure, path: PathLike, even_if_open: bool = False) -> Path:
    target, data = user_path(path), io.BytesIO()
    if (kind := target.suffix[1:].lower()) not in _FORMATS:
        raise ValueError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    for text in figure.findobj(lambda artist: hasattr(artist, "set_parse_math")):
        text.set_parse_math(False)  # type: ignore[attr-defined]  # a name such as $a_b$ is no formula
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(data, format=kind, dpi=120)
    if even_if_open:
        write_even_if_open(target, data.getvalue())
        return target
    return write_to(path, data.getvalue())


def _draw(axes: Any, curves: Sequence[list[dict[str, float]]], metric: Metric) -> list[Any]:
    lines = []
    for number, rows in enumerate(curves):
        steps, means, lows, highs = ([row[key] for row in rows] for key in ("steps", "mean", "low", "high"))
        lines += axes.plot(steps, means, marker=_MARKERS[number % len(_MARKERS)], markersize=3.5)
        axes.fill_between(steps, lows, highs, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    axes.set(xlabel="steps", ylabel=metric.unit if metric.sign > 0 else f"{metric.unit} (fewer is better)")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    return lines


def _panel(whole: Any, close: Any, runs: Sequence[RunFolder], names: Sequence[str]) -> None:
    """The whole curve beside its end, where the differences that matter are too small to see otherwise."""
    facts, config = runs[0].facts(), runs[0].config()
    if "metric" not in facts or not isinstance(facts.get("baselines"), dict):
        raise ValueError(f"{runs[0].path}: has no evaluation to plot yet")
    metric, baselines = metric_named(facts["metric"]), facts["baselines"]
    curves = [run.metrics() for run in runs]
    handles, labels = _draw(whole, curves, metric), list(names)
    _draw(close, curves, metric)
    later = np.array([[row["low"], row["high"]] for rows in curves for row in rows[len(rows) // 5 :]])
    shown = [*later[np.isfinite(later)], *([baselines["best possible"]] if "best possible" in baselines else [])]
    for name, value in baselines.items():
        for axes in (close, whole):
            line = axes.axhline(value, color="0.3", linestyle=_LINES.get(name, "-"), linewidth=1)
        handles.append(line)
        labels.append(f"{name}: {number_words(metric, value)}")
    if shown:
        margin = max((max(shown) - min(shown)) / 5, 1e-3)
        close.set_ylim(min(shown) - margin, max(shown) + margin)
    if metric.sign < 0 and "random" in baselines and whole.get_ylim()[1] > 3 * baselines["random"]:
        whole.set_ylim(0, 1.5 * baselines["random"])
    against = f" against {config.evaluation.opponent_label()}" if metric == WIN_RATE else ", alone"
    how = {True: ", exact", False: ", sampled", None: ""}[facts.get("exact")]
    whole.set_title(f"{config.game}{against}{how}", loc="left")
    close.set_title("close up", loc="left")
    close.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)


def draw_curves(runs: Sequence[RunFolder], path: PathLike, even_if_open: bool = False) -> Path:
    """Runs share a row of the picture if they were measured in the same way."""
    names = [run.path.resolve().name for run in runs]
    names = [str(run.path) if names.count(name) > 1 else name for run, name in zip(runs, names, strict=True)]
    groups: dict[str, list[int]] = {}
    for number, run in enumerate(runs):
        config = run.config()
        groups.setdefault(
            str((config.game, config.rules, config.evaluation.opponent_label(), run.facts().get("exact"))), []
        ).append(number)
    figure = Figure((11, 3.8 * len(groups)), layout="constrained")
    for row, members in zip(figure.subplots(len(groups), 2, squeeze=False), groups.values(), strict=True):
        _panel(row[0], row[1], [runs[n] for n in members], [names[n] for n in members])
    return save_figure(figure, path, even_if_open)


def draw_sweep(rows: Sequence[dict[str, Any]], path: PathLike) -> Path:
    """Each setting's mean and interval, over its seeds' results."""
    figure = Figure((8, 1.4 + 0.45 * min(len(rows), 100)), layout="constrained")
    axes = figure.subplots()
    for number, row in enumerate(rows):
        if row["mean"] is not None:
            axes.plot(row["results"], [number] * row["seeds"], "|", color="0.4", markersize=12)
            axes.plot(row["interval"], [number] * 2, row["mean"], number, "o", color="C0")
    axes.set_yticks(range(len(rows)), [settings_words(row["settings"]) for row in rows])
    units = " or ".join(dict.fromkeys(metric_named(row["metric"]).unit for row in rows if row["metric"]))
    axes.set(xlabel=f"{units}: each seed, their mean, and its 95% interval", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(alpha=0.25, axis="x")
    return save_figure(figure, path, even_if_open=True)


def plot(runs: PathLike | Sequence[PathLike], out: PathLike = "curves.png") -> Path:
    """Draw the learning curves of some run folders, with their baselines, into one picture."""
    paths = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    if not paths:
        raise ValueError("name at least one run folder")
    return draw_curves([RunFolder.existing(path) for path in paths], out)
