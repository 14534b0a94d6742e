"""What the project's own players share."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, BuiltInPlayer, Game, InputError, Rules, quoted, read_seed

from .._common.notes import note
from .._common.sampling import sample_rows


class OwnPlayer(BuiltInPlayer):
    """Unless it has `probabilities`, it gives one position one answer, so exact evaluation need not ask twice."""

    searches = False  # and so has a budget
    is_consistent = True  # whether it runs none of the user's code

    def __init__(self, name: str, game: Game[Any]) -> None:
        self.name = name
        self.game = game

    def is_slow(self, rules: Rules) -> bool:
        return self.searches

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        if game.name != self.game.name:
            raise InputError(f'the player "{self.name}" is for {self.game.name}, not {game.name}')

    def __repr__(self) -> str:
        return f"<player {self.name}>"


class ReplyingPlayer(OwnPlayer):
    """A language model. `replies` counts its `decisions`, and the `second_tries` and `random_moves` among them."""

    is_consistent = False

    def __init__(self, name: str, game: Game[Any]) -> None:
        super().__init__(name, game)
        self.replies = Counter(decisions=0, second_tries=0, random_moves=0)


@contextlib.contextmanager
def counted_replies(players: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Yield a dict that gets the first player's `replies` in the block, if it has any. Anyone's bad ones get a note."""
    before = {id(one): (one, one.replies.copy()) for one in players if isinstance(one, ReplyingPlayer)}
    results: dict[str, Any] = {}
    yield results
    for player, earlier in before.values():
        counts = {name: count - earlier[name] for name, count in player.replies.items()}
        if player is players[0]:
            results["replies"] = counts
        if counts["second_tries"]:
            note(
                f"{quoted(player.name)} needed a second try in {counts['second_tries']:,} of {counts['decisions']:,} "
                f"decisions, and had a move made for it in {counts['random_moves']:,}."
            )


class Sampling:
    """A player that draws its actions from its `probabilities`."""

    _generator: np.random.Generator

    def seed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(None if seed is None else read_seed(seed))

    def probabilities(self, observations: Array, masks: Array) -> Array:
        raise NotImplementedError

    def act(self, observations: Array, masks: Array) -> Array:
        return sample_rows(self.probabilities(observations, masks), self._generator)


def observation_size(game: Game[Any], rules: Rules) -> int:
    return game.observation_size(game.pack(rules)[0])


def searches(player: object) -> bool:
    return isinstance(player, OwnPlayer) and player.searches


def is_slow(player: object, rules: Rules) -> bool:
    """Whether it gets fewer games by default."""
    return isinstance(player, OwnPlayer) and player.is_slow(rules)
