"""Progress on standard error: a bar in a terminal, and a line for each evaluation anywhere."""

from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from dungeon_envs._api import Metric

from .._evaluation.metrics import result_words


class ProgressBar(Progress):
    def __init__(self, quiet: bool) -> None:
        text = TextColumn("{task.description}", markup=False)
        console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True, force_jupyter=False
        )
        super().__init__(
            BarColumn(20), TaskProgressColumn(), text, console=console, transient=True, refresh_per_second=2
        )
        self._task, self._latest, self._left = self.add_task("starting", total=1), "", ""

    def show(self, progress: float, steps: int, seconds_left: float | None) -> None:
        self.update(self._task, completed=progress)
        seconds = self.tasks[0].time_remaining if seconds_left is None else seconds_left
        self._left = "" if seconds is None else "{}:{:02} left".format(*divmod(round(seconds), 60))
        self.update(self._task, description=f"{self._left}  {steps:,} steps  {self._latest}")

    def note(self, metric: Metric, row: dict[str, Any]) -> None:
        self._latest = "not measured" if row.get("episodes") == 0 else result_words(metric, row["mean"])
        self.console.print(
            f"{row['steps']:>13,} steps  {row['seconds']:>6.0f} s  {self._latest}  {self._left}".rstrip()
        )
