"""`encoding`: other ways to show the envs' observations to a network."""

import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from dungeon_envs._api import (
    Array,
    Game,
    InputError,
    Rules,
    choose,
    find_game,
    mark_game_knowledge,
    observed_array,
    opening,
    planning,
    quoted,
    without_torch,
)

from .._common.user_code import CODE_NAME, UserObjects, call_with_offered, required_arguments
from .._contracts.policies import RAW
from .._contracts.registry import support_for
from .move_network.inputs import describe, features_of

NAMES = (RAW, "one-hot", "planes", "moves")


class Encoding:
    """A function from the envs' observations to what a network sees. Call it on a batch of observations, or on one.

    Attributes:
        name: The encoding's name, such as `one-hot`.
        space: The Gymnasium `Box` of one encoded observation.
        raw_size: The length of an observation before it is encoded.
    """

    def __init__(self, name: str, game: Game[Any], rules: Rules, function: Callable[[Array], Any]) -> None:
        self.name = name
        self._game = game
        self._function = function
        low, high = game.observation_bounds(game.pack(rules)[0])
        self.raw_size = len(low)
        shape = self._apply(opening(game, rules).draw().observation()[None]).shape[1:]
        if name != RAW:
            low = np.full(shape, 0 if name == "one-hot" else -np.inf, np.float32)
            high = np.full(shape, 1 if name == "one-hot" else np.inf, np.float32)
        self.space = getattr(function, "space", None) or gymnasium.spaces.Box(low, high)
        if not isinstance(self.space, gymnasium.spaces.Box) or self.space.shape != shape:
            raise InputError(f"the space of the encoding {quoted(name)} must be a Box shaped {shape}, as its rows are")

    def __call__(self, observations: Any) -> Array:
        batch = np.asarray(observed_array(observations), np.float32)
        if batch.ndim not in (1, 2) or batch.shape[-1] != self.raw_size:
            raise InputError(f"this encoding takes observations shaped (batch, {self.raw_size}), not {batch.shape}")
        if batch.ndim == 1:
            return np.asarray(self(batch[None])[0])
        if not len(batch):
            return np.zeros((0, *self.space.shape), self.space.dtype)
        return self._apply(batch).astype(self.space.dtype, copy=False)

    def _apply(self, batch: Array) -> Array:
        if self.name in NAMES:
            return np.asarray(self._function(batch))
        try:
            encoded = np.asarray(without_torch(self._function(batch.copy())))  # the user's own may work in place
        except Exception as error:
            raise InputError(f"the encoding {quoted(self.name)} raised {type(error).__name__}: {error}") from error
        if encoded.dtype.kind not in "biuf" or encoded.shape[:1] != batch.shape[:1]:
            raise InputError(f"the encoding {quoted(self.name)} must return numbers, with a row for each observation")
        return encoded

    def __repr__(self) -> str:
        return f"<encoding {self.name} of {self._game.name}, shaped {self.space.shape}>"


def _moves(game: Game[Any], rivals: bool, observations: Array) -> Array:
    """Give a row for each action: 1 and then its features, or all zeros if it is illegal."""
    mark_game_knowledge()
    batch, all_params = game.read_observations(observations)
    masks = np.zeros((len(batch), game.action_count(all_params[0])), np.int8)
    if not planning.mask_observed(all_params, np.zeros(1, game.state_dtype), batch, masks):
        raise game.not_an_observation()
    moves = describe(game, batch, masks, rivals, repeats=True)
    rows = np.zeros((*masks.shape, 1 + features_of(game).sizes.features), np.float32)
    rows[..., 0] = masks
    rows[moves.owners, moves.actions, 1:] = moves.features
    return rows


class _GamesOwn:
    """One of a game's own encodings. It is made once for each set of rules that observations state."""

    def __init__(self, game: Game[Any], rules: Rules, name: str) -> None:
        self._game = game
        self._make = functools.partial(support_for(game).players.encodings[name], rules)
        self._made: dict[bytes, Callable[[Array], Array]] = {}

    def __call__(self, observations: Array) -> Array:
        stated = observations[:, : self._game.rules_size]
        first = stated[0].tobytes()
        # Rules that were seen before need no second check, which would cost more than encoding a small batch.
        if first in self._made and stated.tobytes() == first * len(stated) and observations.flags.carray:
            return self._made[first](observations)
        batch, all_params = self._game.read_observations(observations)
        if first not in self._made:
            self._made[first] = self._make(all_params[0])
        return self._made[first](batch)


def _users_own(name: str, game: Game[Any], rules: Rules, objects: UserObjects) -> Any:
    """Load a function of a batch, or a class or factory that gives one and may take `game` and `rules`."""
    found = objects.find(name, "encoding")
    offered = {"game": game.name, "rules": rules.as_dict()}
    try:
        is_factory = isinstance(found, type) or set(required_arguments(found)) <= offered.keys()
        return call_with_offered(found, offered) if is_factory else found
    except Exception as error:
        raise InputError(f"the encoding {quoted(name)} could not be made: {type(error).__name__}: {error}") from error


def read_encoding_name(name: object) -> str:
    if isinstance(name, str) and CODE_NAME.fullmatch(name.strip()):
        return name.strip()
    return choose(name, NAMES, "encoding")


def find_encoding(name: str, game: Game[Any], rules: Rules, objects: UserObjects) -> Encoding:
    support = support_for(game)
    functions: dict[str, Callable[[Array], Any]] = {RAW: np.asarray}
    functions |= {own: _GamesOwn(game, rules, own) for own in support.players.encodings}
    if support.players.moves:
        functions["moves"] = functools.partial(_moves, game, rules.players > 1)
    if name in NAMES and name not in functions:
        raise InputError(f'{game.name} has no encoding "{name}". It has {", ".join(functions)}.')
    return Encoding(name, game, rules, functions.get(name) or _users_own(name, game, rules, objects))


def encoding(name: str, game: str, **rules: Any) -> Encoding:
    """Make an encoding, which turns the envs' observations into what a network sees.

    Args:
        name: `raw`, `one-hot`, `planes` or `moves`, or your own as `module:callable`.
        game: The game's name.
        **rules: The game's rule options, as for its envs.

    Returns:
        A function of one observation or of a batch. Its `space` is the Gymnasium `Box` of one encoded observation.

    Raises:
        ValueError: The game has no such encoding, or a rule is unknown.
    """
    found = find_game(game)
    return find_encoding(read_encoding_name(name), found, found.read_rules(rules), UserObjects())
