"""Policy files, and their players. One that names the user's code runs it only with their consent."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from dungeon_envs._api import (
    Array,
    Game,
    InputError,
    PathLike,
    Rules,
    choose,
    find_game,
    looks_like_a_path,
    normalised,
    read_bytes,
    user_path,
)

from .._common.paths import anchored_path
from .._common.sources import sources_differ
from .._common.tensor_files import read_tensors, write_tensors
from .._common.user_code import UserObjects, require_consent
from .._contracts.policies import FORMAT_VERSION, Description, Weights
from .._contracts.registry import DEFAULT_LEARNER, LEARNERS, learner_support
from .learner_factory import LearnerFactory, code_names
from .spec import Keeper, Loading, Parser, PlayerSpec

POLICY_FILE = "policy.safetensors"  # in a run folder
MAX_FILE_BYTES = 2**30
PYTHON_FILE = re.compile(r"(?P<path>.+)\.py(?::(?P<name>[\w.]+))?")  # a usual mistake for module:callable


def write_policy(path: Path, description: Description, weights: Weights) -> None:
    write_tensors(path, description.stored() | {"format_version": FORMAT_VERSION}, weights)


def read_policy(path: PathLike) -> tuple[Description, dict[str, Array]]:
    data, weights = read_tensors(path, "policy", FORMAT_VERSION, MAX_FILE_BYTES)
    description = learner_support(str(data.get("learner", DEFAULT_LEARNER))).description.read(data, path)
    try:
        description.check_weights(weights)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return description, weights


def code_in_policy(description: Description) -> list[str]:
    """What playing it would import."""
    hyperparameters = learner_support(description.learner).for_playing(description.hyperparameters)
    return code_names(description.learner, description.encoding, hyperparameters)


def _defaults_in(description: Description) -> dict[str, Any]:
    defaults = description.training.get("defaults")
    return defaults if isinstance(defaults, dict) else {}


def read_player(name: str, path: Path, sample: bool = False, allow_code: bool = False, learner: Any = None) -> Any:
    """`learner` is a class to use in place of the one that the file names."""
    description, weights = read_policy(path)
    made_by = description.learner
    support = learner_support(made_by)
    if learner is not None and made_by in LEARNERS:
        raise InputError(f"{name}: was trained by {made_by}, which is built in. Leave out learner.")
    if player := support.player_without_torch(name, description, weights, sample):
        return player

    objects = UserObjects()
    game = find_game(description.env_id)
    if learner is not None:
        objects.given[made_by] = learner
    require_consent([code for code in code_in_policy(description) if code not in objects.given], name, allow_code)
    if any(game.names_a_file(normalised(rule), value) for rule, value in description.rules.items()):
        raise InputError(f"{path}: is not a policy file that dungeon-envs wrote")
    rules = game.read_rules(description.rules, path)
    hyperparameters = support.for_playing(description.hyperparameters)
    factory = LearnerFactory(
        made_by, description.encoding, hyperparameters, game, rules, objects, _defaults_in(description)
    )
    try:
        player = factory.player(name, weights, sample)
    except InputError as error:
        if sources_differ(description.training.get("source"), factory.source()):
            raise InputError(f"{error}. Its code has changed since {name} was trained.") from error.__cause__
        raise
    player.description = description.stored()
    return player


@dataclass(frozen=True)
class PolicyFile(PlayerSpec):
    """The path of a policy file or a run folder. If nothing is there, one of `other_names` may have been meant."""

    other_names: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self:
        return cls(name)

    def path(self) -> Path:
        """Return the policy file itself."""
        name = self.name
        path = user_path(name)
        if not name.strip() or (not os.path.exists(path) and not looks_like_a_path(name)):
            choose(name, self.other_names, "player")  # which refuses it
        if file := PYTHON_FILE.fullmatch(name):
            raise InputError(_module_hint(name, Path(file["path"]), file["name"] or "MyPlayer"))
        if path.suffix.lower() == ".zip":
            raise InputError(
                f"{name}: an SB3 zip holds pickles, which can run any code. If you trust it, name it as sb3:{name}"
            )
        if not os.path.isdir(path):
            return path
        if not (path / POLICY_FILE).exists():
            raise InputError(f"{name}: is not a run folder: it has no {POLICY_FILE}")
        return path / POLICY_FILE

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        return read_player(self.name, self.path(), how.sample, how.allow_code, how.learner)

    def code(self) -> list[str]:
        description, _ = read_policy(self.path())
        return code_in_policy(description)

    def weights_path(self, game: Game[Any], rules: Rules) -> Path:
        return self.path()

    def with_paths(self, change: Callable[[str], str]) -> PlayerSpec:
        return replace(self, name=change(self.name))

    def anchored(self, folder: Path) -> PlayerSpec:
        return replace(self, name=anchored_path(self.name, folder))

    def copied(self, keep: Keeper) -> PlayerSpec:
        return replace(self, name=keep(read_bytes(self.path(), MAX_FILE_BYTES), ".safetensors"))


def _module_hint(name: str, module: Path, attribute: str) -> str:
    where = f", with {module.parent} as the current folder or on PYTHONPATH" if module.parent.name else ""
    return f"{name}: a player in Python is named as module:callable. Try {module.name}:{attribute}{where}."
