"""A learner's class with its encoding and hyperparameters: all that is needed to train it, or to play its weights."""

import contextlib
import functools
import inspect
import math
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from dungeon_envs._api import Game, InputError, Rules, Usage, choose, flag, is_list, opening, quoted, real, require

from .._common.errors import TrainingFailed, is_a_refusal
from .._common.generators import GENERATORS_LOCK
from .._common.sources import digest_of
from .._common.user_code import CODE_NAME, UserObjects, as_json_value, module_of, texts_in
from .._contracts.learner_support import NONE
from .._contracts.policies import RAW, Description, Weights
from .._contracts.registry import LEARNERS, learner_support
from .encodings import NAMES as ENCODINGS
from .encodings import find_encoding
from .learned import LearnedPlayer
from .simulator import Simulator

_NEEDED = {
    "update": "update(self, progress)",
    "weights": "weights(self)",
    "make_player": "the classmethod make_player(cls, weights, observation_space, action_space, **hyperparameters)",
}
_SIMULATOR = "simulator"
_FOR_RESUMING = ("state_dict", "load_state_dict")


def code_names(learner: str, encoding: str, hyperparameters: Mapping[str, Any]) -> list[str]:
    """All that would be imported."""
    names = [name for name in (learner, encoding) if name not in (*LEARNERS, *ENCODINGS)]
    if learner_support(learner).takes_code:
        names += filter(CODE_NAME.fullmatch, texts_in(hyperparameters))
    return names


