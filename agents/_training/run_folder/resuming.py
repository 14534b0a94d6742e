"""Whether a stored run may go on under a config, and with what budget."""

import contextlib
from typing import Any

from dungeon_envs._api import InputError

from ..._common.notes import note
from ..._common.sources import sources_differ
from ..._common.spelling import spelt
from ..._players.spec import PlayerSpec
from ..config.settings import BUDGET, MACHINE, Config
from ..config.source import CONFIG_FILE
from ..config.writing import with_copied_players
from . import checkpoints
from .folder import CHECKPOINTS, RunFolder


class NoCheckpoint(InputError):
    """A run has trained, and cannot go on."""


def _with_stored_policy(wanted: PlayerSpec, stored: PlayerSpec, config: Config) -> PlayerSpec:
    """A run keeps the shipped policy that it began with, whichever `pretrained` or `search` stands for now."""
    with contextlib.suppress(ValueError):  # no shipped policy fits these rules
        open_choice = stored.unpinned()
        if wanted != open_choice and wanted == open_choice.pinned(*config.game_and_rules()):
            return stored
    return wanted


def differences(stored: Config, wanted: Config) -> list[str]:
    """Say how two configs differ, apart from their budgets, their machines and the places of their files."""
    if len(wanted.players()) == len(stored.players()):
        pairs = zip(wanted.players(), stored.players(), strict=True)
        wanted = wanted.with_players([_with_stored_policy(new, old, stored) for new, old in pairs], wanted.init)
    old = with_copied_players(stored)[0].settings()
    new = with_copied_players(wanted)[0].settings()
    changed = [key for key in old | new if key not in BUDGET + MACHINE and old.get(key) != new.get(key)]
    if "learner" in changed:
        changed = ["learner"]  # the rest follows from that
    words = []
    for key in changed:
        if isinstance(old.get(key), dict) or isinstance(new.get(key), dict):
            words.append(f"{key} differs")
        else:
            words.append(f"{key} was {old.get(key)} and is now {new.get(key)}")
    return words


def _changed(run: RunFolder, facts: dict[str, Any], part: str) -> list[str]:
    return [name for name, value in (run.facts()[part] or {}).items() if facts[part].get(name, value) != value]


def fits_as_begun(run: RunFolder, config: Config, facts: dict[str, Any]) -> bool:
    """For a run that has made no update. If it does not fit, it starts afresh."""
    if not (run.path / CONFIG_FILE).exists():
        return False
    changes = differences(run.config(), config) + [f"{name} differs" for name in _changed(run, facts, "fingerprints")]
    if changes:
        note(f"{run.path} had made no update, so it starts afresh with the new settings: {'; '.join(changes)}.")
    return not changes


def check_same_code(run: RunFolder, facts: dict[str, Any]) -> None:
    """A learner's code may be mended in mid-run, as long as its settings stay."""
    stored = run.facts()
    if names := _changed(run, facts, "fingerprints"):
        raise InputError(
            f"{run.path}: cannot resume with other settings: {' and '.join(names)} is not the function or object "
            f"that the run began with. Put that back, or choose another {spelt('out')}."
        )
    if not run.has_trained():
        return
    if names := _changed(run, facts, "defaults"):
        name = names[0]
        raise InputError(
            f"{run.path}: cannot resume with other settings: the default of {name} was {stored['defaults'][name]} and "
            f"is now {facts['defaults'][name]}. Put that back, or choose another {spelt('out')}."
        )
    if sources_differ(stored["source"], facts["source"]):
        note(f"the learner's code has changed since {run.path} began.")


def _budget(config: Config) -> dict[str, Any]:
    return {key: getattr(config, key) for key in BUDGET}


def continued(run: RunFolder, config: Config, budget_is_new: bool) -> tuple[Config, bool]:
    """The stored run's config with the budget that is wanted, and whether the run has spent that already."""
    stored, result = run.config(), run.result()
    if changed := differences(stored, config):
        raise InputError(
            f"{run.path}: cannot resume with other settings: {'; '.join(changed)}. "
            f"Only {', '.join(BUDGET + MACHINE)} may change. Put the others back, or choose another {spelt('out')}."
        )
    changes = config.model_dump(include={*MACHINE, *(BUDGET if budget_is_new else ())})
    config = stored.model_copy(update=changes)
    spent = result is not None and (
        _budget(config) == _budget(stored)
        or any(result.get(key, 0) >= (getattr(config, key) or float("inf")) for key in BUDGET)
    )
    if not spent and not checkpoints.exist(run.path / CHECKPOINTS) and run.has_trained():
        why = "" if run.facts()["resumable"] else ", since its learner has no state_dict"
        raise NoCheckpoint(
            f"{run.path}: has no checkpoint to resume from{why}, and starting again would overwrite its policy and "
            f"curve. {checkpoints.warm_start_advice(run.path)}"
        )
    return config, spent
