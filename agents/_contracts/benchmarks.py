"""What a game adds to `dungeon bench`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Workload: TypeAlias = Callable[[], int]
Figures: TypeAlias = dict[str, Any]  # the `title`, `columns` and `rows` of one table
Job: TypeAlias = Mapping[str, Any]  # for `timed.py`: what to `do`, and that function's arguments


class Row(NamedTuple):
    """A workload of ours, and the names of those that it is compared with."""

    make: Callable[[], Workload]
    peers: Sequence[str]


class Wait(NamedTuple):
    """A `dungeon` command that users wait for, and a quick one that compiles the same kernels."""

    command: str
    warm_up: str


class Benchmarks(NamedTuple):
    """What a game adds to the benchmark."""

    short_name: str
    rows: Mapping[str, Row]
    training: Callable[[Path], Mapping[str, Job]]  # it may write files into that folder; its first job is the usual one
    own_peers: Mapping[str, Callable[[], Workload]] = {}
    searches: Mapping[str, Job] = {}
    planning: Mapping[str, Mapping[str, Any]] = {}  # the rules to time `Positions` and the encodings under, by name
    waits: Mapping[str, Wait] = {}
    first_commands: Sequence[str] = ()  # that a new user runs, with no kernel compiled
