"""A sweep's results over its seeds, as rows and as files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dungeon_envs._api import PathLike

from ..._common.display import escape_controls
from ..._common.figures import save_figure
from ..._common.reports import Report, write_csv, write_json
from ..._contracts.tasks import Task
from ..._evaluation.intervals import mean_interval
from ..._evaluation.metrics import EXPLOITABILITY, WIN_RATE, metric_named, settings_words
from .plan import by_setting
from .regret import is_self_play, regret_scale
from .trials import Trial
from .versions import note_changed_code, require_one_version

FORMAT_VERSION = 1


def _row(trials: list[Trial], task: Task | None) -> dict[str, Any]:
    """Sum up some trials that differ only in their seeds. `task` is the one that the sweep's config names, if any."""
    config = trials[0].config
    runs = [trial.run for trial in trials if trial.run.result()]
    results = [run.result() or {} for run in runs]
    if is_self_play(task, config):
        metric: str | None = EXPLOITABILITY.name
        scores = [result[EXPLOITABILITY.name] for result in results]
    else:
        metric = results[0]["metric"] if results else None
        scores = [result["mean"] for result in results]

    row: dict[str, Any] = {"settings": trials[0].settings, "metric": metric, "mean": None, "interval": [None, None]}
    row |= {"seeds": len(scores), "results": scores}
    if not scores or None in scores:
        return row
    row["mean"] = float(np.mean(scores))
    row["interval"] = mean_interval(np.array(scores))
    if metric == WIN_RATE.name and None not in row["interval"]:
        row["interval"] = np.clip(row["interval"], 0, 1).tolist()
    if scale := regret_scale(task, config, runs):
        row["regret"] = scale.regret(row["mean"])
        row["regret_interval"] = [None, None] if None in row["interval"] else sorted(map(scale.regret, row["interval"]))
    return row


def draw_sweep(rows: Sequence[dict[str, Any]], path: PathLike) -> Path:
    """Draw each setting's seeds, with their mean and its interval."""
    figure = Figure((8, 1.4 + 0.45 * min(len(rows), 100)), layout="constrained")
    axes = figure.subplots()
    for number, row in enumerate(rows):
        if row["mean"] is not None:
            axes.plot(row["results"], [number] * row["seeds"], "|", color="0.4", markersize=12)
            axes.plot(row["interval"], [number] * 2, row["mean"], number, "o", color="C0")
    axes.set_yticks(range(len(rows)), [escape_controls(settings_words(row["settings"])) for row in rows])
    units = " or ".join(dict.fromkeys(metric_named(row["metric"]).unit for row in rows if row["metric"]))
    axes.set(xlabel=f"{units}: each seed, their mean, and its 95% interval", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(alpha=0.25, axis="x")
    return save_figure(figure, path, even_if_open=True)


def _csv_row(row: dict[str, Any], with_regret: bool) -> dict[str, Any]:
    cells: dict[str, Any] = {key: str(value) for key, value in row["settings"].items()}
    cells |= {"metric": row["metric"], "mean": row["mean"]}
    cells["low"], cells["high"] = row["interval"]
    if with_regret:
        cells["regret"] = row.get("regret")
        cells["regret_low"], cells["regret_high"] = row.get("regret_interval", (None, None))
    return cells | {"seeds": row["seeds"], "format_version": FORMAT_VERSION}


def write_summary(folder: Path, trials: list[Trial], ran: int, task: Task | None) -> Report:
    rows = []
    for seeds in by_setting(trials):
        require_one_version(seeds, before_training=False)  # the code may have been edited while the sweep ran
        rows.append(_row(seeds, task))
    note_changed_code(trials)
    report = Report(format_version=FORMAT_VERSION, out=str(folder), trials=len(trials), ran=ran, rows=rows)
    write_json(folder / "sweep.json", report)
    with_regret = task is not None or any("regret" in row for row in rows)
    write_csv(folder / "sweep.csv", [_csv_row(row, with_regret) for row in rows])
    draw_sweep(rows, folder / "sweep.png")
    return report
