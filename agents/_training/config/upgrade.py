"""Settings as earlier releases stored them, translated where they come in. No other file knows the old forms.

Before version 3 of configs, `move-ppo` had two sections of its own in the place of [hyperparameters], and called
`num_envs` `envs`. A run's config of version 1 does not say which policies `pretrained` and `search` stood for.
In version 2, `stay_within_steps` also did the work of `evaluation.at_calls`, at the suite's limit.
"""

from collections.abc import Mapping
from typing import Any

from dungeon_envs._api import InputError, normalised, quoted

from ..._contracts.learner_support import HYPERPARAMETERS
from ..._contracts.registry import support_for
from .settings import Config

_OWNER = "move-ppo"
_OLD_SECTIONS = ("ppo", "network")
_OLD_NUM_ENVS = "envs"
_OLD_LIMIT_OF_CALLS = 2**27


def _refuse_for_other_learners(section: str, learner: object) -> None:
    if normalised(str(learner)) != normalised(_OWNER):
        raise InputError(f"{section}: is a section of {_OWNER}. The settings of {learner} go in [{HYPERPARAMETERS}].")


def _with_limit_of_calls(data: Mapping[str, Any]) -> Mapping[str, Any]:
    evaluation = data.get("evaluation")
    if data.get("format_version") == 2 and data.get("stay_within_steps") is True and isinstance(evaluation, Mapping):
        return {**data, "evaluation": {"at_calls": _OLD_LIMIT_OF_CALLS, **evaluation}}
    return data


def upgrade_config(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return a config's data with the keys of its old sections moved to where they belong now."""
    data = _with_limit_of_calls(data)
    sections = [key for key in data if normalised(str(key)) in _OLD_SECTIONS]
    upgraded = {key: value for key, value in data.items() if key not in sections}
    others = {normalised(str(key)): value for key, value in upgraded.items()}
    hyperparameters: dict[str, Any] = {}
    for section in sections:
        if not isinstance(data[section], Mapping):
            raise InputError(f"{section}: must be a section of keys and values, not {quoted(data[section])}")
        for key, value in data[section].items():
            _refuse_for_other_learners(section, others.get("learner", _OWNER))
            if "learner" not in others:
                upgraded["learner"] = _OWNER
            if normalised(str(key)) == _OLD_NUM_ENVS:
                if "num_envs" in others:
                    raise InputError(f"num_envs and {section}.{key} are one setting. Keep one.")
                upgraded["num_envs"] = value
            elif others.get(HYPERPARAMETERS) or key in hyperparameters:
                raise InputError(f"{section}.{key}: move it to [{HYPERPARAMETERS}], and give it once.")
            else:
                hyperparameters[key] = value
    return upgraded | {HYPERPARAMETERS: hyperparameters} if hyperparameters else upgraded


def upgrade_key(written: str, learner: str) -> str:
    """Translate the name of one setting, such as an override's key."""
    section, dot, key = map(str.strip, written.partition("."))
    if dot and normalised(section) in _OLD_SECTIONS:
        _refuse_for_other_learners(section, learner)
        return "num_envs" if normalised(key) == _OLD_NUM_ENVS else f"{HYPERPARAMETERS}.{key}"
    return "num_envs" if learner == _OWNER and normalised(written) == _OLD_NUM_ENVS else written


def upgrade_settings(settings: Any) -> Any:
    """Translate the settings in a result of the suite, which stand under their dotted names."""
    if not isinstance(settings, Mapping) or settings.get("learner") != _OWNER or "network.layers" not in settings:
        return settings
    settings = {"network.detailed": False, **settings}  # which was left out while it was false
    return {upgrade_key(name, _OWNER): value for name, value in settings.items()}


def policies_of_a_run(stored: Config) -> dict[str, str] | None:
    """Return what `pretrained` and `search` stood for in a run's config, if it is too old to say so itself."""
    if stored.format_version > 1:
        return None
    game, rules = stored.game_and_rules()
    return support_for(game).players.version_1_policies(rules)
