"""`bench`: our speed as a ratio to each peer's, from one run on the same core."""

import contextlib
import os
import platform
import re
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import gymnasium

from dungeon_envs._api import GAMES, InputError, PathLike, choose, find_game, real, require, whole

from .._common.display import Parts, Table, displayed
from .._common.reports import Report
from .._common.spelling import as_option
from .._contracts.benchmarks import Figures, Row, Workload
from .._contracts.registry import support_for
from .._players.encodings import encoding
from . import peers, processes
from .suite_share import suite_share
from .waiting import Waiting, find_pythons
from .workloads import BATCH, batch_of, encoding_all, expanding, some_observations, speed_words, vector

_WAITING = ("training", "search", "waits", "first_use", "suite")


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        processor = [*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()), processor][0]
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


class _Bench:
    def __init__(self, seconds: float, repeats: int) -> None:
        self._seconds = seconds
        self._repeats = repeats
        offers = {game.env_id: support_for(game).training.benchmarks() for game in map(find_game, GAMES)}
        self.games = {env_id: offer for env_id, offer in offers.items() if offer}
        self._names = {env_id: offer.short_name for env_id, offer in self.games.items()}
        self.ours = {name: row for offer in self.games.values() for name, row in offer.rows.items()}
        self.rates: dict[str, float] = {}
        self.notes: list[str] = []

    def _medians(self, workloads: dict[str, Workload]) -> dict[str, float]:
        """Workloads take turns, so that a slow spell of the machine falls on all of them. The first turn warms up."""
        timings: dict[str, list[float]] = {name: [] for name in workloads}
        for _ in range(1 + self._repeats):
            for name, work in workloads.items():
                began = time.perf_counter()
                steps = 0
                while (spent := time.perf_counter() - began) < self._seconds or not steps:
                    steps += work()
                timings[name].append(steps / spent)
        return {name: statistics.median(rates[1:]) for name, rates in timings.items()}

    def steps(self) -> Figures:
        makers = {name: row.make for name, row in self.ours.items()} | peers.PEERS
        makers |= {name: make for offer in self.games.values() for name, make in offer.own_peers.items()}
        workloads = {}
        for name, make in makers.items():
            try:
                workloads[name] = make()
            except ImportError:
                self.notes.append(f'{name} needs a library that is not installed. To add it: pip install ".[bench]"')
        rates = self.rates = self._medians(workloads)
        self.notes.append("The games differ from the peers', so this compares libraries, not one game written twice.")
        rows = []
        for name, row in self.ours.items():
            if name not in rates:
                continue
            for peer in row.peers:
                if peer in rates:
                    ratio = rates[name] / rates[peer]
                    rows.append([name, speed_words(rates[name]), peer, speed_words(rates[peer]), f"{ratio:.2f}"])
                else:
                    rows.append([name, speed_words(rates[name]), peer, "-", "-"])
        title = f"Decisions a second on one core (batches of {BATCH:,})"
        return {"title": title, "columns": ["ours", "speed", "peer", "speed", "ratio"], "rows": rows}

    def _compare(self, title: str, variants: dict[str, dict[str, int]]) -> Figures:
        rows = []
        for env_id, name in self._names.items():
            first, second = self._medians(
                {key: vector(batch_of(env_id, **how)) for key, how in variants.items()}
            ).values()
            rows.append([name, speed_words(first), speed_words(second), f"{second / first:.2f}"])
        return {"title": title, "columns": ["lone player", *variants, "ratio"], "rows": rows}

    def threads(self) -> Figures:
        variants = {f"threads={count}": {"games": 10 * BATCH, "threads": count} for count in (1, 2)}
        return self._compare(f"Threads on two cores ({10 * BATCH:,} games)", variants)

    def scale(self) -> Figures:
        return self._compare("Larger batches", {f"{games:,} games": {"games": games} for games in (BATCH, 10 * BATCH)})

    def planning(self) -> Figures:
        rows = []
        for env_id, offer in self.games.items():
            for name, rules in offer.planning.items():
                game = find_game(env_id)
                env = gymnasium.make_vec(env_id, BATCH, **rules)
                observations = some_observations(env)
                workloads = {"step": vector(env), "a child": expanding(game, observations)}
                for own in support_for(game).players.encodings:
                    workloads[own] = encoding_all(encoding(own, game.name, **rules), observations)
                rates = self._medians(workloads)
                step = rates.pop("step")
                rows += [
                    [name, work, f"{1e9 / rate:.0f}", f"{1e9 / step:.0f}", f"{step / rate:.2f}"]
                    for work, rate in rates.items()
                ]
        title = f"Nanoseconds on one core, from {BATCH:,} observations, against a step of the same vector env"
        return {"title": title, "columns": ["game", "work", "time", "step", "ratio"], "rows": rows}

    def start_up(self) -> Figures:
        codes = ["import numba, gymnasium", *(processes.FIRST_STEP.format(env_id) for env_id in self._names)]
        turns = [[processes.seconds_to_run(code) for code in codes] for _ in range(1 + self._repeats)][1:]
        floor, *warm = map(statistics.median, zip(*turns, strict=True))
        rows = []
        for name, seconds, code in zip(self._names.values(), warm, codes[1:], strict=True):
            cold = processes.seconds_to_run(code, cold=True)
            rows.append([name, f"{seconds:.2f}", f"{floor:.2f}", f"{seconds / floor:.2f}", f"{cold:.1f}"])
        columns = ["game", "warm cache", "importing Numba and Gymnasium", "ratio", "cold cache"]
        return {"title": "Seconds from starting Python to the first step", "columns": columns, "rows": rows}

    def memory(self) -> Figures:
        rows = []
        for env_id, name in self._names.items():
            small, later = processes.elsewhere(processes.memory_in_use, env_id, BATCH, 10**8 // BATCH)
            larger = [
                processes.elsewhere(processes.memory_in_use, env_id, games, 1)[1] for games in (10 * BATCH, 10**6)
            ]
            rows.append([name, *(f"{megabytes:,.1f}" for megabytes in (small, later, *larger))])
        columns = ["lone player", f"{BATCH:,} games", "after 100 M steps", f"{10 * BATCH:,} games", "a million"]
        return {"title": "Megabytes that a batch adds", "columns": columns, "rows": rows}

    def training(self, waiting: Waiting) -> list[Figures]:
        with tempfile.TemporaryDirectory() as folder:
            offers = [offer.training(Path(folder)) for offer in self.games.values()]
            rates = waiting.rates("Training steps", {name: job for jobs in offers for name, job in jobs.items()})
        firsts = dict(next(iter(jobs.items())) for jobs in offers)
        return [rates, waiting.threads(firsts), waiting.cold_cache([job["config"] for job in firsts.values()])]

    def search(self, waiting: Waiting) -> list[Figures]:
        jobs = {name: job for offer in self.games.values() for name, job in offer.searches.items()}
        return [waiting.rates("Games", jobs), waiting.side_by_side(jobs)]

    def waits(self, waiting: Waiting) -> list[Figures]:
        commands = {name: wait for offer in self.games.values() for name, wait in offer.waits.items()}
        first_uses = {
            f"the first step of a first use, {name}": processes.FIRST_STEP.format(env_id)
            for env_id, name in self._names.items()
        }
        return [waiting.waits(commands, first_uses)]

    def first_use(self, waiting: Waiting) -> list[Figures]:
        return [waiting.first_commands(command for offer in self.games.values() for command in offer.first_commands)]

    def suite(self, waiting: Waiting) -> list[Figures]:
        return [suite_share(waiting.pythons, waiting.long_turns)]


def _draw(ours: dict[str, Row], rates: dict[str, float], path: PathLike) -> None:
    from matplotlib.figure import Figure

    from .._common.figures import save_figure

    groups = {f"batches of {BATCH:,}": peers.IN_BATCHES, "one env": peers.ALONE, "one AEC env": (peers.TIC_TAC_TOE,)}
    figure = Figure((8, 7), layout="constrained")
    for axes, (title, others) in zip(figure.subplots(3, height_ratios=(9, 4, 3)), groups.items(), strict=True):
        names = [name for name, (_, against) in ours.items() if against[0] in others]
        names = [name for name in (*names, *others) if name in rates]
        bars = axes.barh(
            names, [rates[name] for name in names], color=["C0" if name in ours else "0.75" for name in names]
        )
        axes.bar_label(bars, [speed_words(rates[name]) for name in names], padding=3)
        axes.set(xticks=[], xmargin=0.12, frame_on=False)
        axes.invert_yaxis()
        axes.set_title(f"Decisions a second on one core: {title}", loc="left", fontsize=10, fontweight="bold")
    save_figure(figure, path)


def _parts(report: Report) -> Parts:
    yield f"{report['machine']}\n"
    for table in report["tables"]:
        yield Table(table["title"], table["columns"], table["rows"])
    yield ("\n".join(report["notes"]))


def bench(
    part: str | Sequence[str] = ("steps", "threads", "scale", "planning", "start-up"),
    *,
    seconds: float = 0.3,
    repeats: int = 7,
    chart: PathLike | None = None,
    baseline: PathLike | None = None,
) -> Report:
    """Measure the speed of the envs beside other libraries, and the time that training and solving take.

    Args:
        part: What to measure, as one name or several. `steps`, `threads`, `scale`, `planning` and `start-up` are quick,
            and `memory` needs 7 GB. These take minutes: `training`, `search`, `waits` (whole commands), `first-use`
            (commands that have to compile) and `suite` (the trainer's own share of a run of the suite).
        seconds: The length of one timing.
        repeats: How many timings to take the median of. Whole commands are timed at most three times.
        chart: A file for a picture of the part `steps`.
        baseline: The Python of another installed version, which takes turns with this one in the slow parts.

    Returns:
        A report with the `machine`, the `steps_a_second` of each workload, `notes`, and `tables`. Each table has a
        `title`, `columns` and `rows`.

    Raises:
        ValueError: A part is unknown, or no chosen part has a use for `chart` or `baseline`.
    """
    known = ("steps", "threads", "scale", "planning", "start_up", "memory", *_WAITING)
    parts = [choose(name, known, "part") for name in ([part] if isinstance(part, str) else part)]
    if chart is not None and "steps" not in parts:
        raise InputError(f"the chart shows the part steps. Add {as_option('part', 'steps')}.")
    if baseline is not None and not set(_WAITING) & set(parts):
        raise InputError(
            "only the parts training, search, waits, first-use and suite compare with a baseline. "
            f"Add {as_option('part', 'training')}."
        )
    if {"training", "waits", "suite"} & set(parts):
        require("train", "timing training")
    seconds = real(seconds, 0, 3600, "seconds")
    repeats = whole(repeats, 1, 1000, "repeats")
    run = _Bench(seconds, repeats)
    waiting = Waiting(find_pythons(baseline), repeats)
    tables = []
    for name in parts:
        if name in _WAITING:
            tables += getattr(run, name)(waiting)
        else:
            with processes.pinned(2 if name == "threads" else 1):
                tables.append(getattr(run, name)())
    if chart is not None:
        _draw(run.ours, run.rates, chart)
    return displayed(Report(machine=_machine(), steps_a_second=run.rates, tables=tables, notes=run.notes), _parts)
