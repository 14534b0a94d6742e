"""Any game as pure functions in the style of Pgx. Episodes, illegal actions and rewards are as in `_core/driver.py`."""

import contextlib
import dataclasses
import functools
from typing import Any, Self

import jax
import jax.numpy as jnp

from .._core.contract import CHANCE, FINISHED, TRUNCATED
from .._core.jax_rules import Tensor, select
from .._core.registry import find_game
from .._input.errors import InputError, InputTypeError

_INVALID = TRUNCATED + 1  # the status of a state that came from an observation of other rules


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    """One game of a `JaxEnv`. It is a pytree, so `jit`, `vmap` and `scan` take it.

    Attributes:
        current_player: The seat that is to move. Seat 0 starts.
        observation: What that seat sees.
        legal_action_mask: That seat's legal actions. A finished game offers action 0, and an afterstate none.
        rewards: What the last step paid each seat.
        terminated: Whether the game has ended.
        truncated: Whether the game was cut off at `max_turns`.
    """

    current_player: Tensor
    observation: Tensor
    legal_action_mask: Tensor
    rewards: Tensor
    terminated: Tensor
    truncated: Tensor
    _game: Any

    @property
    def is_chance(self) -> Tensor:
        """Whether this is an afterstate, where a tile, a roll or a challenge is due. `step` never gives one."""
        return self._game.status == CHANCE

    @property
    def is_valid(self) -> Tensor:
        """False where a traced `from_observation` met an observation that these rules cannot give.

        Such a state is terminated, and its rewards are NaN. So are those of every state that follows from it.
        """
        return self._game.status != _INVALID

    def replace(self, **changes: Any) -> Self:
        """Give a copy with some fields changed."""
        return dataclasses.replace(self, **changes)


with contextlib.suppress(ImportError):  # Flax is optional, and saves only the classes that are registered with it
    from flax import serialization

    serialization.register_serialization_state(  # type: ignore[no-untyped-call]
        State,
        lambda state: serialization.to_state_dict(vars(state)),
        lambda state, saved: State(**serialization.from_state_dict(vars(state), saved)),
    )


def _in_jax(state: State) -> State:
    """A state that was restored from a file holds NumPy's arrays, which the rules cannot update."""
    converted: State = jax.tree.map(jnp.asarray, state)
    return converted


def _whole(number: Tensor, what: str) -> Tensor:
    if not jnp.issubdtype(jnp.result_type(number), jnp.integer):
        raise InputTypeError(f"{what} must be of an integer type, not {jnp.result_type(number)}")
    given = jnp.asarray(number, jnp.result_type(number))
    narrow = given.astype(jnp.int32)
    return jnp.where(narrow == given, narrow, -1)  # a 64-bit number must not wrap round to a legal one


def _in_32_bits(array: Tensor) -> Tensor:
    """With `jax_enable_x64`, sums and Python's numbers have 64 bits. A state must keep its types from step to step."""
    return jnp.asarray(array, jnp.int32) if jnp.result_type(array) == jnp.int64 else array


def _without_moves_at_chance(state: State) -> State:
    return state.replace(legal_action_mask=state.legal_action_mask & ~state.is_chance)


