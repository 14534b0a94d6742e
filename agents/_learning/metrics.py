"""A run's metrics, as CSV and for TensorBoard."""

import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from .._evaluation.reports import write_csv
from .runs import METRICS_FILE, TENSORBOARD

_TAGS = {"mean": "eval/mean", "worst_case": "eval/worst_case", "ceiling_share": "eval/ceiling_share"}
_TAGS |= {name: f"train/{name}" for name in ("policy_loss", "value_loss", "entropy")}


class Metrics:
    """Both files start again from `rows`, so whatever a killed run wrote after its checkpoint is not repeated."""

    def __init__(self, folder: Path, rows: list[dict[str, Any]]) -> None:
        self._csv, self.rows = folder / METRICS_FILE, rows
        (folder / TENSORBOARD).mkdir(exist_ok=True)
        for old in (folder / TENSORBOARD).glob("events.out.tfevents.*"):
            old.unlink()
        self._events = folder / TENSORBOARD / f"events.out.tfevents.{int(time.time())}"
        self._write(rows, event_pb2.Event(wall_time=time.time(), file_version="brain.Event:2"))

    def add(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        self._write([row])

    def _write(self, rows: list[dict[str, Any]], *events: Any) -> None:
        with self._events.open("ab") as file:
            for event in (*events, *map(_event, rows)):
                RecordWriter(file).write(event.SerializeToString())
        if self.rows:
            write_csv(self._csv, self.rows)


def _event(row: dict[str, Any]) -> Any:
    values = [{"tag": tag, "simple_value": row[key]} for key, tag in _TAGS.items() if row.get(key) is not None]
    return event_pb2.Event(wall_time=time.time(), step=row["steps"], summary=summary_pb2.Summary(value=values))
