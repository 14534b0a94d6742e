"""Which folder a call to `train` is for."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from dungeon_envs._api import PathLike, make_folder

from ..config.settings import Config
from ..config.source import ConfigSource
from .folder import LOCK_FILE, RunFolder


def _numbered_folders(name: str) -> Iterator[Path]:
    """Yield runs/NAME, then runs/NAME-2 and so on."""
    yield Path("runs", name)
    for number in itertools.count(2):
        yield Path("runs", f"{name}-{number}")


def new_default_folder(name: str) -> Path:
    """Make the first that is free. Runs that start together get one each."""
    make_folder("runs")
    for folder in _numbered_folders(name):
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _folder_to_resume(source: ConfigSource) -> Path | None:
    """Find the run whose own config this is, or else the latest of its name."""
    if source.is_a_runs:
        return source.folder
    taken = list(itertools.takewhile(Path.exists, _numbered_folders(source.name)))
    return taken[-1] if taken else None


@contextlib.contextmanager
def claimed_folder(source: ConfigSource, out: PathLike | None, config: Config, resume: bool) -> Iterator[RunFolder]:
    """Lock the run's folder. If the run is refused before it has written anything, nothing is left behind."""
    if out is None and resume:
        out = _folder_to_resume(source)
    run = RunFolder(new_default_folder(source.name) if out is None else out)
    is_new = out is None or not run.path.exists()
    with run.locked():
        try:
            if not (run.holds_a_run() and (resume or run.is_blank())):
                run.check_free(config)
            yield run
        finally:
            if is_new and not run.holds_a_run():
                with contextlib.suppress(OSError):
                    (run.path / LOCK_FILE).unlink(missing_ok=True)
                    run.path.rmdir()
