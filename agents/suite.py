"""The benchmark suite: `dungeon suite list | run | report`, and `start` for a script with its own loop."""

from ._suite.own_loop import start
from ._suite.reporting import report
from ._suite.running import run
from ._suite.tasks import list_tasks as list

__all__ = ["list", "report", "run", "start"]