class JaxEnv:
    """A game as pure JAX functions, which a game module's `jax_env` gives. You move for every seat.

    Each function takes one game, so use `jax.vmap` for a batch. States hold 32-bit numbers, also with `jax_enable_x64`.

    Attributes:
        id: The game's env id.
        num_players: The number of seats.
        num_actions: The size of the action space.
        observation_shape: The shape of one observation.
        num_outcomes: The most outcomes that one chance event has.
    """

    def __init__(self, game: str, *, reward: str | None = None, pool: int | None = None, **rules: Any) -> None:
        found = find_game(game)
        checked = found.read_rules(rules, beside=JaxEnv.__init__)
        self._pays_outcome = found.read_reward(checked, reward) == "outcome"
        self._rules = found.jax_rules(checked, pool)
        (params,) = found.pack(checked)
        self.id = found.env_id
        self.num_players = checked.players
        self.num_actions = found.action_count(params)
        self.observation_shape = (found.observation_size(params),)
        self.num_outcomes = self._rules.num_outcomes
        self._rules_size = found.set_size(params)  # the numbers at the start of an observation that state the rules

    def init(self, key: Tensor) -> State:
        """Begin a game from a random key, and give its first `State`."""
        game = self._rules.begin(key)
        game = self._drawn(game, jax.random.fold_in(key, 1))
        return self._state(game, jnp.zeros(self.num_players))

    def step(self, state: State, action: Tensor, key: Tensor | None = None) -> State:
        """Take an action, settle the chance that follows it, and give the next `State`.

        An illegal action forfeits the game. A game that is over stays as it is, and pays nothing more.

        Args:
            state: The game.
            action: The action of its `current_player`.
            key: A new random key, for the roll or the tile.

        Raises:
            TypeError: There is no key, or the action is not an integer.
        """
        if key is None:
            raise InputTypeError(f"{self.id} has chance, so a step needs a key: env.step(state, action, key)")
        state = _in_jax(state)
        action = _whole(action, "an action")
        return self._after_action(state, action, self._drawn(self._rules.play(state._game, action), key))

    def play(self, state: State, action: Tensor) -> State:
        """Take an action, and stop where chance is due. With `resolve`, it pays the same rewards as `step`."""
        state = _in_jax(state)
        action = _whole(action, "an action")
        return _without_moves_at_chance(self._after_action(state, action, self._rules.play(state._game, action)))

    def chance_probabilities(self, state: State) -> Tensor:
        """Give the probability of each of the `num_outcomes`. Where no chance is due, outcome 0 has it all."""
        probabilities = self._rules.outcomes(_in_jax(state)._game)[1]
        return jnp.where(state.is_chance, probabilities, jnp.arange(self.num_outcomes) == 0).astype(jnp.float32)

    def resolve(self, state: State, outcome: Tensor) -> State:
        """Settle the chance that is due, and give the next `State`.

        Args:
            state: An afterstate, from `play` or `from_observation`.
            outcome: A tile's number, or for dice an index into `Position.chance_outcomes()`. An outcome that cannot
                happen now changes nothing and pays nothing.
        """
        before = _in_jax(state)._game
        outcome = _whole(outcome, "an outcome")
        codes, probabilities = self._rules.outcomes(before)
        happens = state.is_chance & (outcome >= 0) & (outcome < self.num_outcomes) & (probabilities[outcome] > 0)
        game = select(happens, self._rules.resolve(before, codes[outcome]), before)
        rewards = self._rewards(before, game, jnp.zeros(self.num_players, bool))
        return _without_moves_at_chance(self._state(game, jnp.where(happens, rewards, 0)))

    def from_observation(self, observation: Tensor) -> State:
        """Rebuild a `State` from one observation of this env's rules, with the observer in seat 0.

        Traced values cannot raise an error. So under `jit` or `vmap`, a wrong observation gives a state whose
        `is_valid` is false.

        Raises:
            ValueError: The observation has the wrong shape, comes from other rules, or shows no position. Or the env
                has generated tile sets, which this function does not take.
        """
        if jnp.shape(observation) != self.observation_shape:
            raise InputError(
                f"an observation under these rules is shaped {self.observation_shape}, not {jnp.shape(observation)}. "
                "For a batch, use jax.vmap."
            )
        if isinstance(observation, jax.core.Tracer):
            game, has_our_rules, is_possible = self._restored(observation)
            game = game._replace(status=jnp.where(has_our_rules & is_possible, game.status, _INVALID))
        else:
            with jax.ensure_compile_time_eval():  # also for a constant inside a jitted function
                game, has_our_rules, is_possible = self._restored(jnp.asarray(observation))
            if not has_our_rules:
                raise InputError("this observation is from other rules than this env's. Make a jax_env with its rules.")
            if not is_possible:
                raise InputError(f"this is not an observation of {self.id}")
        state = _without_moves_at_chance(self._state(game, jnp.zeros(self.num_players)))
        return state.replace(observation=jnp.where(state.is_valid, state.observation, jnp.nan))

    def observe(self, state: State, player_id: Tensor | None = None) -> Tensor:
        """Give what the seat `player_id` sees. By default, that is the seat to move."""
        seat = state.current_player if player_id is None else _whole(player_id, "a seat")
        return self._rules.observe(_in_jax(state)._game, seat)

    @functools.partial(jax.jit, static_argnums=0)
    def _restored(self, observation: Tensor) -> tuple[Any, Tensor, Tensor]:
        """The game that an observation shows, whether it states our rules, and whether that game looks like it."""
        observation = observation.astype(jnp.float32)
        game = self._rules.restore(observation)
        again = self._rules.observe(game, jnp.int32(0))
        has_our_rules = (again[: self._rules_size] == observation[: self._rules_size]).all()
        is_possible = jnp.allclose(again, observation, rtol=0.01, atol=0.01)  # a replay buffer may keep 16 bits
        return game, has_our_rules, is_possible

    def _after_action(self, state: State, action: Tensor, after: Any) -> State:
        """`after` is where the action leads, if it is legal."""
        before = state._game
        was_over = before.status >= FINISHED
        legal = (action >= 0) & (action < self.num_actions) & state.legal_action_mask[action]
        stopped = before._replace(status=jnp.maximum(before.status, FINISHED))
        game = select(legal & ~was_over, after, stopped)
        offenders = ~legal & (jnp.arange(self.num_players) == before.to_move)
        return self._state(game, jnp.where(was_over, 0, self._rewards(before, game, offenders)))

    def _drawn(self, game: Any, key: Tensor) -> Any:
        return select(game.status == CHANCE, self._rules.resolve(game, self._rules.draw(game, key)), game)

    def _rewards(self, before: Any, game: Any, offenders: Tensor) -> Tensor:
        if not self._pays_outcome:
            tallies = jnp.where(offenders, self._rules.worst_tally(game), self._rules.tallies(game))
            return tallies - self._rules.tallies(before)
        winners = jnp.where(offenders.any(), ~offenders, self._rules.winners(game))
        shares = jnp.where(winners, 1 / winners.sum(), -1 / (~winners).sum())
        return jnp.where((game.status == FINISHED) & ~winners.all(), jnp.where(offenders, -1, shares), 0)

    def _state(self, game: Any, rewards: Tensor) -> State:
        game = jax.tree.map(_in_32_bits, game)
        is_invalid = game.status == _INVALID
        only_action_0 = jnp.arange(self.num_actions) == 0
        return State(
            current_player=game.to_move,
            observation=self._rules.observe(game, game.to_move),
            legal_action_mask=jnp.where(game.status >= FINISHED, only_action_0, self._rules.legal(game)),
            rewards=jnp.where(is_invalid, jnp.nan, rewards).astype(jnp.float32),
            terminated=(game.status == FINISHED) | is_invalid,
            truncated=game.status == TRUNCATED,
            _game=game,
        )
