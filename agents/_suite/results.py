"""Result files: the scores of some runs, and where they are kept."""

import itertools
import json
import urllib.parse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dungeon_envs._api import (
    FLAG,
    Checked,
    InputError,
    PathLike,
    check_version,
    choose,
    make_folder,
    parse_json,
    read_text,
    real_from,
    shown,
    user_path,
    whole_from,
    write_atomically,
)

from .._training.config.tasks import STEPS, all_tasks
from .tasks import SUITE_VERSION

FORMAT_VERSION = 1
RESULT_FILE = "suite-result.json"
REFERENCE_FOLDER = Path(__file__).with_name("reference")
_MOST_BYTES, _LONGEST_NAME = 64 * 2**20, 80


def read_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME or not name.isprintable():
        raise InputError(f"a name must be one line of at most {_LONGEST_NAME} characters, not {shown(name)}")
    return name.strip()


Steps = Annotated[int, whole_from(0, 10**15)]
Score = Annotated[float, real_from(-(10**9), 10**9)]


class Result(Checked):
    """One seed of one learner on one task."""

    learner: Annotated[str, BeforeValidator(read_name)]
    task: Annotated[str, BeforeValidator(lambda name: choose(name, all_tasks(), "task"))]
    seed: Annotated[int, whole_from(0, 2**63 - 1)]
    game_knowledge: Annotated[bool, FLAG] = False
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    scores: tuple[tuple[Steps, Score], ...]

    def counted(self) -> list[tuple[int, float]]:
        """The scores within the budget. The last of them is the result."""
        return sorted((pair for pair in self.scores if pair[0] <= STEPS), key=lambda pair: pair[0])

    def differences(self, settings: Mapping[str, Any]) -> list[str]:
        """The settings that this run had otherwise. Those of self-play count only if both have them."""
        own, other = self.settings, json.loads(json.dumps(settings))
        names = [name for name in own | other if "self_play." not in name or (name in own and name in other)]
        return [name for name in names if own.get(name) != other.get(name)]


class _File(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)]
    suite_version: int
    results: tuple[Result, ...]


def folder_of(out: PathLike, name: str) -> Path:
    """A learner's own folder, with one inside for each task. No two names share one."""
    quoted = "".join(letter if letter.isalnum() else urllib.parse.quote(letter, safe="+,=") for letter in name)
    return user_path(out) / (quoted.replace(".", "%2E") if "." in (quoted[0], quoted[-1]) else quoted)


def results_text(results: Iterable[Result]) -> str:
    lines = ",\n".join(json.dumps(result.model_dump(mode="json"), allow_nan=False) for result in results)
    head = f'"format_version": {FORMAT_VERSION}, "suite_version": {SUITE_VERSION}'
    return f'{{{head}, "results": [\n{lines}\n]}}\n'


def write_results(path: Path, results: Iterable[Result]) -> None:
    write_atomically(make_folder(path.parent) / path.name, results_text(results))


def read_results(path: Path) -> tuple[Result, ...]:
    data = parse_json(read_text(path, _MOST_BYTES), path)
    check_version(data, FORMAT_VERSION, path)
    if str(data.get("suite_version", SUITE_VERSION)) != str(SUITE_VERSION):
        raise InputError(
            f"{path}: is for version {shown(data['suite_version'])} of the suite, and this is version "
            f"{SUITE_VERSION}. Results of different versions cannot be compared, so move it out of the folder."
        )
    return _File.read(data, path).results


def find_results(folders: Sequence[PathLike]) -> list[Result]:
    """Those anywhere below some folders. A run that is found twice counts once."""
    found: dict[tuple[str, str, int], tuple[Result, Path]] = {}
    for folder in folders:
        place = user_path(folder)
        paths = [place] if place.is_file() else sorted(place.rglob(RESULT_FILE))
        if not paths:
            why = f"has no {RESULT_FILE} in it or below it" if place.is_dir() else "does not exist"
            raise InputError(f"{folder}: {why}. Name the --out of `dungeon suite run`.")
        for path in paths:
            for result in read_results(path):
                first, where = found.setdefault((result.learner, result.task, result.seed), (result, path))
                if first != result:
                    raise InputError(
                        f"{where} and {path} are different runs of {shown(result.learner)} on {result.task} with seed "
                        f"{result.seed}. Report on one of the two, or run one again under another --name."
                    )
    return [result for result, _ in found.values()]


def reference_results() -> list[Result]:
    return list(itertools.chain.from_iterable(map(read_results, sorted(REFERENCE_FOLDER.glob("*.json")))))