class LearnerFactory:
    def __init__(
        self,
        learner: str,
        encoding: str,
        hyperparameters: Mapping[str, Any],
        game: Game[Any],
        rules: Rules,
        objects: UserObjects,
        earlier_defaults: Mapping[str, Any] | None = None,
    ) -> None:
        """`earlier_defaults` are the `defaults` of when some weights were trained. They hold in place of today's."""
        self.name = learner
        self.game = game
        self.rules = rules
        self._objects = objects
        self._support = learner_support(learner)
        self._hyperparameters = hyperparameters
        self.code = code_names(learner, encoding, hyperparameters)
        if self._support.location:
            require("train", f"the learner {learner}")
            self.kind = pkgutil.resolve_name(self._support.location)
        else:
            self.kind = objects.find(learner, "learner")
            self._check_methods()
        self.encoding = find_encoding(encoding, game, rules, objects)
        self.uses_simulator = bool(getattr(self.kind, "uses_simulator", False))
        self.training_usage = Usage()
        self.training_usage.knows_the_game = self._support.knows_the_game(encoding)
        # A learner that plans needs the envs' own observations, and encodes what it likes through its simulator.
        self.env_encoding = find_encoding(RAW, game, rules, objects) if self.uses_simulator else self.encoding
        self._keywords = self._read_keywords(hyperparameters)
        today = self.defaults()
        self._keywords |= self._read_keywords(
            {key: value for key, value in (earlier_defaults or {}).items() if today.get(key, value) != value}
        )

    @property
    def can_resume(self) -> bool:
        return hasattr(self.kind, "state_dict")

    def defaults(self) -> dict[str, Any]:
        """Those of a user's class that no setting replaces. A built-in learner's are all in its config."""
        if self._support.location:
            return {}
        defaults = _defaults_of(self.kind)
        accepted = _keywords_of(self.kind, 3)
        given = (*list(inspect.signature(self.kind).parameters)[:3], *self._keywords, _SIMULATOR)
        names = defaults if accepted is None else accepted
        return {name: as_json_value(defaults[name]) for name in names if name in defaults and name not in given}

    def source(self) -> str | None:
        """What tells apart two versions of its code, or None if some of that is in no file."""
        parts = [self._support.source] if self._support.location else []
        if not self.code:
            return parts[0]
        modules = [module_of(name) for name in self.code]
        digest = digest_of(modules if self._support.location else [self.kind.__module__, *modules])
        return digest and ", ".join([*parts, digest])

    def fingerprints(self) -> dict[str, Any]:
        """What tells apart two functions or objects that a config holds under one name."""
        found: dict[str, Any] = {}
        for name, thing in self._objects.given.items():
            if isinstance(thing, functools.partial):
                found[name] = as_json_value(thing)
        for key in self._support.schedules:
            if callable(schedule := self._keywords.get(key)):
                found[key] = [f"{self.call(schedule, tenths / 10):.6g}" for tenths in range(10, -1, -1)]
        if self.encoding.name in self.code:
            first = self.encoding(opening(self.game, self.rules).draw().observation())
            found["encoding"] = f"{first.ravel() @ np.linspace(1, 2, first.size):.4g}"
        return found

    def build(self, env: gymnasium.vector.VectorEnv, seed: int, device: str) -> Any:
        with self.training_usage.watching():
            return self.call(self.kind, env, seed, device, **self._simulator(self.training_usage), **self._keywords)

    def describe(self, training: dict[str, Any]) -> Description:
        """For a policy file. `training` says how it was made."""
        task = {"env_id": self.game.env_id, "rules": self.rules.as_dict(), "observation_size": self.encoding.raw_size}
        learner = {"learner": self.name, "encoding": self.encoding.name, "hyperparameters": self._hyperparameters}
        return self._support.describe(task | learner | {"training": training})

    def player(self, name: str, weights: Weights, sample: bool = False) -> Any:
        """It takes the envs' own observations. `sample` is for a built-in learner's player."""
        description = self.describe({})
        description.check_weights(weights)
        if player := self._support.player_without_torch(name, description, weights, sample):
            return player
        actions = gymnasium.spaces.Discrete(self.game.action_count(self.game.pack(self.rules)[0]))
        accepted = _keywords_of(self.kind.make_player, 3)
        keywords = {key: value for key, value in self._keywords.items() if accepted is None or key in accepted}
        keywords |= self._simulator(Usage())
        if sample and self.name in LEARNERS and "sample" in (accepted or ()):
            keywords["sample"] = True
        with GENERATORS_LOCK:
            made = self.call(self.kind.make_player, dict(weights), self.env_encoding.space, actions, **keywords)
        if isinstance(made, type) or not callable(getattr(made, "act", None)):
            raise InputError(
                f"make_player of the learner {quoted(self.name)} returned {quoted(made)}, which is not a player: "
                "it needs to be an object with act(observations, masks)"
            )
        return LearnedPlayer(name, made, self.game, self.encoding, self._objects, self.code, self.uses_simulator)

    def call(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Run the learner's code. Its failure keeps its own traceback, under a message that names the learner."""
        try:
            return method(*arguments, **keywords)
        except Exception as error:
            if self.name in LEARNERS:
                is_told_already = is_a_refusal(error) or isinstance(error, FloatingPointError)
            else:
                is_told_already = is_a_refusal(error) and error.__cause__ is not None
            if is_told_already:
                raise
            message = f"the learner {quoted(self.name)} raised {type(error).__name__}: {error}"
            if getattr(method, "__name__", "") in ("update", "weights", "state_dict"):
                raise TrainingFailed(message) from error
            raise InputError(message) from error

    def _simulator(self, usage: Usage) -> dict[str, Simulator]:
        """As a keyword, for a learner that takes it."""
        return {_SIMULATOR: Simulator(self.game, self.encoding, usage)} if self.uses_simulator else {}

    def _check_methods(self) -> None:
        who = f"the learner {quoted(self.name)}"
        if not isinstance(self.kind, type):
            raise InputError(f"{who} is not a class. Pass the class itself, and the trainer makes the learner.")
        if missing := [form for method, form in _NEEDED.items() if not callable(getattr(self.kind, method, None))]:
            raise InputError(f"{who} lacks {' and '.join(missing)}")
        if inspect.isfunction(inspect.getattr_static(self.kind, "make_player")):
            raise InputError(f"{who} needs @classmethod above make_player, which is called without a learner")
        for name, function in {"__init__": self.kind, "make_player": self.kind.make_player}.items():  # type: ignore[attr-defined]
            taken = _keywords_of(function, 3)
            if getattr(self.kind, "uses_simulator", False) and taken is not None and _SIMULATOR not in taken:
                raise InputError(f"{who} has uses_simulator, so its {name} must take the keyword {_SIMULATOR}")
        if sum(hasattr(self.kind, method) for method in _FOR_RESUMING) == 1:
            raise InputError(f"{who} needs both {' and '.join(_FOR_RESUMING)} to resume, and has only one")

    def _read_keywords(self, hyperparameters: Mapping[str, Any]) -> dict[str, Any]:
        accepted = _keywords_of(self.kind, 3)
        defaults = _defaults_of(self.kind)
        if self.uses_simulator and _SIMULATOR in hyperparameters:
            raise InputError(f"{_SIMULATOR} is no setting: the trainer gives it to the learner {quoted(self.name)}")
        keywords = {}
        for written, value in hyperparameters.items():
            key = written if accepted is None or written in accepted else self._proper_key(written, accepted)
            keywords[key] = _like(defaults.get(key), self._live(value))
        return keywords

    def _proper_key(self, written: str, accepted: list[str]) -> str:
        if not accepted:
            raise InputError(
                f"unknown setting {quoted(written)}: the learner {quoted(self.name)} has no hyperparameters"
            )
        return choose(written, accepted, f"setting or hyperparameter of {quoted(self.name)}:")

    def _live(self, value: Any) -> Any:
        """A stored value as the learner gets it."""
        if isinstance(value, Mapping):
            return {key: self._live(inner) for key, inner in value.items()}
        if is_list(value):
            return [self._live(inner) for inner in value]
        if self._support.takes_code and isinstance(value, str) and value in self.code:
            return self._objects.find(value, "hyperparameter")
        return None if value == NONE else value


def _keywords_of(function: Callable[..., Any], skipped: int) -> list[str] | None:
    """The names that it takes after its first few arguments, or None if it takes any."""
    parameters = list(inspect.signature(function).parameters.values())
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return None
    return [one.name for one in parameters[skipped:]]


def _defaults_of(kind: type) -> dict[str, Any]:
    """Also those of its base classes, to which it may pass keywords on."""
    signatures = [inspect.signature(base.__init__) for base in reversed(kind.__mro__)]  # type: ignore[misc]
    parameters = [one for signature in signatures for one in list(signature.parameters.values())[1:]]
    return {one.name: one.default for one in parameters if one.default is not one.empty}


def _like(default: Any, value: Any) -> Any:
    """A stored value in the type of its default, where it spells one. Any other, such as "auto", stays as it is."""
    with contextlib.suppress(ValueError):
        if isinstance(default, bool):
            return flag(value)
        if isinstance(default, int | float) and isinstance(value, str | float):
            number = real(value, -math.inf, math.inf)
            return int(number) if isinstance(default, int) and number.is_integer() else number
    return tuple(value) if isinstance(default, tuple) and isinstance(value, list) else value
