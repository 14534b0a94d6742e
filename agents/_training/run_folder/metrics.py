"""A run's metrics, as CSV and for TensorBoard."""

import time
from pathlib import Path
from typing import Any, Self

from torch.utils.tensorboard import SummaryWriter

from ..._common.reports import write_csv
from .folder import CALL_COLUMNS, METRICS_FILE, TENSORBOARD, cost_column

_MEASURED = ("episodes", "worst_case", "exploitability", "ceiling_share", "value_error", *CALL_COLUMNS)
_OUR_COLUMNS = ("steps", "seconds", "mean", "low", "high", *_MEASURED)
_NOT_CHARTED = ("steps", "seconds", "low", "high", "episodes")


def with_logged(steps: int, seconds: float, results: dict[str, Any], logged: dict[str, float]) -> dict[str, Any]:
    """A row of metrics. A learner's number that has the name of one of ours gets the prefix `learner_`."""
    low, high = results["interval"]
    row = {"steps": steps, "seconds": round(seconds, 2), "mean": results["mean"], "low": low, "high": high}
    row |= {key: results[key] for key in _MEASURED if key in results}
    row |= dict(sorted((cost_column(one["kind"]), one["cost"]) for one in results.get("kinds", ())))
    ours = {*_OUR_COLUMNS, *row}
    for key, value in logged.items():
        row[f"learner_{key}" if key in ours else key] = value
    return row


def _chart_group(column: str) -> str:
    if column in _OUR_COLUMNS:
        return "eval"
    return "mistakes" if column.startswith(cost_column("")) else "train"


def _wait_for_a_later_name(folder: Path) -> None:
    """TensorBoard reads event files in the order of their names, which begin with the time in whole seconds."""
    if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
        time.sleep(1 - time.time() % 1)


class Metrics:
    """Both go on from `rows`, so whatever a killed run wrote after its checkpoint is not shown twice."""

    def __init__(self, folder: Path, rows: list[dict[str, Any]]) -> None:
        self._csv = folder / METRICS_FILE
        self.rows = rows
        # A TensorBoard that is watching freezes if an event file goes. So the old files stay, and the new one tells
        # it to forget all that they hold, and then repeats the rows that still count.
        _wait_for_a_later_name(folder / TENSORBOARD)
        self._writer = SummaryWriter(str(folder / TENSORBOARD), purge_step=0)
        self._write(rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def add(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        self._write([row])

    def _write(self, rows: list[dict[str, Any]]) -> None:
        for row in rows:
            for key, value in row.items():
                if value is not None and key not in _NOT_CHARTED:
                    self._writer.add_scalar(f"{_chart_group(key)}/{key}", value, row["steps"])
        self._writer.flush()
        if self.rows:
            write_csv(self._csv, self.rows)
