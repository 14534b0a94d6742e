"""Overrides from flags and `--set`: which setting each one means, and laying them over a config's own."""

from collections.abc import Iterable, Mapping
from typing import Any

from dungeon_envs._api import Checked, InputError, choose, find_game, normalised, quoted

from ..._common.pairs import Overrides, read_pairs
from ..._common.spelling import as_option
from ..._contracts.learner_support import HYPERPARAMETERS
from ..._contracts.registry import LEARNERS, learner_support
from .settings import Config, Evaluation, SelfPlay
from .upgrade import upgrade_key

# Settings of RL Zoo, SB3 and CleanRL whose nearest spelling here is another setting.
_OTHER_LIBRARIES_NAMES = {
    "n_timesteps": "Here the budget is steps, which is an option and a setting at the top of a config.",
    "total_timesteps": "Here the budget is steps, which is an option and a setting at the top of a config.",
    "n_envs": "Here that is num_envs, at the top of a config.",
    "normalize": "Observations are not normalised here. Choose an encoding instead.",
    "exploration_final_eps": "For dqn, that is final_epsilon.",
    "learning_starts": "The learners here learn from their first steps.",
}


def refuse_other_libraries_names(keys: Iterable[object]) -> None:
    for key in keys:
        if advice := _OTHER_LIBRARIES_NAMES.get(normalised(str(key))):
            raise InputError(f"unknown setting {quoted(key)}. {advice}")


def with_flags(overrides: Overrides, **flags: Any) -> dict[str, Any]:
    pairs = read_pairs(overrides, as_option("set"))
    for name, value in flags.items():
        if value is not None and name in pairs:
            raise InputError(f"{name} is given twice, by {as_option(name)} and by {as_option('set')}. Keep one.")
    return pairs | {name: value for name, value in flags.items() if value is not None}


def section_keys(game: str) -> dict[str, list[str]]:
    """List the keys of the sections that are the same for every learner."""
    models: dict[str, type[Checked]] = {
        "self_play": SelfPlay,
        "evaluation": Evaluation,
        "rules": find_game(game).rules_class,
    }
    return {section: list(model.model_fields) for section, model in models.items()}


def _settings_by_name(game: str, learner: str) -> dict[str, tuple[str, ...]]:
    """Map each way to name a setting to its place. A key may leave out its section's name."""
    sections = section_keys(game)
    names: dict[str, tuple[str, ...]] = {name: (name,) for name in Config.model_fields if name not in sections}
    if settings := learner_support(learner).settings:
        sections[HYPERPARAMETERS] = list(settings.model_fields)
    for section, keys in sections.items():
        names |= {f"{section}.{key}": (section, key) for key in keys}
        names |= {key: (section, key) for key in keys}
    return names


def _place(written: str, game: str, learner: str) -> tuple[str, ...]:
    """Return the sections and the key that an override means."""
    names = _settings_by_name(game, learner)
    spellings = {normalised(name): place for name, place in names.items()}
    parts = [part.strip() for part in upgrade_key(written, learner).split(".")]
    dotted = ".".join(parts)
    if normalised(dotted) in spellings:
        return spellings[normalised(dotted)]
    if normalised(parts[0]) == HYPERPARAMETERS:
        return (HYPERPARAMETERS, *parts[1:])
    outer = spellings.get(normalised(parts[0]), ())
    if outer[:1] == (HYPERPARAMETERS,):  # as in policy_kwargs.net_arch
        return (*outer, *parts[1:])
    if learner not in LEARNERS and normalised(parts[0]) not in section_keys(game):
        return (HYPERPARAMETERS, *parts)
    refuse_other_libraries_names(parts[-1:])
    for other in LEARNERS:
        if normalised(dotted) in map(normalised, _settings_by_name(game, other)):
            raise InputError(
                f"{quoted(written)} is a setting of the learner {other}, but this run's learner is {learner}"
            )
    return names[choose(dotted, names, "setting")]


def setting_name(written: str, game: str, learner: str) -> str:
    """Return an override's key in full, as in hyperparameters.epochs."""
    return ".".join(_place(written, game, learner))


def nested(overrides: Mapping[str, Any], game: str, learner: str) -> dict[str, Any]:
    """Overrides in the shape of a config."""
    data: dict[str, Any] = {section: {} for section in section_keys(game)}
    for written, value in overrides.items():
        *sections, key = _place(written, game, learner)
        inner = data
        for section in sections:
            inner = inner.setdefault(section, {})
        if not isinstance(inner, dict) or key in inner:
            raise InputError(f"the setting {quoted(key)} is given twice. Keep one.")
        inner[key] = value
    return data


def merged(data: Mapping[str, Any], changes: Mapping[str, Any], in_depth: bool = False) -> dict[str, Any]:
    """Sections are merged. Only among hyperparameters, so are the dicts within them."""
    result = dict(data)
    for key, value in changes.items():
        if not (isinstance(value, Mapping) and isinstance(data.get(key), Mapping)):
            result[key] = value
        elif in_depth or key == HYPERPARAMETERS:
            result[key] = merged(data[key], value, in_depth=True)
        else:
            result[key] = {**data[key], **value}
    return result
