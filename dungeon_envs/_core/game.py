"""The Python side of a game: what adapters, players and commands need besides its kernels."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from .._input.checks import Checked, choose, shown
from .._jit.compiling import Array, Record


class Rules(Checked):
    """The rule options of a game."""

    players: int

    @classmethod
    def key_noun(cls) -> str:
        return "rule"

    def as_dict(self) -> dict[str, Any]:
        """The options as JSON-ready keyword arguments that depend on no file."""
        return self.model_dump(mode="json")


_PLAIN_INTEGERS = frozenset({int, np.int64})
R = TypeVar("R", bound=Rules)


class Game(ABC, Generic[R]):
    """One game. In its methods, `packed` and `game` are the records that the kernels work on."""

    name: ClassVar[str]
    env_id: ClassVar[str]
    module: ClassVar[str]
    rules_class: type[R]
    state_dtype: ClassVar[np.dtype[Any]]
    tally_reward: ClassVar[str]  # the name of the reward that follows `contract.tally`
    tally_is_for_lone_players: ClassVar[bool]
    simultaneous: ClassVar[bool]  # whether all seats move once a round, unseen by each other
    script_option: ClassVar[str]  # the reset option that fixes chance
    rules_size: ClassVar[int]  # how many numbers at the start of an observation state the rules

    def read_rules(self, options: Mapping[str, Any], source: object = "", beside: Any = None) -> R:
        """`beside` is a function whose keyword arguments a misspelt option may also have meant."""
        if beside is not None:
            others = [name for name in beside.__kwdefaults__ if name not in self.rules_class.model_fields]
            for name in options:
                meant = choose(name, [*self.rules_class.model_fields, *others], "rule or option")
                if meant in others:
                    raise TypeError(f'unknown option {shown(name)}. Did you mean "{meant}"?')
        return self.rules_class.read(options, source)

    def read_reward(self, rules: R, reward: str | None) -> str:
        if reward is None:
            return "outcome" if rules.players > 1 else self.tally_reward
        fitting = ["outcome"] * (rules.players > 1)
        fitting += [self.tally_reward] * (rules.players == 1 or not self.tally_is_for_lone_players)
        reward = choose(reward, ["outcome", "score", "turns"], "reward")
        if reward not in fitting:
            use = " or ".join(map(shown, fitting))
            raise ValueError(f'reward="{reward}" does not fit {self.name} with players={rules.players}. Use {use}.')
        return reward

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
        batch = np.require(observations, np.float32, ["C", "W"])
        if batch.ndim != 2 or not len(batch) or batch.shape[1] <= self.rules_size:
            raise ValueError(f"observations of {self.name} must be shaped (batch, size), not {batch.shape}")
        stated = batch[:, : self.rules_size]
        if not np.isfinite(stated).all() or (stated != stated[0]).any():
            raise ValueError(f"these observations are not all from {self.name} under one set of rules")
        return batch, self.pack_observed(batch[0])

    def read_masks(self, masks: object, rows: int, params: Record) -> Array:
        array, shape = np.asarray(masks), (rows, self.action_count(params))
        if array.shape != shape:
            raise ValueError(f"masks must be shaped {shape} for these observations, not {array.shape}")
        return np.require(array.view(np.int8) if array.dtype == bool else array, np.int8, ["C", "W"])

    def decode_any(self, observation: object) -> dict[str, Any]:
        """`decode` for one observation or a batch, also in PettingZoo's dict."""
        array = observed_array(observation)
        batch, all_params = self.read_observations(array[None] if array.ndim == 1 else array)
        fields = self.decode(batch, all_params[0])
        if array.ndim > 1:
            return fields
        return {name: values[0] if values.ndim > 1 else values[0].item() for name, values in fields.items()}

    def chance_words(self, outcome: Any) -> str:
        """An outcome of `chance_outcomes` in words; none where the table that follows shows it."""
        return ""

    def second_choice(self, all_params: Array, states: Array, first_choice: int, allowed: Array) -> int:
        """The heuristic's action in one game, when a mask rules out its first choice and allows these legal ones."""
        return int(allowed[0])

    def refusal(self, params: Record, state: Record, action: int) -> str:
        return f"action {action} is illegal: {self.why_illegal(params, state, action)}"

    def not_an_observation(self) -> ValueError:
        return ValueError(f"this is not an observation of {self.env_id}")

    @abstractmethod
    def pack(self, rules: R) -> Array:
        """The rules as an array of one record."""

    @abstractmethod
    def pack_observed(self, observation: Array) -> Array:
        """The same from an observation, whose length is checked; `contract.restore` completes it."""

    @abstractmethod
    def action_count(self, params: Record) -> int: ...

    @abstractmethod
    def observation_size(self, params: Record) -> int: ...

    @abstractmethod
    def observation_bounds(self, params: Record) -> tuple[Array, Array]: ...

    @abstractmethod
    def index_limits(self, params: Record) -> dict[str, int]:
        """The highest value of each field of the game's own that kernels use as an index."""

    @abstractmethod
    def decode(self, observations: Array, params: Record) -> dict[str, Any]:
        """Named fields of a batch of observations, each with a leading batch axis."""

    @abstractmethod
    def read_script(self, params: Record, values: object) -> Array:
        """The value of `script_option`, checked, as int16."""

    @abstractmethod
    def chance_outcomes(self, params: Record, state: Record) -> Mapping[int, tuple[Hashable, float]]:
        """For each outcome as the kernels number it: its name for users, and its probability."""

    @abstractmethod
    def view(self, params: Record, state: Record) -> dict[str, Any]: ...

    @abstractmethod
    def action_words(self, params: Record, state: Record, action: int) -> str: ...

    @abstractmethod
    def why_illegal(self, params: Record, state: Record, action: int) -> str: ...

    @abstractmethod
    def text(self, rules: R | None, params: Record, state: Record) -> str:
        """The table for a terminal. `rules` is None for a position rebuilt from an observation."""

    @abstractmethod
    def picture(self, rules: R | None, params: Record, state: Record) -> Array: ...


def observed_array(observation: object) -> Array:
    return np.asarray(observation["observation"] if isinstance(observation, Mapping) else observation)


def whole_numbers(values: object, what: str) -> Array:
    """Integers from Python, NumPy or torch as an array; floats and bools are refused, never rounded."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().numpy()
    try:
        array = np.asarray(values)
    except (ValueError, TypeError):
        raise ValueError(f"{what} must be whole numbers in a regular shape, not {shown(values)}") from None
    if array.dtype.kind == "O" and all(type(value) is int for value in array.flat):
        raise ValueError(f"{what} {shown(values)} is out of range")
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{what} must be of an integer type, not {shown(values)} ({array.dtype})")
    return array


def read_action(action: object, count: int) -> int:
    """One action of the action space."""
    if type(action) not in _PLAIN_INTEGERS:
        array = whole_numbers(action, "an action")
        if array.ndim:
            raise ValueError(f"an action is one number, not an array shaped {array.shape}")
        action = int(array)
    number: int = action  # type: ignore[assignment]
    if not 0 <= number < count:
        raise ValueError(f"action {shown(action)} is outside the action space, which runs from 0 to {count - 1}")
    return int(number)
