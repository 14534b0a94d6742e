"""How the results of a run and of a sweep are shown."""

from pathlib import Path

from .._common.display import Parts, Table
from .._common.reports import Report
from .._evaluation.display import result_rows
from .._evaluation.metrics import (
    REGRET,
    interval_words,
    metric_named,
    number_words,
    result_words,
    settings_words,
)
from .run_folder.folder import CURVE_FILE


def training_parts(report: Report) -> Parts:
    shares = ", ".join(f"{part} {share:.0%}" for part, share in report["time_shares"].items())
    rows = [*result_rows(report), ("steps", f"{report['steps']:,} in {report['seconds']:.0f} s")]
    if "regret" in report:
        rows.insert(-1, ("regret on the task", number_words(REGRET, report["regret"])))
    if shares:
        rows.append(("time spent", shares))
    rows.append(("run folder", report["out"]))
    yield Table(
        f"The trained policy, {'against ' + report['against'] if report['against'] else 'alone'}", ["", ""], rows
    )
    yield Path(report["out"], CURVE_FILE)


def sweep_parts(report: Report) -> Parts:
    on_a_task = any("regret" in row for row in report["rows"])
    rows = [
        (
            settings_words(row["settings"]),
            result_words(metric_named(row["metric"]), row["mean"]),
            interval_words(metric_named(row["metric"]), row["interval"]),
            row["seeds"],
            *[number_words(REGRET, row.get("regret"))] * on_a_task,
        )
        for row in report["rows"]
    ]
    yield Table(
        f"Results, also in {report['out']} as sweep.csv, .json and .png",
        ["settings", "mean", "95% interval", "seeds", *["regret"] * on_a_task],
        rows,
    )
    yield Path(report["out"], "sweep.png")
