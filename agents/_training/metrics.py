"""A run's metrics, as CSV and for TensorBoard."""

from pathlib import Path
from typing import Any, Self

from torch.utils.tensorboard import SummaryWriter

from .._evaluation.reports import write_csv
from .runs import METRICS_FILE, TENSORBOARD

_TAGS = {"mean": "eval/mean", "worst_case": "eval/worst_case", "ceiling_share": "eval/ceiling_share"}
_TAGS |= {name: f"train/{name}" for name in ("policy_loss", "value_loss", "entropy")}


class Metrics:
    """Both go on from `rows`, so whatever a killed run wrote after its checkpoint is not shown twice."""

    def __init__(self, folder: Path, rows: list[dict[str, Any]]) -> None:
        self._csv, self.rows = folder / METRICS_FILE, rows
        # A TensorBoard that is watching freezes if an event file goes. So the old files stay, and the new one tells
        # it to forget all that they hold, and then repeats the rows that still count.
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
            for key, tag in _TAGS.items():
                if row.get(key) is not None:
                    self._writer.add_scalar(tag, row[key], row["steps"])
        self._writer.flush()
        if self.rows:
            write_csv(self._csv, self.rows)
