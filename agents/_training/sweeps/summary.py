"""A sweep's results over its seeds, as rows and as files."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dungeon_envs._api import PathLike

from ..._common.figures import save_figure
from ..._common.notes import note
from ..._common.reports import Report, write_csv, write_json
from ..._contracts.tasks import Task
from ..._evaluation.intervals import mean_interval
from ..._evaluation.metrics import WIN_RATE, metric_named, settings_words
from ..config.allow_code import code_in
from ..config.tasks import is_scored_as, score_key, score_metric
from .trials import Trial

FORMAT_VERSION = 1


def _row(trials: list[Trial], task: Task | None) -> dict[str, Any]:
    """The trials differ only in their seeds. On a task, the result is the task's score."""
    results = [result for trial in trials if (result := trial.run.result())]
    task = task if task and is_scored_as(task, trials[0].config) else None
    metric = score_metric(task).name if task else results[0]["metric"] if results else None
    scores = [result[score_key(task) if task else "mean"] for result in results]
    known = np.array([] if None in scores else scores)
    interval = mean_interval(known)
    if None not in interval and metric == WIN_RATE.name:
        interval = np.clip(np.array(interval), 0, 1).tolist()
    row = {"settings": trials[0].settings, "metric": metric, "mean": float(known.mean()) if len(known) else None}
    row |= {"interval": interval, "seeds": len(scores), "results": scores}
    return row | ({"regret": task.regret(float(known.mean()))} if task and len(known) else {})


def _note_changed_code(trials: list[Trial]) -> None:
    sources: dict[tuple[str, ...], str] = {}
    for trial in trials:
        source = trial.run.facts()["source"] if trial.run.result() else None
        if source and sources.setdefault((trial.config.learner, *code_in(trial.config)), source) != source:
            note(f"the learner's code was changed between trials, such as before {trial.run.path}.")
            return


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


def write_summary(folder: Path, trials: list[Trial], ran: int, task: Task | None) -> Report:
    rows = [_row(list(group), task) for _, group in itertools.groupby(trials, lambda trial: trial.settings)]
    _note_changed_code(trials)
    report = Report(format_version=FORMAT_VERSION, out=str(folder), trials=len(trials), ran=ran, rows=rows)
    write_json(folder / "sweep.json", report)
    columns = [
        {key: str(value) for key, value in row["settings"].items()}
        | {"metric": row["metric"], "mean": row["mean"], "low": row["interval"][0], "high": row["interval"][1]}
        | ({"regret": row.get("regret")} if task else {})
        | {"seeds": row["seeds"], "format_version": FORMAT_VERSION}
        for row in rows
    ]
    write_csv(folder / "sweep.csv", columns)
    draw_sweep(rows, folder / "sweep.png")
    return report
