"""Player objects: checking them, and asking them for actions."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from .._input.arrays import whole_numbers
from .._input.checks import quoted
from .._input.errors import InputError, InputTypeError
from .._jit.compiling import Array
from .game import Game, Rules


@runtime_checkable
class Player(Protocol):
    """Anything that picks one legal action for each row of a batch. A player needs no base class, and only `act`.

    Where a player also has one of these members, it is used.

    Attributes:
        name: Its name in results. The default is the name of its class.
        seed: `seed(n)` seeds its generator. A seeded reset calls it, and so does every evaluation.
        probabilities: `probabilities(observations, masks)` gives its chance of taking each action, shaped like the
            masks. A player that acts at random needs it for exact evaluation.
        values: `values(observations, masks)` gives, for each row, the sum of the rewards that it expects from there on.
            Trained players have it.
    """

    def act(self, observations: Array, masks: Array) -> Any:
        """Pick an action for each row.

        Args:
            observations: The envs' raw observations, as float32 shaped (rows, size). The rows may come from different
                games and seats, in any order.
            masks: Bools shaped (rows, actions), which are true for the legal actions.

        Returns:
            One integer for each row, as a list, an array or a torch tensor.
        """


class BuiltInPlayer:
    """What the envs know of the project's own players."""

    scripted: str | None = None  # "random" or "heuristic", if the kernel of that name can play in its place

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        """Raise an InputError if it cannot play this game under these rules."""


def name_of(player: object) -> str:
    name = player if isinstance(player, str) else getattr(player, "name", None)
    return name if isinstance(name, str) else type(player).__name__


def check_player(player: Any, game: Game[Any], rules: Rules) -> None:
    if isinstance(player, type) or not callable(getattr(player, "act", None)):
        raise InputTypeError(
            f"{quoted(player)} is not a player: it needs to be an object with act(observations, masks)"
        )
    if isinstance(player, BuiltInPlayer):
        player.check_fits(game, rules)


def consult(player: Any, method: str, *arguments: Any) -> Any:
    """The player gets copies of any arrays, so that it may change them in place."""
    try:
        return getattr(player, method)(*(one.copy() if isinstance(one, np.ndarray) else one for one in arguments))
    except Exception as error:
        raise InputError(f"the player {quoted(name_of(player))} raised {type(error).__name__}: {error}") from error


def _are_plainly_legal(answer: Any, masks: Array) -> bool:
    """Pass the usual answer quickly: an env asks its opponents many times a step, each about a few games."""
    if type(answer) is not np.ndarray or answer.dtype != np.int64 or answer.shape != (len(masks),):
        return False
    try:
        places = np.ravel_multi_index((np.arange(len(masks)), answer), masks.shape)
    except ValueError:  # an action is out of range
        return False
    return bool(np.count_nonzero(masks.take(places)) == len(masks))


def ask(player: Any, observations: Array, masks: Array) -> Array:
    """A player's actions, checked."""
    answer = consult(player, "act", observations, masks.astype(bool))
    if _are_plainly_legal(answer, masks):
        return np.array(answer)
    who = f"the player {quoted(name_of(player))}"
    actions = whole_numbers(answer, f"the actions of {who}")
    if actions.shape != (len(masks),):
        raise InputError(f"{who} returned actions shaped {actions.shape}, where {(len(masks),)} was needed")
    actions = actions.astype(np.int64)
    in_range = actions.view(np.uint64) < masks.shape[1]  # without its sign, a negative number is huge
    legal = np.logical_and(in_range, masks[np.arange(len(masks)), np.where(in_range, actions, 0)])
    if not legal.all():
        row = int(legal.argmin())
        allowed = quoted(np.flatnonzero(masks[row]).tolist())
        raise InputError(f"{who} returned the illegal action {actions[row]}, where its mask allowed {allowed}")
    return actions


def seed_players(players: Iterable[Any], seed: int) -> None:
    for number, player in enumerate(players):
        if callable(getattr(player, "seed", None)):
            (word,) = np.random.SeedSequence(seed, spawn_key=(number,)).generate_state(1)
            consult(player, "seed", int(word >> 1))  # 31 bits suit every library's generator
