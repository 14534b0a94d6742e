"""`exact_model`: a game against fixed opponents as a table, and any policy's true values in it."""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from dungeon_envs._api import (
    Array,
    InputError,
    InputTypeError,
    find_game,
    flag,
    mark_game_knowledge,
    name_of,
    quoted,
    without_torch,
)

from .._common import progress
from .._common.notes import each_note_once
from .._contracts.dynamics import Dynamics
from .._contracts.registry import support_for
from .._contracts.value_tables import PositionTable
from .._players.asking import SUM_TOLERANCE, probabilities_of
from .._players.loading import Loading, find_player
from .matches import as_list, match_rules

_POSITIONS_AT_ONCE = 2**13


class _Moves:
    """The legal actions of all positions as one list, since nearly all of a dice table's entries are illegal."""

    def __init__(self, masks: Array) -> None:
        self._shape = masks.shape
        self._places = np.flatnonzero(masks)
        self.positions = self._places // masks.shape[1]

    def taken_from(self, table: Array) -> Array:
        return table.take(self._places)

    def as_table(self, numbers: Array, illegal: int = 0) -> Array:
        table = np.full(self._shape, illegal, numbers.dtype) if illegal else np.zeros(self._shape, numbers.dtype)
        table.put(self._places, numbers)
        return table


class PolicyValues:
    """A policy's true values, from `ExactModel.evaluate`.

    They are in the units of the env's reward, with no discount and no limit on turns. Where a lone dice player may
    never escape, its value is minus infinity. A position that can come back for ever has infinite visits.

    Attributes:
        score: The mean return of a game, averaged over the seats.
        regret: The best response's score less this one.
        visits: How often a game meets each position.
        values: The mean of the rewards still to come from each position.
    """

    def __init__(self, dynamics: Dynamics, moves: _Moves, probabilities: Array) -> None:
        self._dynamics = dynamics
        self._moves = moves
        self.values, self.visits = dynamics.values_and_visits(probabilities)
        firsts = dynamics.starts > 0  # elsewhere, an infinite value must not count
        self.score = float(dynamics.start_reward + dynamics.starts[firsts] @ self.values[firsts])
        self.regret = max(dynamics.best_score - self.score, 0.0)

    @functools.cached_property
    def action_values(self) -> Array:
        """The mean of the rewards still to come after each action, shaped (positions, actions). 0 if it is illegal."""
        return self._moves.as_table(self._move_values())

    @functools.cached_property
    def advantages(self) -> Array:
        """Each action's value less its position's, shaped (positions, actions). 0 if it is illegal."""
        move_values = self._move_values()
        baselines = self.values[self._moves.positions]
        differ = move_values != baselines  # two infinite values have no difference
        return self._moves.as_table(np.subtract(move_values, baselines, out=np.zeros(len(differ)), where=differ))

    def _move_values(self) -> Array:
        dynamics = self._dynamics
        return np.asarray(dynamics.rewards + (dynamics.transitions @ self.values)[dynamics.afterstates])

    def __repr__(self) -> str:
        return f"<a policy's true values: score {self.score:z.6f}, regret {self.regret:z.6f}>"


