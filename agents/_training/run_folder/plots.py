"""`plot`: learning curves with their baselines."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from dungeon_envs._api import InputError, Metric, PathLike, choose, find_game, flag, user_path

from ..._common.display import PicturePath
from ..._common.figures import MARKERS, save_figure
from ..._common.spelling import as_command, as_option
from ..._contracts.registry import support_for
from ..._evaluation.matches import as_list
from ..._evaluation.metrics import WIN_RATE, metric_named, number_words, rules_words
from .curves import Curve, Series, find_series, folder_names
from .folder import CURVE_FILE, RunFolder

_LINES = {"random": ":", "heuristic": "--"}
_BOUNDS = ("best possible", "ceiling")  # what regret is measured from, in order of preference
_LEAST_REGRET = 1e-7  # a log axis has no place for 0
_SHARE_OF_COSTS_IN_VIEW = 1e-5
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "frameon": False}


def _task(run: RunFolder) -> str:
    """What a run's curve measures. Runs share a row of the picture if this is the same."""
    facts = run.facts()
    config = run.config()
    if "metric" not in facts or not isinstance(facts.get("baselines"), dict):
        raise InputError(f"{run.path}: has no evaluation to plot yet")
    against = f"against {config.evaluation.opponent_label()}" if facts["metric"] == WIN_RATE.name else "alone"
    how = {True: ", exact", False: ", sampled", None: ""}[facts.get("exact")]
    return f"{rules_words(config.game, config.evaluation_rules().as_dict())} {against}{how}"


def _baselines(group: Sequence[Series]) -> dict[str, float]:
    """Where they were sampled, each run has its own, so this is their mean."""
    each = [run.facts()["baselines"] for series in group for run in series.runs]
    names = dict.fromkeys(name for own in each for name in own)
    return {name: float(np.mean([own[name] for own in each if name in own])) for name in names}


