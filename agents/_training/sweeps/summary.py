"""A sweep's results over its seeds, as rows and as files."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dungeon_envs._api import PathLike

from ..._common.figures import save_figure
from ..._common.reports import Report, write_csv, write_json
from ..._evaluation.intervals import mean_interval
from ..._evaluation.metrics import WIN_RATE, metric_named, settings_words
from .trials import Trial

FORMAT_VERSION = 1


def _summary(trials: list[Trial]) -> list[dict[str, Any]]:
    rows = []
    for _, group in itertools.groupby(trials, lambda trial: trial.settings):
        members = list(group)
        results = [result for trial in members if (result := trial.run.result())]
        means = [result["mean"] for result in results]
        known = bool(means) and None not in means
        interval = mean_interval(np.array(means if known else []))
        if None not in interval and results[0]["metric"] == WIN_RATE.name:
            interval = np.clip(np.array(interval), 0, 1).tolist()
        rows.append(
            {
                "settings": members[0].settings,
                "metric": results[0]["metric"] if results else None,
                "mean": float(np.mean(means)) if known else None,
                "interval": interval,
                "seeds": len(means),
                "results": means,
            }
        )
    return rows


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


def write_summary(folder: Path, trials: list[Trial], ran: int) -> Report:
    rows = _summary(trials)
    report = Report(format_version=FORMAT_VERSION, out=str(folder), trials=len(trials), ran=ran, rows=rows)
    write_json(folder / "sweep.json", report)
    columns = [
        {key: str(value) for key, value in row["settings"].items()}
        | {"metric": row["metric"], "mean": row["mean"], "low": row["interval"][0], "high": row["interval"][1]}
        | {"seeds": row["seeds"], "format_version": FORMAT_VERSION}
        for row in rows
    ]
    write_csv(folder / "sweep.csv", columns)
    draw_sweep(rows, folder / "sweep.png")
    return report
