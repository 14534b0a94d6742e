"""One game, a move or a chance event at a time, for tree search."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np

from .._input.arrays import observed_array, read_action
from .._input.checks import is_list, normalised, quoted, whole
from .._input.errors import InputError
from .._jit.compiling import Array
from . import planning
from .batch import NO_FIXED_CHANCE, GameBatch
from .contract import CHANCE, DECIDING, FINISHED, TRUNCATED
from .copying import pick
from .game import Game, Rules
from .rng import read_seed
from .usage import Usage


def _as_named(outcome: Any) -> Any:
    """An outcome as `chance_outcomes` would spell it."""
    if isinstance(outcome, np.ndarray):
        outcome = outcome.tolist()
    if not is_list(outcome):
        return normalised(outcome) if isinstance(outcome, str) else outcome
    for face in outcome:
        if not isinstance(face, Real):
            raise InputError(
                f"{quoted(outcome)} cannot happen here: a die is written as a number, not as {quoted(face)}"
            )
    return tuple(sorted(outcome))


class Position:
    """One game to search from, a move or a chance event at a time.

    Get one from `env.unwrapped.position()`, or from a game module's `from_observation()`. `play`, `force`, `draw` and
    `redraw` change the position in place and return it, so `copy` it to branch. `str()` gives it as text.
    """

    def __init__(
        self,
        game: Game[Any],
        rules: Rules | None,
        all_params: Array,
        states: Array,
        outcome: bool,
        usage: Usage | None,
    ) -> None:
        self._game = game
        self._rules = rules
        self._all_params = all_params
        self._states = states
        self._pays_outcome = outcome
        self._usage = usage
        self._players = int(all_params["players"][0])
        self._action_count = game.action_count(all_params[0])

    @property
    def players(self) -> int:
        """The number of seats."""
        return self._players

    @property
    def to_move(self) -> int:
        """The seat that is to move, or whose chance event is due."""
        return int(self._states["to_move"][0])

    @property
    def is_chance(self) -> bool:
        """Whether a tile, a roll or a challenge is due."""
        return bool(self._states["status"][0] == CHANCE)

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, or was cut off at `max_turns`."""
        return bool(self._states["status"][0] >= FINISHED)

    def copy(self) -> Self:
        """Make an independent position with the same hidden future."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _states=self._states.view(np.uint8).copy().view(self._states.dtype))
        return twin

    __copy__ = copy

    def redraw(self, seed: int | None = None) -> Self:
        """Draw a new hidden future from `seed`: the luck to come, and rivals' unseen placements in this round."""
        sequence = np.random.SeedSequence(None if seed is None else read_seed(seed))
        words = sequence.generate_state(1 + self._players, np.uint64).tolist()
        self._states["chance_rng"]["state"] = words.pop()
        if self._game.simultaneous and not self.is_over:
            moved = self.to_move
            self._states["to_move"] = 0
            for word in words[:moved]:
                legal = self.legal_actions()
                self.play(legal[word % len(legal)])
        return self

    def action_mask(self) -> Array:
        """Give a bool for each action that says whether it is legal. None is, unless a decision is due."""
        masks = np.zeros((1, self._action_count), np.int8)
        if self._states["status"][0] == DECIDING:
            planning.mask_all(self._all_params, self._states, masks)
        return np.asarray(masks[0].view(bool))

    def legal_actions(self) -> list[int]:
        """List the legal actions. There are none, unless a decision is due."""
        legal: list[int] = self.action_mask().nonzero()[0].tolist()
        return legal

    def play(self, action: int) -> Self:
        """Take an action, and stop at the next decision, chance event or ending.

        Raises:
            ValueError: The action is illegal, chance is due, or the game is over.
        """
        action = read_action(action, self._action_count)
        if not self.action_mask()[action]:
            if self.is_over:
                raise InputError("the game is over")
            if self.is_chance:
                raise InputError("chance is due: call force() or draw() first")
            raise InputError(self._game.refusal(self._all_params[0], self._states[0], action))
        return self._move(action)

    def chance_outcomes(self) -> list[tuple[Hashable, float]]:
        """List the outcomes of the chance event that is due, if there is one.

        Returns:
            Pairs of an outcome and its probability. An outcome is a tile's number, a tuple of the faces rolled, or
            "success" or "failure" for a challenge.
        """
        return list(self._outcomes().values())

    def force(self, outcome: Any) -> Self:
        """Settle the chance event that is due with one of its `chance_outcomes`. Faces may come in any order.

        Raises:
            ValueError: No chance event is due, or it cannot have this outcome.
        """
        if not self.is_chance:
            raise InputError("no chance event is due")
        wanted = _as_named(outcome)
        for code, (name, _) in self._outcomes().items():
            if name == wanted:
                return self._move(code)
        raise InputError(
            f"{quoted(outcome)} cannot happen here. What can: {quoted([name for name, _ in self.chance_outcomes()])}"
        )

    def draw(self) -> Self:
        """Let the hidden future settle any chance event that is due."""
        while self.is_chance:
            self._move(self._next_outcome())
        return self

    def returns(self) -> list[float]:
        """Give the sum of each seat's rewards so far."""
        totals = np.zeros((1, self._players))
        planning.returns_all(self._all_params, self._states, self._pays_outcome, totals)
        return list(totals[0].tolist())

    def observation(self, seat: int | None = None) -> Array:
        """Give what a seat sees. By default, that is the seat to move."""
        seat = self.to_move if seat is None else whole(seat, 0, self._players - 1, "seat")
        out = np.empty((1, self._game.observation_size(self._all_params[0])), np.float32)
        planning.observe_all(self._all_params, self._states, np.array([seat]), out)
        return np.asarray(out[0])

    def view(self) -> dict[str, Any]:
        """Give the position as JSON-ready data, as an env's `view` does."""
        return self._game.view(self._all_params[0], self._states[0])

    def describe(self, action: int) -> str:
        """Put an action into the game's words."""
        return self._game.action_words(self._all_params[0], self._states[0], read_action(action, self._action_count))

    def picture(self) -> Array:
        """Draw the position as an RGB array."""
        return self._game.picture(self._rules, self._all_params[0], self._states[0])

    def __str__(self) -> str:
        return self._game.text(self._rules, self._all_params[0], self._states[0])

    def _outcomes(self) -> Mapping[int, tuple[Hashable, float]]:
        return self._game.chance_outcomes(self._all_params[0], self._states[0]) if self.is_chance else {}

    def _next_outcome(self) -> int:
        return planning.draw_one(self._all_params, self._states, NO_FIXED_CHANCE)

    def _move(self, event: int) -> Self:
        planning.move_all(self._all_params, self._states, np.array([event]))
        if self._usage:
            self._usage.add_calls(1)
        return self


