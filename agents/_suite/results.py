"""Result files: the scores of some runs, and where they are kept."""

import itertools
import json
import os
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, model_validator

from dungeon_envs._api import (
    FLAG,
    Checked,
    InputError,
    PathLike,
    check_version,
    choose,
    make_folder,
    parse_json,
    quoted,
    read_text,
    real_from,
    user_path,
    whole_from,
    write_atomically,
)

from .._common.notes import note
from .._common.spelling import as_command, as_option
from .._training.config.tasks import MOST_CALLS, MOST_CALLS_A_DECISION, STEPS, all_tasks
from .._training.config.upgrade import upgrade_settings
from .tasks import SUITE_VERSION

FORMAT_VERSION = 2
RESULT_FILE = "suite-result.json"
REFERENCE_FOLDER = Path(__file__).with_name("reference")
_MOST_BYTES = 64 * 2**20
_LONGEST_NAME = 80


def read_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME or not name.isprintable():
        raise InputError(f"a name must be one line of at most {_LONGEST_NAME} characters, not {quoted(name)}")
    return name.strip()


Count = Annotated[int, whole_from(0, 10**18)]
Score = Annotated[float, real_from(-(10**9), 10**9)]
Amount = Annotated[float, real_from(0, 1e18)]


class Point(NamedTuple):
    """A score, and what had been spent by then. A cost is None where it was not measured."""

    steps: int
    score: float
    seconds: float | None = None
    calls: int | None = None  # of the simulator, in training
    calls_a_decision: float | None = None  # while it was scored

    def past_limit(self) -> str | None:
        """Say why the score does not count, if it does not."""
        if self.steps > STEPS:
            return f"is at {self.steps:,} steps, past the budget of {STEPS:,}"
        if (self.calls or 0) > MOST_CALLS:
            return f"is at {self.calls:,} calls of the simulator, past the limit of {MOST_CALLS:,}"
        if (self.calls_a_decision or 0) > MOST_CALLS_A_DECISION:
            return f"took {self.calls_a_decision:,.1f} calls a decision, past the limit of {MOST_CALLS_A_DECISION}"
        return None


class Result(Checked):
    """One seed of one learner on one task."""

    learner: Annotated[str, BeforeValidator(read_name)]
    task: Annotated[str, BeforeValidator(lambda name: choose(name, all_tasks(), "task"))]
    seed: Annotated[int, whole_from(0, 2**63 - 1)]
    game_knowledge: Annotated[bool, FLAG] = False
    uses_simulator: Annotated[bool, FLAG] = False
    source: str | None = None  # a digest of the learner's code, or its revision
    settings: Annotated[dict[str, Any], BeforeValidator(upgrade_settings)] = {}  # noqa: RUF012 (pydantic copies defaults)
    defaulted: tuple[str, ...] = ()  # the settings that came from the learner's class, which version 1 left out
    scores: tuple[tuple[Count, Score], ...] = ()
    costs: tuple[tuple[Amount | None, Count | None, Amount | None], ...] = ()  # one for each score, or none

    @model_validator(mode="after")
    def _check_costs(self) -> Self:
        if len(self.costs) not in (0, len(self.scores)):
            raise InputError(f"has {len(self.scores)} scores, but costs for {len(self.costs)}")
        return self

    def points(self) -> list[Point]:
        return [Point(*score, *cost) for score, cost in itertools.zip_longest(self.scores, self.costs, fillvalue=())]

    def with_points(self, points: Sequence[Point]) -> Self:
        """Give a copy with these scores. Any call of the simulator earns its mark."""
        marked = self.uses_simulator or any(point.calls or point.calls_a_decision for point in points)
        scores = tuple((point.steps, point.score) for point in points)
        costs = tuple((point.seconds, point.calls, point.calls_a_decision) for point in points)
        return self.model_copy(update={"uses_simulator": marked, "scores": scores, "costs": costs})

    def counted(self) -> list[Point]:
        """List the scores within the limits. The last of them is the result."""
        return sorted((point for point in self.points() if not point.past_limit()), key=lambda point: point.steps)

    def differences(self, other: "Result") -> list[str]:
        """List the settings that differ. Defaults, and the settings of self-play, count only if both have them."""
        changed = []
        for name in self.settings | other.settings:
            is_optional = "self_play." in name or name in self.defaulted or name in other.defaulted
            if is_optional and not (name in self.settings and name in other.settings):
                continue
            if self.settings.get(name) != other.settings.get(name):
                changed.append(name)
        return changed


class _SuiteVersion(Checked):
    suite_version: Count


class _File(_SuiteVersion):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)]
    results: tuple[Result, ...]


def folder_of(out: PathLike, name: str) -> Path:
    """Name a learner's own folder, with one inside for each task. No two names share one."""
    escaped = "".join(letter if letter.isalnum() else urllib.parse.quote(letter, safe="+,=") for letter in name)
    return user_path(out) / (escaped.replace(".", "%2E") if "." in (escaped[0], escaped[-1]) else escaped)


def results_text(results: Iterable[Result]) -> str:
    lines = ",\n".join(json.dumps(result.model_dump(mode="json"), allow_nan=False) for result in results)
    head = f'"format_version": {FORMAT_VERSION}, "suite_version": {SUITE_VERSION}'
    return f'{{{head}, "results": [\n{lines}\n]}}\n'


def write_results(path: Path, results: Iterable[Result]) -> None:
    write_atomically(make_folder(path.parent) / path.name, results_text(results))


def read_results(path: Path) -> tuple[Result, ...]:
    data = parse_json(read_text(path, _MOST_BYTES), path)
    check_version(data, FORMAT_VERSION, path)
    stated = _SuiteVersion.read({"suite_version": data.get("suite_version", SUITE_VERSION)}, path).suite_version
    if stated != SUITE_VERSION:
        raise InputError(
            f"{path}: is for version {stated} of the suite, and this is version {SUITE_VERSION}. Results of different "
            "versions cannot be compared, so move it out of the folder."
        )
    return _File.read(data, path).results


def result_files(folder: Path) -> Iterator[Path]:
    """Find the result files below a folder. A linked folder is followed, but only once."""
    visited = set()
    for place, inner, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in visited:
            inner.clear()
            continue
        visited.add(real)
        inner.sort()
        for name in files:
            if name == RESULT_FILE:
                yield Path(place, name)
            elif not name.startswith(".") and not os.path.exists(Path(place, name)):
                note(f"{Path(place, name)} is a link to nothing, and is left out.")


def find_results(folders: Sequence[PathLike]) -> list[Result]:
    """Read the results anywhere below some folders. A run that is found twice counts once."""
    found: dict[tuple[str, str, int], tuple[Result, Path]] = {}
    for folder in folders:
        place = user_path(folder)
        paths = [place] if place.is_file() else list(result_files(place))
        if not paths:
            why = f"has no {RESULT_FILE} in it or below it" if place.is_dir() else "does not exist"
            raise InputError(f"{folder}: {why}. Name the {as_option('out')} of {as_command('suite.run')}.")
        for path in paths:
            for result in read_results(path):
                first, where = found.setdefault((result.learner, result.task, result.seed), (result, path))
                if first.scores != result.scores or first.differences(result):
                    raise InputError(
                        f"{where} and {path} are different runs of {quoted(result.learner)} on {result.task} with seed "
                        f"{result.seed}. Report on one of the two, or run one again under another {as_option('name')}."
                    )
    return [result for result, _ in found.values()]


def reference_results() -> list[Result]:
    return list(itertools.chain.from_iterable(map(read_results, sorted(REFERENCE_FOLDER.glob("*.json")))))
