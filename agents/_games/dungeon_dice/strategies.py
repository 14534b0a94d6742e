"""Solved ways to play, and looking positions up in them."""

from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, InputError
from dungeon_envs._core.contract import CHANCE, DECIDING, is_over
from dungeon_envs._core.driver import outcome
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.observation import restore
from dungeon_envs._games.dungeon_dice.rules import is_legal, play
from dungeon_envs._games.dungeon_dice.state import ACTIONS, TURN_START
from dungeon_envs._jit.compiling import Record, entry, inline, kernel

from .chain import BestPlay, Chain
from .graph import junction_key

_NO_ROWS = np.empty((0, ACTIONS))
_NO_DRAWS = np.empty(0)


class _Tables(NamedTuple):
    """What the kernel reads. A *plan* is a best turn, given by its value of each target; a score has one or several."""

    keys: Array  # of the junctions after the start
    twins: Array
    endings: Array  # the target of each ending, by the cards gained and the rival challenged; or -1
    first_plan: Array  # of each score, and one more
    weights: Array
    values: Array
    visits: Array


@inline
def junction_at(tables: _Tables, key: int) -> int:
    """The first twin of the junction with this key, or -1."""
    place = 0
    span = len(tables.keys)
    while span > 1:
        half = span >> 1
        place += half * (tables.keys[place + half] <= key)  # with no branch to mispredict
        span -= half
    return int(tables.twins[1 + place]) if tables.keys[place] == key else -1


@inline
def score_at_turn_start(params: Record, state: Record) -> int:
    score = 0
    for seat in range(params.players):
        cards = state.cards[seat] + (state.carried if seat and seat == state.target else 0)
        if cards >= params.goal:
            return -1
        score = score * params.goal + cards
    return score


@kernel
def find_targets(params: Record, states: Array, tables: _Tables, mask: Array, actions: Array, targets: Array) -> int:
    """List the actions that the rules and the mask allow in `states[0]`, and their targets. Returns a count, or -1."""
    state = states[0]
    after = states[1]
    count = 0
    for action in range(ACTIONS):
        if mask[action] and is_legal(params, state, action):
            states[1] = state
            play(params, after, action)
            if after.status == CHANCE:
                target = junction_at(tables, junction_key(params, after))
            else:
                target = tables.endings[min(after.cards[0] - state.cards[0], params.goal), state.target]
            if target < 0:
                return -1
            actions[count] = action
            targets[count] = target
            count += 1
    return count


@inline
def best_of(values: Array, targets: Array, count: int) -> int:
    """Of equals, the first with the lowest target, as in the solver's own graph."""
    best = 0
    for index in range(1, count):
        lead = values[targets[index]] - values[targets[best]]
        if lead > 0 or (lead == 0 and targets[index] < targets[best]):
            best = index
    return best


@kernel
def weigh_plans(params: Record, state: Record, tables: _Tables, first: int, last: int, shares: Array) -> None:
    """The probability that each plan is the one being followed, given that the turn has come this far."""
    if state.target > 0:
        state.carried -= params.challenge_cards  # as it was at the junction before this decision
    junction = 0 if state.phase == TURN_START else max(junction_at(tables, junction_key(params, state)), 0)
    total = 0.0
    for plan in range(first, last):
        total += tables.weights[plan] * tables.visits[plan, junction]
    for plan in range(first, last):
        shares[plan - first] = tables.weights[plan] * (tables.visits[plan, junction] / total if total else 1.0)


