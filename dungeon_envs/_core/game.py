"""The Python side of a game: what adapters, players and commands need besides its kernels."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from .._input.arrays import observed_array
from .._input.checks import Checked, choose, normalised, quoted
from .._input.errors import InputError, InputTypeError
from .._jit.compiling import Array, Record
from .contract import MAX_PLAYERS


def _for_kernels(values: object, dtype: type) -> Array:
    """Give a contiguous array that may be written to. `np.require` does the same at ten times the cost."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.writeable else array.copy()


class Rules(Checked):
    """The rule options of a game."""

    players: int

    @classmethod
    def key_noun(cls) -> str:
        return "rule"

    def as_dict(self) -> dict[str, Any]:
        """The options as JSON-ready keyword arguments that depend on no file. One that is None is left out."""
        return {name: value for name, value in self.model_dump(mode="json").items() if value is not None}


class Metric(NamedTuple):
    """What a result is measured in."""

    name: str  # as in JSON
    unit: str  # as in tables and on axes
    digits: int  # to print
    sign: int = 1  # -1 where fewer is better
    endless: str = "may never finish"  # what is said of a player who has no finite result


class Limits(NamedTuple):
    """Upper bounds on one episode."""

    decisions: int = 10**9
    chance_outcomes: int = 1024  # of one event
    best_tally: int = 10**9


R = TypeVar("R", bound=Rules)


