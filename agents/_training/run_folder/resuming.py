"""Whether a stored run may go on under a config, and with what budget."""

import contextlib
from typing import Any

from dungeon_envs._api import InputError

from ..._common.notes import note
from ..._common.sources import sources_differ
from ..._common.spelling import as_option
from ..._players.spec import PlayerSpec
from ..config.settings import BUDGET, MACHINE, Config
from ..config.source import CONFIG_FILE
from ..config.writing import with_copied_players
from . import checkpoints
from .answers import play_alike
from .folder import CHECKPOINTS, RunFolder

Facts = dict[str, Any]  # as in run.json
_THEN = " then "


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


def _changed(stored: Facts, facts: Facts, part: str) -> list[str]:
    return [name for name, value in (stored[part] or {}).items() if facts[part].get(name, value) != value]


def _replaced_objects(stored: Facts, facts: Facts) -> list[str]:
    """Name the functions and players that go by the same name as when the run began, but behave otherwise."""
    names = _changed(stored, facts, "fingerprints")
    for name, answers in stored["answers"].items():
        if not play_alike(answers, facts["answers"].get(name, answers)):
            names.append(name)
    return names


def goes_on(run: RunFolder, config: Config, facts: Facts, resume: bool) -> bool:
    """Tell whether the folder has a run to go on with. One that has made no update gives way to other settings."""
    if not run.holds_a_run() or not (run.path / CONFIG_FILE).exists():
        return False
    if not run.is_blank():
        return True
    if not resume:
        return False
    changes = differences(run.config(), config) + [f"{name} differs" for name in _replaced_objects(run.facts(), facts)]
    if changes:
        note(f"{run.path} had made no update, so it starts afresh with the new settings: {'; '.join(changes)}.")
    return not changes


def check_same_code(run: RunFolder, facts: Facts) -> None:
    """Refuse other functions, players or defaults than the run began with. The learner's code itself may be mended."""
    stored = run.facts()
    if names := _replaced_objects(stored, facts):
        raise InputError(
            f"{run.path}: cannot resume with other settings: {' and '.join(names)} is not the function or object "
            f"that the run began with. Put that back, or choose another {as_option('out')}."
        )
    if run.has_trained() and (names := _changed(stored, facts, "defaults")):
        name = names[0]
        raise InputError(
            f"{run.path}: cannot resume with other settings: the default of {name} was {stored['defaults'][name]} and "
            f"is now {facts['defaults'][name]}. Put that back, or choose another {as_option('out')}."
        )


def resumed_facts(run: RunFolder, facts: Facts) -> Facts:
    """Return a run's stored facts, with a `source` that names each version of the learner that has trained it."""
    stored = run.facts()
    stored["answers"] = facts["answers"] | stored["answers"]  # a run from an earlier release has none
    if not run.has_trained():
        return stored | {"defaults": facts["defaults"], "source": facts["source"]}
    if stored["source"] and sources_differ(stored["source"].rpartition(_THEN)[2], facts["source"]):
        note(f"the learner's code has changed since {run.path} began. The run records both versions.")
        stored["source"] += _THEN + facts["source"]
    return stored


def _budget(config: Config) -> dict[str, Any]:
    return {key: getattr(config, key) for key in BUDGET}


def _reaches(result: Facts, budget: dict[str, Any]) -> bool:
    return any(limit is not None and result.get(key, 0) >= limit for key, limit in budget.items())


def continued(run: RunFolder, config: Config, budget_is_new: bool) -> tuple[Config, bool]:
    """The stored run's config with the budget that is wanted, and whether the run has spent that already."""
    stored = run.config()
    result = run.result()
    if changed := differences(stored, config):
        raise InputError(
            f"{run.path}: cannot resume with other settings: {'; '.join(changed)}. "
            f"Only {', '.join(BUDGET + MACHINE)} may change. Put the others back, or choose another {as_option('out')}."
        )
    changes = config.model_dump(include={*MACHINE, *(BUDGET if budget_is_new else ())})
    config = stored.model_copy(update=changes)
    spent = result is not None and (_budget(config) == _budget(stored) or _reaches(result, _budget(config)))
    if not spent and not checkpoints.exist(run.path / CHECKPOINTS) and run.has_trained():
        why = "" if run.facts()["resumable"] else ", since its learner has no state_dict"
        raise NoCheckpoint(
            f"{run.path}: has no checkpoint to resume from{why}, and starting again would overwrite its policy and "
            f"curve. {checkpoints.warm_start_advice(run.path)}"
        )
    return config, spent
