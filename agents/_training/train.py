"""`train`: check everything, claim the folder, and hand over to the loop."""

import contextlib
import logging
import platform
import time
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from dungeon_envs._api import PathLike, plain

from .._errors import TrainingFailed
from .._evaluation.reports import Report
from .._extras import require
from .._pairs import Overrides
from .._players.loading import find_player
from . import runs
from .command_lines import resume_command, train_command
from .config import BUDGET, Config
from .config_paths import CONFIG_FILE, config_name, config_path, note_if_shipped
from .consent import check_consent
from .devices import on_this_machine
from .portable import write_config
from .resolving import resolve, stated_budget, with_flags
from .resuming import continued
from .signals import StopSignals

log = logging.getLogger(__name__)

_VERSIONS = ("dungeon-envs", "numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")


def train(
    config: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    set: Overrides = (),
    resume: bool = False,
    allow_code: bool = False,
    quiet: bool = False,
) -> Report:
    """Train with PPO from a config: a file, a shipped one's name, a run folder or a dict.

    `set` overrides settings, as in {"ppo.epochs": 2}. `allow_code` lets the config name players that run code.
    The report has the folder as `out`, and the last policy's result on fresh deals.
    """
    began = time.monotonic()
    require("train", "training")
    overrides = with_flags(set, seed=seed, steps=steps, seconds=seconds)
    wanted = resolve(config, overrides)
    note_if_shipped(config)
    check_consent(wanted, overrides, allow_code)
    home = runs.RunFolder(Path() if isinstance(config, Mapping) else config_path(config).parent)
    if out is None:
        own = resume and config_name(config) == Path(CONFIG_FILE).stem and home.holds_a_run()
        out = home.path if own else runs.default_folder(config_name(config), resume)
    run, (game, rules) = runs.RunFolder(out), wanted.game_and_rules()
    players = [find_player(name, game, rules, wanted.seed) for name in (*wanted.opponents, wanted.evaluation.against)]
    facts = {"command": train_command(config, overrides), "seed": wanted.seed, "config_budget": stated_budget(config)}
    flagged = any(plain(key) in BUDGET for key in overrides)
    with StopSignals() as signals, _claimed(run, wanted, resume):
        if resume and run.holds_a_run() and (run.path / CONFIG_FILE).exists():
            # Without a new budget, by a flag or an edit of the config, the run keeps its own.
            wanted, spent = continued(
                run, wanted, flagged or facts["config_budget"] != run.facts().get("config_budget")
            )
            if not any(plain(key) == "device" for key in overrides):
                wanted = on_this_machine(wanted)
            if spent:
                log.warning("%s has spent its budget. To go on, give it a larger --steps or --seconds.", run.path)
                return Report(run.result() or {}, out=str(run.path))
        try:
            report = _run(run, wanted, facts, players, began, quiet, signals)
        except FloatingPointError as error:
            raise TrainingFailed(
                f"training stopped: {error}. The last good checkpoint and policy stay in {run.path}. "
                "A lower ppo.learning_rate usually mends this."
            ) from None
        except OSError as error:
            raise TrainingFailed(
                f"training stopped: {error}. The last checkpoint is whole. Mend that, then resume with:\n"
                f"  {resume_command(run, wanted)}"
            ) from None
    if report is None:
        log.warning("Stopped and saved. Resume with:\n  %s", resume_command(run, wanted))
        signals.leave()
    return Report(report, out=str(run.path))


@contextlib.contextmanager
def _claimed(run: runs.RunFolder, config: Config, resume: bool) -> Iterator[None]:
    """Holds the folder's lock. If the run is refused before it has written anything, nothing is left behind."""
    new = not run.path.exists()
    with run.locked():
        try:
            if not (resume and run.holds_a_run()):
                run.check_free(config)
            yield
        finally:
            if new and not run.holds_a_run():
                with contextlib.suppress(OSError):
                    (run.path / runs.LOCK_FILE).unlink(missing_ok=True)
                    run.path.rmdir()


def _run(
    run: runs.RunFolder,
    config: Config,
    facts: dict[str, Any],
    players: list[Any],
    began: float,
    quiet: bool,
    signals: StopSignals,
) -> Report | None:
    from .loop import Loop, using_threads
    from .progress import ProgressBar

    with using_threads(config.threads):
        loop = Loop(config, run, players[:-1], players[-1], began)
        loop.resume()
        if not run.holds_a_run():
            versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in _VERSIONS}
            run.write_facts(facts | {"versions": versions})
        (run.path / runs.RESULT_FILE).unlink(missing_ok=True)
        write_config(run.path, config)
        with ProgressBar(quiet) as bar:
            return loop.train(bar, signals)
