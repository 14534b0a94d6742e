"""A run's progress on standard error: a bar in a terminal, and a line for each evaluation anywhere."""

from typing import Any, Self

from dungeon_envs._api import Metric

from .._common.progress import progress_bar
from .._evaluation.metrics import result_words


class ProgressBar:
    def __init__(self, quiet: bool) -> None:
        self._bar = progress_bar(quiet)
        self._task = self._bar.add_task("starting", total=1)
        self._latest_result = ""
        self._time_left = ""

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def show(self, progress: float, steps: int, seconds_left: float | None) -> None:
        self._bar.update(self._task, completed=progress)
        if seconds_left is None:
            seconds_left = self._bar.tasks[0].time_remaining
        self._time_left = ""
        if seconds_left is not None:
            minutes, seconds = divmod(round(seconds_left), 60)
            self._time_left = f"{minutes}:{seconds:02} left"
        self._bar.update(self._task, description=f"{self._time_left}  {steps:,} steps  {self._latest_result}")

    def note(self, metric: Metric, row: dict[str, Any]) -> None:
        self._latest_result = "not measured" if row.get("episodes") == 0 else result_words(metric, row["mean"])
        line = f"{row['steps']:>13,} steps  {row['seconds']:>6.0f} s  {self._latest_result}  {self._time_left}"
        self._bar.console.print(line.rstrip())