def position_at(batch: GameBatch, index: int, seed: int | None, usage: Usage | None = None) -> Position:
    """A copy of one game of a batch, which knows nothing of that game's own future."""
    all_params, states = (np.array([record]) for record in batch.records(index))
    position = Position(batch.game, batch.rules, all_params, states, batch.reward == "outcome", usage or Usage())
    return position.redraw(seed)


def opening(game: Game[Any], rules: Rules, deal_seed: int = 0) -> Position:
    """The start of the episode that `GameBatch.deal` makes from `deal_seed`, before any tile or die.

    It is for our own use, so its moves are nobody's calls of the simulator.
    """
    batch = GameBatch(game, rules, every_seat=True)
    batch.states["episode_rng"]["state"] = deal_seed
    planning.begin_one(batch.all_params, batch.states, batch.setup)
    return Position(game, rules, batch.all_params, batch.states, batch.reward == "outcome", None)


def draw_outcome(position: Position) -> Hashable:
    """Let the hidden future decide the one chance event that is due, and return its outcome."""
    code = position._next_outcome()
    outcome = position._outcomes()[code][0]
    position._move(code)
    return outcome


def game_of(position: Position) -> Game[Any]:
    return position._game


def records_of(position: Position) -> tuple[Array, Array]:
    """Copies of its params and its state, each as an array of one."""
    return pick(position._all_params, np.zeros(1, np.int64)), position.copy()._states


def was_cut_off(position: Position) -> bool:
    return bool(position._states["status"][0] == TRUNCATED)


def pinned_rules(position: Position) -> Rules:
    """Rules that give this very position, where an opening's own would give another in each episode."""
    rules: Rules = position._game.pinned(position._rules, position._all_params[0])
    return rules


def unpack(game: Game[Any], observation: object) -> tuple[Array, Array]:
    """The params and the state that one observation shows, each as an array of one, with the observer in seat 0."""
    array = observed_array(observation)
    if array.ndim != 1:
        raise InputError(f"a position comes from one observation, not an array shaped {array.shape}")
    batch, all_params = game.read_observations(array[None])
    states = np.zeros(1, game.state_dtype)
    if not planning.restore_one(all_params, states, batch[0]):
        raise game.not_an_observation()
    return all_params, states


def position_from(game: Game[Any], observation: object, seed: int | None) -> Position:
    all_params, states = unpack(game, observation)
    return Position(game, None, all_params, states, bool(all_params["players"][0] > 1), Usage()).redraw(seed)