class ExactModel(PositionTable):
    """A game against fixed opponents as a Markov decision process, from `exact_model`.

    It has every position in which the player can have to move, in a fixed order, and `len(model)` counts them. An
    action leads to an *afterstate*, from which chance and the opponents lead to the player's next position. So with
    `values` for the positions, the actions are worth `rewards + (transitions @ values)[afterstates]`.

    Attributes:
        observations: The env's observation of each position.
        masks: Which actions are legal, shaped (positions, actions).
        starts: The chance that each position is a game's first, averaged over the seats. They add up to less than 1
            where an opponent can win before the player moves.
        start_reward: What those early endings add to the mean return, which is `start_reward + starts @ values`.
        rewards: The mean reward up to the next decision or the end, shaped (positions, actions). 0 if illegal.
        afterstates: Each action's row of `transitions`, shaped (positions, actions). -1 if illegal.
        transitions: The chance of each next position, as a SciPy sparse array shaped (afterstates, positions). What a
            row lacks of 1 is the chance that the game ends.
    """

    def __init__(self, dynamics: Dynamics, load_player: Callable[[Any], Any]) -> None:
        super().__init__(dynamics.observations, dynamics.masks)
        self._dynamics = dynamics
        self._load_player = load_player
        self._moves = _Moves(dynamics.masks)
        self.starts = dynamics.starts
        self.start_reward = dynamics.start_reward
        self.rewards = self._moves.as_table(dynamics.rewards)
        self.afterstates = self._moves.as_table(dynamics.afterstates.astype(np.int32), illegal=-1)
        self.transitions = dynamics.transitions

    def __repr__(self) -> str:
        return f"<exact model of {len(self):,} positions>"

    @progress.visible()
    @each_note_once()
    def evaluate(self, policy: Any) -> PolicyValues:
        """Works out a policy's true score, and its true value of every position and action.

        Args:
            policy: A player or its name, or the probability of each action as an array or tensor shaped like `masks`.

        Returns:
            Its `score`, `regret`, `visits`, `values`, `action_values` and `advantages`.

        Raises:
            ValueError: The probabilities have the wrong shape, or do not sum to 1 over the legal actions. Or the
                player acts at random and has no method `probabilities`.
        """
        is_player = hasattr(policy, "act") or isinstance(policy, str | os.PathLike)
        probabilities = self._ask(self._load_player(policy)) if is_player else self._read(policy)
        return PolicyValues(self._dynamics, self._moves, probabilities)

    def _ask(self, player: Any) -> Array:
        """The probability of each move."""
        parts = []
        doing = f"asking {quoted(name_of(player))} about every position"
        for start in progress.tracked(range(0, len(self), _POSITIONS_AT_ONCE), doing):
            rows = slice(start, start + _POSITIONS_AT_ONCE)
            masks = self.masks[rows]
            parts.append(probabilities_of(player, self.observations[rows], masks)[masks])
        return np.concatenate(parts, dtype=float)

    def _read(self, policy: Any) -> Array:
        """The probability of each move. They are scaled to sum to 1, which a softmax in float32 narrowly misses."""
        table = np.asarray(without_torch(policy))
        if table.dtype.kind not in "biuf":
            raise InputTypeError(f"a policy is a player, or an array of probabilities, not {quoted(policy)}")
        if table.shape != self.masks.shape:
            raise InputError(f"the probabilities must be shaped {self.masks.shape}, as masks is, not {table.shape}")
        if table.dtype not in (np.float32, np.float64):
            table = table.astype(np.float32)
        probabilities = self._moves.taken_from(table).astype(float)
        totals = np.bincount(self._moves.positions, probabilities)
        with_illegal = table @ np.ones(table.shape[1], table.dtype)
        is_right = (np.abs(totals - 1) <= SUM_TOLERANCE) & (np.abs(with_illegal - 1) <= SUM_TOLERANCE)
        is_right[self._moves.positions[probabilities < 0]] = False
        if not is_right.all():
            raise InputError(
                "probabilities must be 0 or more, and sum to 1 over the legal actions, but those of row "
                f"{is_right.argmin()} do not. Before a softmax, set the logits of illegal actions to minus infinity."
            )
        return np.asarray(probabilities / totals[self._moves.positions])


@progress.visible()
@each_note_once()
def exact_model(
    game: str, against: Any = None, reward: str | None = None, *, allow_code: bool = False, **rules: Any
) -> ExactModel:
    """Lists a game's positions, rewards and transitions, for one player against fixed opponents.

    It covers Dungeon Dice under any rules, and a lone tile player on a fixed set, as far as they fit in memory. Seats
    are averaged. Rewards are the env's own, with no discount and no limit on turns.

    Args:
        game: The game's name.
        against: One player for all the other seats, or a list with one for each, as objects or names. With none, the
            player is alone. An opponent that acts at random needs a method `probabilities`.
        reward: The env's name for its reward: `"outcome"` at a table, and `"turns"` or `"score"` alone. That is also
            the default.
        allow_code: Whether a policy file may import the code that it names.
        **rules: The game's rule options, such as `goal=4`.

    Returns:
        The model, with `observations`, `masks`, `starts`, `start_reward`, `rewards`, `afterstates` and `transitions`.
        Its `evaluate` gives any policy's true values.

    Raises:
        ValueError: The model would not fit in memory, or the game has none under these rules.
    """
    mark_game_knowledge()
    found = find_game(game)
    checked = match_rules(found, rules, against, beside=exact_model)
    found.read_reward(checked, reward)  # wherever there is a model, only one reward fits
    how = Loading(seed=0, allow_code=flag(allow_code, "allow_code"))
    load_player = functools.partial(find_player, game=found, rules=checked, how=how)
    opponents = [load_player(opponent) for opponent in as_list(against)]
    return ExactModel(support_for(found).solving.dynamics(checked, opponents), load_player)
