"""Choosing moves with the network, and turning the steps that follow into what an update needs. All in NumPy."""

import collections
import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, Game, in_threads, shares_of

from ..._common.sampling import sample_rows, softmax
from ..._contracts.moves import Moves, on_grid
from ..._contracts.policies import Weights
from ..._players.move_network.forward import score
from ..._players.move_network.inputs import describe, pieces_of
from ..._players.move_network.packing import pack
from .settings import MovePPOSettings


class Shortlist(NamedTuple):
    """The likeliest moves of some positions. Sampling and the update both treat the rest as masked."""

    context: Array
    features: Array
    tokens: Array
    actions: Array
    gains: Array
    probabilities: Array  # 0 where a position has fewer moves
    values: Array  # with the gains

    def expected(self) -> Array:
        return np.asarray((self.probabilities * self.values).sum(axis=1))


def _joined(parts: Sequence[Shortlist]) -> Shortlist:
    return parts[0] if len(parts) == 1 else Shortlist._make(map(np.concatenate, zip(*parts, strict=True)))


class Rollout(NamedTuple):
    """What an update needs: a row for each step, with a column for each move of its shortlist, or one for the pick."""

    context: Array
    features: Array
    tokens: Array
    old_probabilities: Array
    advantages: Array  # each move's value less its position's
    picks: Array  # the column of the move that was played
    surprises: Array  # what the pick's return adds to its value, times `surprise_weight`
    targets: Array  # for the critic
    value_weights: Array  # how much each move's value counts in what the critic is judged by


def move_returns(
    rewards: Array, ended: Array, chosen: Array, expected: Array, gamma: float, gae_lambda: float
) -> Array:
    """The lambda-return of each chosen move, with the luck of later choices taken out.

    `chosen` has the chosen moves' values, and `expected` the positions', with one more row for where play stopped.
    """
    returns = np.empty_like(chosen)
    surprise = np.zeros_like(chosen[0])
    for step in reversed(range(len(rewards))):
        returns[step] = rewards[step] + gamma * ~ended[step] * (expected[step + 1] + gae_lambda * surprise)
        surprise = returns[step] - chosen[step]
    return returns


class Stopwatches(collections.defaultdict[str, float]):
    """The seconds that each part of the work has taken."""

    def __init__(self, *_: object) -> None:
        super().__init__(float)

    @contextlib.contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self[part] += time.perf_counter() - began


class Collector:
    """For one rollout: call `choose` and then `record` for each step, and `finish` at the end."""

    def __init__(
        self,
        game: Game[Any],
        rivals: bool,
        weights: Weights,
        settings: MovePPOSettings,
        seconds: Stopwatches,
        threads: int = 1,
    ) -> None:
        self._game = game
        self._rivals = rivals
        self._network = pack(weights)
        self._settings = settings
        self._seconds = seconds
        self._threads = threads
        self._shortlists: list[Shortlist] = []
        self._picks: list[Array] = []
        self._rewards: list[Array] = []
        self._ended: list[Array] = []

    def choose(self, observations: Array, masks: Array, generator: np.random.Generator) -> Array:
        listed = self._shortlist(observations, masks)
        picks = sample_rows(listed.probabilities, generator)
        self._shortlists.append(listed)
        self._picks.append(picks)
        return np.asarray(listed.actions[np.arange(len(picks)), picks])

    def record(self, rewards: Array, ended: Array) -> None:
        """A truncated game counts as ended: the rules call it a tie."""
        gains = self._shortlists[-1].gains[np.arange(len(rewards)), self._picks[-1]]
        self._rewards.append((1 - self._settings.shaping) * rewards + gains)
        self._ended.append(ended)

    def finish(self, observations: Array, masks: Array, normalise: bool = True) -> tuple[Rollout, float | None]:
        """From where play has stopped. Also gives the share of the returns' variance that the critic explains."""
        settings = self._settings
        by_step = (len(self._picks), len(observations))
        listed = _joined(self._shortlists)
        picks = np.concatenate(self._picks)[:, None]
        is_pick = np.arange(listed.probabilities.shape[1]) == picks

        expected = listed.expected()
        judged = listed.values[is_pick] if settings.move_values else expected
        ahead = np.append(expected, self._shortlist(observations, masks).expected()).reshape(-1, len(observations))
        rewards = np.stack(self._rewards)
        ended = np.stack(self._ended)
        returns = move_returns(
            rewards, ended, judged.reshape(by_step), ahead, settings.gamma, settings.gae_lambda
        ).ravel()

        spread = (returns - expected).std() + 1e-6 if normalise else 1.0
        if settings.move_values:
            advantages = listed.values - expected[:, None]
            trust = settings.surprise_weight
            value_weights = is_pick.astype(np.float32)
        else:
            advantages = np.zeros_like(listed.values)
            trust = 1.0
            value_weights = listed.probabilities
        rollout = Rollout(
            context=listed.context,
            features=listed.features,
            tokens=listed.tokens,
            old_probabilities=listed.probabilities,
            advantages=advantages / spread,
            picks=picks,
            surprises=(returns - judged)[:, None] * (trust / spread),
            targets=returns - (value_weights * listed.gains).sum(axis=1),
            value_weights=value_weights,
        )
        return rollout, float(1 - (returns - judged).var() / returns.var()) if returns.var() else None

    def _shortlist(self, observations: Array, masks: Array) -> Shortlist:
        def of_share(rows: slice) -> list[Shortlist]:
            seconds = self._seconds if rows.start == 0 else Stopwatches()  # the first thread's time stands for all
            lists = []
            for piece in pieces_of(masks[rows]):
                with seconds.timing("features"):
                    moves = describe(
                        self._game, observations[rows][piece], masks[rows][piece], self._rivals, thinned=True
                    )
                with seconds.timing("policy"):
                    lists.append(self._likeliest(moves))
            return lists

        by_thread = in_threads(of_share, shares_of(len(masks), self._threads))
        return _joined([one for lists in by_thread for one in lists])

    def _likeliest(self, moves: Moves) -> Shortlist:
        logits, values = score(self._network, moves)
        if not np.isfinite(logits).all():
            raise FloatingPointError("the policy's output is not a finite number")
        grid = moves.best(logits, self._settings.shortlist)
        gains = on_grid(moves.gains, grid, 0) * np.float32(self._settings.shaping)
        features = moves.features.take(grid, axis=0)
        tokens = moves.tokens.take(grid, axis=0)
        actions = moves.actions[grid]
        probabilities = softmax(on_grid(logits, grid))
        return Shortlist(
            moves.context, features, tokens, actions, gains, probabilities, on_grid(values, grid, 0) + gains
        )