class Game(ABC, Generic[R]):
    """One game. `rules` are its checked options, and `params` is the record in which its kernels get those.

    `state` is the record of one game in play. `all_params` and `states` are arrays of such records.
    """

    name: ClassVar[str]
    env_id: ClassVar[str]
    rules_class: type[R]
    state_dtype: ClassVar[np.dtype[Any]]
    tally: ClassVar[Metric]  # a lone player's result, which is `sign` times `contract.tally`; also a reward's name
    tally_is_for_lone_players: ClassVar[bool] = True
    simultaneous: ClassVar[bool] = False  # whether all seats move once a round, unseen by each other
    most_players: ClassVar[int] = MAX_PLAYERS
    script_option: ClassVar[str | None] = None  # the reset option that fixes chance
    rules_size: ClassVar[int]  # how many numbers at the start of an observation state the rules

    def read_rules(self, options: Mapping[str, Any], source: object = "", beside: Any = None) -> R:
        """`beside` is a function whose keyword arguments a misspelt option may also have meant."""
        if beside is not None:
            others = [
                name for name in inspect.unwrap(beside).__kwdefaults__ if name not in self.rules_class.model_fields
            ]
            for name in options:
                meant = choose(name, [*self.rules_class.model_fields, *others], "rule or option")
                if meant in others:
                    raise InputTypeError(f'unknown option {quoted(name)}. Did you mean "{meant}"?')
        return self.rules_class.read(options, source)

    def read_reward(self, rules: R, reward: str | None) -> str:
        """The default is the first that fits."""
        fitting = ["outcome"] if rules.players > 1 else []
        if rules.players == 1 or not self.tally_is_for_lone_players:
            fitting.append(self.tally.name)
        if reward is not None and normalised(str(reward)) not in fitting:
            use = " or ".join(map(quoted, fitting))
            raise InputError(
                f"reward={quoted(reward)} does not fit {self.name} with players={rules.players}. Use {use}."
            )
        return fitting[0] if reward is None else normalised(reward)

    def names_a_file(self, rule: str, value: object) -> bool:
        """Whether reading this value of a rule would open a file."""
        return False

    def rule_files(self, rules: R) -> dict[str, tuple[str, str]]:
        """For each rule that was read from a file: a name for that file, and its text."""
        return {}

    def ceilings(self, states: Array) -> Array | None:
        """The most that a player's tally could be in each finished game, if the game has such a bound."""
        return None

    def rules_vary(self, rules: R) -> bool:
        """Whether each game of a batch needs a packed record of its own."""
        return False

    def variations(self, all_params: Array) -> Array:
        """Where rules vary, a number for each record from which `vary` rebuilds it."""
        raise NotImplementedError

    def vary(self, all_params: Array, variations: Array) -> None:
        raise NotImplementedError

    def pinned(self, rules: R, params: Record) -> R:
        """Rules that do not vary, and give this one record."""
        return rules

    def read_observations(self, observations: object) -> tuple[Array, Array]:
        """A batch of observations as the kernels need it, and the packed rules that it states."""
        batch = _for_kernels(observations, np.float32)
        if batch.ndim != 2 or not len(batch) or batch.shape[1] <= self.rules_size:
            raise InputError(f"observations of {self.name} must be shaped (batch, size), not {batch.shape}")
        stated = batch[:, : self.rules_size]
        are_alike = stated.tobytes() == stated[0].tobytes() * len(stated)  # several times as quick as NumPy's ==
        if not (are_alike or (stated == stated[0]).all()) or not all(map(math.isfinite, stated[0].tolist())):
            raise InputError(f"these observations are not all from {self.name} under one set of rules")
        return batch, self.pack_observed(batch[0])

    def read_masks(self, masks: object, rows: int, params: Record) -> Array:
        array = np.asarray(masks)
        shape = (rows, self.action_count(params))
        if array.shape != shape:
            raise InputError(f"masks must be shaped {shape} for these observations, not {array.shape}")
        return _for_kernels(array.view(np.int8) if array.dtype == bool else array, np.int8)

    def decode_any(self, observation: object) -> dict[str, Any]:
        """`decode` for one observation or a batch, also in PettingZoo's dict."""
        array = observed_array(observation)
        batch, all_params = self.read_observations(array[None] if array.ndim == 1 else array)
        fields = self.decode(batch, all_params[0])
        if array.ndim > 1:
            return fields
        return {name: values[0] if values.ndim > 1 else values[0].item() for name, values in fields.items()}

    def chance_words(self, outcome: Any) -> str:
        """An outcome of `chance_outcomes` in words; none where the position that follows shows it."""
        return ""

    def second_choice(self, all_params: Array, states: Array, first_choice: int, allowed: Array) -> int:
        """The heuristic's action in one game, when a mask rules out its first choice and allows these legal ones."""
        return int(allowed[0])

    def index_limits(self, params: Record) -> dict[str, int]:
        """The highest value of each field of the game's own that kernels use as an index."""
        return {}

    def limits(self, params: Record) -> Limits:
        return Limits()

    def jax_rules(self, rules: R, pool: int | None) -> Any:
        """Its `JaxRules`. Where rules vary, `pool` says how many variations are made in advance."""
        raise InputError(f"{self.name} has no rules in JAX")

    def layout(self, params: Record) -> dict[str, Array]:
        """Where each field of `decode` is in an observation, as indices in that field's shape."""
        raise InputError(f"{self.name} does not state the layout of its observations")

    def observation_size(self, params: Record) -> int:
        return len(self.observation_bounds(params)[0])

    def set_size(self, params: Record) -> int:
        """How many numbers at the start of an observation state all of its params, with what may vary in a batch."""
        return self.rules_size

    def state_size(self, params: Record) -> int:
        """How many bytes at the start of a state are in use."""
        return self.state_dtype.itemsize

    def read_script(self, params: Record, values: object) -> Array:
        """The value of `script_option`, checked, as int16."""
        return np.zeros(0, np.int16)

    def picture(self, rules: R | None, params: Record, state: Record) -> Array:
        from .canvas import text_picture

        return np.array(text_picture(self.text(rules, params, state)))

    def why_illegal(self, params: Record, state: Record, action: int) -> str:
        return f'"{self.action_words(params, state, action)}" is not possible now'

    def refusal(self, params: Record, state: Record, action: int) -> str:
        return f"action {action} is illegal: {self.why_illegal(params, state, action)}"

    def not_an_observation(self) -> InputError:
        return InputError(f"this is not an observation of {self.env_id}")

    @abstractmethod
    def pack(self, rules: R) -> Array:
        """The rules as an array of one record."""

    @abstractmethod
    def pack_observed(self, observation: Array) -> Array:
        """The same from an observation, whose length is checked; `contract.restore` completes it."""

    @abstractmethod
    def action_count(self, params: Record) -> int: ...

    @abstractmethod
    def observation_bounds(self, params: Record) -> tuple[Array, Array]: ...

    @abstractmethod
    def decode(self, observations: Array, params: Record) -> dict[str, Any]:
        """Named fields of a batch of observations, each with a leading batch axis."""

    @abstractmethod
    def chance_outcomes(self, params: Record, state: Record) -> Mapping[int, tuple[Hashable, float]]:
        """For each outcome as the kernels number it: its name for users, and its probability."""

    @abstractmethod
    def view(self, params: Record, state: Record) -> dict[str, Any]: ...

    @abstractmethod
    def action_words(self, params: Record, state: Record, action: int) -> str: ...

    @abstractmethod
    def text(self, rules: R | None, params: Record, state: Record) -> str:
        """The position for a terminal. `rules` is None for a position rebuilt from an observation."""