@entry
def _look_up(
    all_params: Array,
    states: Array,
    tables: _Tables,
    observations: Array,
    masks: Array,
    draws: Array,
    actions: Array,
    targets: Array,
    shares: Array,
    chosen: Array,
    probabilities: Array,
    values: Array,
) -> bool:
    """Fills in `chosen`, and those of `probabilities` and `values` that have rows. False for a wrong observation.

    `states`, `actions`, `targets` and `shares` are scratch space.
    """
    params = all_params[0]
    state = states[0]
    for row in range(len(observations)):
        if not restore(params, state, observations[row]):
            return False
        if len(values) and is_over(state):  # a game that is over offers action 0, which is worth its result
            values[row, 0] = outcome(params, state, 0)
        if state.status != DECIDING or state.to_move != 0:
            continue
        score = score_at_turn_start(params, state)
        count = find_targets(params, states, tables, masks[row], actions, targets)
        if score < 0 or count < 0:
            return False
        first, last = tables.first_plan[score], tables.first_plan[score + 1]
        shares[0] = 1
        left = draws[row] if len(draws) else 0.0
        if last - first > 1:
            weigh_plans(params, state, tables, first, last, shares)
        for plan in range(first, last if count else first):
            action = actions[best_of(tables.values[plan], targets, count)]
            share = shares[plan - first]
            if left >= 0 and share > 0:
                chosen[row] = action
            left -= share
            if len(probabilities):
                probabilities[row, action] += share
        for index in range(count if len(values) else 0):
            values[row, actions[index]] = tables.values[first, targets[index]]
    return True


class Strategy:
    """`scores` and `weights` are those of each plan, where some scores have several."""

    def __init__(
        self, chain: Chain, plans: BestPlay, scores: Array | None = None, weights: Array | None = None
    ) -> None:
        scores = np.arange(chain.size) if scores is None else scores
        weights = np.ones(chain.size) if weights is None else weights
        self.chain = chain
        self._all_params = GAME.pack(chain.rules)
        changes = chain.graph.endings
        self.turns = np.zeros((chain.size, len(changes)))
        np.add.at(self.turns, scores, weights[:, None] * chain.turns(plans.visits))

        endings = np.full((chain.rules.goal + 1, chain.players), -1)
        endings[changes[:, 0], (changes < 0).argmax(axis=1)] = chain.junctions + np.arange(len(changes))
        first_plan = np.searchsorted(scores, np.arange(chain.size + 1))
        self._tables = _Tables(chain.graph.keys, chain.graph.twins, endings, first_plan, weights, *plans)
        self._most_plans = int(np.diff(first_plan).max())

    @property
    def values(self) -> Array:
        """Of each target, for each plan."""
        return self._tables.values

    def mixed_scores(self) -> Array:
        return np.flatnonzero(np.diff(self._tables.first_plan) > 1)

    def act(self, observations: Any, masks: Any, draws: Array = _NO_DRAWS) -> Array:
        """`draws` has a random number from 0 to 1 for each row, where the strategy mixes."""
        return self._look_up(observations, masks, draws, _NO_ROWS, _NO_ROWS)

    def probabilities(self, observations: Any, masks: Any) -> Array:
        probabilities = np.zeros((len(observations), ACTIONS))
        chosen = self._look_up(observations, masks, _NO_DRAWS, probabilities, _NO_ROWS)
        has_no_move = ~probabilities.any(axis=1)
        probabilities[has_no_move, chosen[has_no_move]] = 1  # a finished game offers action 0
        return probabilities

    def action_values(self, observations: Any, masks: Any = None) -> Array:
        """In the envs' rewards, or NaN. For a strategy with one plan at each score."""
        values = np.full((len(observations), ACTIONS), np.nan)
        allowed = np.ones(values.shape, bool) if masks is None else masks
        self._look_up(observations, allowed, _NO_DRAWS, _NO_ROWS, values)
        return values

    def _look_up(self, observations: Any, masks: Any, draws: Array, probabilities: Array, values: Array) -> Array:
        batch, all_params = GAME.read_observations(observations)
        if all_params.tobytes() != self._all_params.tobytes():
            raise InputError("these observations are from other rules than the ones that were solved")
        legal = GAME.read_masks(masks, len(batch), all_params[0])
        chosen = np.zeros(len(batch), np.int64)
        states = np.zeros(2, GAME.state_dtype)
        scratch = np.empty(ACTIONS, np.int64), np.empty(ACTIONS, np.int64), np.empty(self._most_plans)
        if not _look_up(all_params, states, self._tables, batch, legal, draws, *scratch, chosen, probabilities, values):
            raise GAME.not_an_observation()
        return chosen