def _draw_curves(axes: Any, curves: Sequence[Curve], x: str) -> list[Any]:
    lines = []
    for number, curve in enumerate(curves):
        lines += axes.plot(curve.x, curve.mean, marker=MARKERS[number % len(MARKERS)], markersize=3.5)
        axes.fill_between(curve.x, curve.low, curve.high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    if not any(np.isfinite(curve.mean).any() for curve in curves):
        axes.text(0.5, 0.75, "no point has a finite result", transform=axes.transAxes, ha="center")
        axes.set_xlim(0, max(curve.x.max(initial=1) for curve in curves))
    axes.set_xlabel(x)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    return lines


def _draw_baseline(axes: Any, name: str, value: float) -> Any:
    return axes.axhline(value, color="0.3", linestyle=_LINES.get(name, "-"), linewidth=1)


def _results(row: Any, curves: Sequence[Curve], baselines: dict[str, float], metric: Metric, x: str) -> dict[Any, str]:
    """The whole curve beside its end, where the differences that matter are too small to see otherwise."""
    whole, close = row.subplots(1, 2)
    for axes in (close, whole):
        entries = dict.fromkeys(_draw_curves(axes, curves, x), "")
        for name, value in baselines.items():
            entries[_draw_baseline(axes, name, value)] = f"{name}: {number_words(metric, value)}"
    whole.set_ylabel(metric.unit if metric.sign > 0 else f"{metric.unit} (fewer is better)")
    close.set_title("close up", loc="left", fontsize="medium")

    later = np.concatenate([edge[len(edge) // 5 :] for curve in curves for edge in (curve.low, curve.high)])
    in_view = list(later[np.isfinite(later)])
    if "best possible" in baselines:
        in_view.append(baselines["best possible"])
    if in_view:
        margin = max((max(in_view) - min(in_view)) / 5, 1e-3)
        bottom, top = whole.get_ylim()
        close.set_ylim(max(min(in_view) - margin, bottom), min(max(in_view) + margin, top))
    if metric.sign < 0 and "random" in baselines and whole.get_ylim()[1] > 3 * baselines["random"]:
        whole.set_ylim(0, 1.5 * baselines["random"])
    return entries


def _regrets(row: Any, curves: Sequence[Curve], baselines: dict[str, float], metric: Metric, x: str) -> dict[Any, str]:
    bound = next((name for name in _BOUNDS if name in baselines), None)
    if bound is None:
        raise InputError(
            "regret needs the best possible result, which is known only for an exact curve that max_turns does not "
            f"change, or a ceiling. Leave out {as_option('regret')}."
        )

    def gap(results: Any) -> Any:
        return np.maximum(metric.sign * (baselines[bound] - results), _LEAST_REGRET)

    axes = row.subplots()
    entries = dict.fromkeys(_draw_curves(axes, [Curve(curve.x, *map(gap, curve[1:])) for curve in curves], x), "")
    for name in _LINES:
        if name in baselines and gap(baselines[name]) > _LEAST_REGRET:
            entries[_draw_baseline(axes, name, gap(baselines[name]))] = f"{name}: {gap(baselines[name]):.3g}"
    _log_axis(axes, f"{metric.unit}: gap to the {bound}, {number_words(metric, baselines[bound])}")
    return entries


def _log_axis(axes: Any, label: str) -> None:
    axes.set(yscale="log", ylabel=label)
    bottom, top = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if top < 1000 * bottom else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")  # the usual labels are formulas, and no text of ours is read as one
    axes.yaxis.set_minor_formatter(NullFormatter())


def _seeds_words(series: Series) -> str:
    return f" ({len(series.runs)} seeds)" if len(series.runs) > 1 else ""


def _draw_kinds(all_series: Sequence[Series], x: str) -> Figure:
    """A panel for each series. A kind keeps its colour and its marker in all of them."""
    figure = Figure((11, 4 * len(all_series)), layout="constrained")
    for axes, series in zip(figure.subplots(len(all_series), squeeze=False)[:, 0], all_series, strict=True):
        run = series.runs[0]
        task = _task(series.runs[0])
        costs = series.costs(x, support_for(find_game(run.config().game)).solving.mistake_kinds)
        if not any(np.isfinite(curve.mean).any() for curve in costs.values()):
            raise InputError(
                f"{run.path}: has no kinds of mistake to draw. A run logs them only where its curve is exact. "
                f"For its last policy, use {as_command('analyse')}."
            )
        least = max(max(np.nanmax(curve.high) for curve in costs.values()) * _SHARE_OF_COSTS_IN_VIEW, _LEAST_REGRET)
        curves = [Curve(curve.x, *(np.maximum(part, least) for part in curve[1:])) for curve in costs.values()]
        axes.set_prop_cycle(color=[*TABLEAU_COLORS, "black", "navy"])
        lines = dict(zip(costs, _draw_curves(axes, curves, x), strict=True))
        _log_axis(axes, f"cost in {metric_named(run.facts()['metric']).unit} (at least {least:.1g} is drawn)")
        ranked = sorted(costs, key=lambda kind: -costs[kind].mean[-1])
        labels = [f"{kind}: {costs[kind].mean[-1]:.2g}" for kind in ranked]
        axes.legend(map(lines.get, ranked), labels, title="kind of mistake: its last cost", **_BESIDE)
        axes.set_title(textwrap.fill(f"{series.name}{_seeds_words(series)}: {task}", 90), loc="left")
    return figure


def _draw(all_series: Sequence[Series], x: str = "steps", regret: bool = False) -> Figure:
    groups: dict[tuple[str, str], list[Series]] = {}
    for series in all_series:
        groups.setdefault((_task(series.runs[0]), str(series.runs[0].config().rules)), []).append(series)
    figure = Figure((11, 4 * len(groups)), layout="constrained")
    rows = figure.subfigures(len(groups), 1, squeeze=False)[:, 0]
    for row, ((task, _), group) in zip(rows, groups.items(), strict=True):
        metric = metric_named(group[0].runs[0].facts()["metric"])
        curves = [series.curve(x) for series in group]
        draw_row = _regrets if regret else _results
        entries = draw_row(row, curves, _baselines(group), metric, x)
        for line, series in zip(entries, group, strict=False):
            entries[line] = textwrap.fill(series.name + _seeds_words(series), 44)
        bands = "mean, and lowest to highest seed" if any(len(series.runs) > 1 for series in group) else None
        row.axes[-1].legend(entries, entries.values(), title=bands, **_BESIDE)
        row.suptitle(textwrap.fill(task, 110), x=0.01, ha="left")
    return figure


def draw_run(run: RunFolder) -> None:
    save_figure(_draw([Series(run.path.resolve().name, [run])]), run.path / CURVE_FILE, even_if_open=True)


def plot(
    runs: PathLike | Sequence[PathLike],
    out: PathLike = "curves.png",
    *,
    x: str = "steps",
    regret: bool = False,
    kinds: bool = False,
) -> Path:
    """Draw learning curves into one picture.

    Args:
        runs: A run folder or a sweep folder, or a list of them. A sweep gets a curve for each of its settings, with a
            band from its lowest seed to its highest.
        out: The picture to write: a .png, .svg or .pdf file.
        x: The horizontal axis, "steps" or "seconds".
        regret: Whether to draw the gap to the best possible result, on a log axis. Where that is unknown, the gap is
            to the tile set's ceiling.
        kinds: Whether to draw that gap for each kind of mistake. This needs an exact curve.

    Returns:
        The picture's path, which a notebook shows as the picture.

    Raises:
        ValueError: A folder holds no run, or its curve lacks what `regret` or `kinds` needs.
    """
    paths = as_list(runs)
    if not paths:
        raise InputError("name at least one run folder")
    names = folder_names([user_path(path) for path in paths])
    all_series = [series for path, name in zip(paths, names, strict=True) for series in find_series(path, name)]
    x = choose(x, ("steps", "seconds"), "axis")
    regret = flag(regret, "regret")
    figure = _draw_kinds(all_series, x) if flag(kinds, "kinds") else _draw(all_series, x, regret)
    return PicturePath(save_figure(figure, out))
