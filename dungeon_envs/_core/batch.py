"""A batch of games in play: the one door between the adapters and the kernels."""

import difflib
import functools
import operator
import os
import warnings
import weakref
from collections.abc import Callable, Mapping
from threading import get_ident
from typing import Any, NamedTuple, cast

import gymnasium
import numpy as np

from .._input.arrays import read_action, whole_numbers
from .._input.checks import choose, is_list, quoted, whole
from .._input.errors import InputError, InputTypeError
from .._jit.compiling import Array, F, Record, bound_to
from . import driver, planning
from .array_pool import ArrayPool
from .copying import pick
from .driver import (
    ACT,
    CHECK,
    ENDING_SEEN,
    FORFEITED,
    OFFENDER_ROWS,
    PLAYERS_AWAITED,
    RESTART,
    TERMINATED_ROW,
    TRUNCATED_ROW,
)
from .game import Game, Rules
from .machine import require_memory
from .opponents import Opponents, SeatedPlayers
from .players import ask, seed_players
from .rng import deal_seeds, read_seed
from .threads import MAX_THREADS, in_threads

NO_FIXED_CHANCE = np.zeros(0, np.int16)
ON_ILLEGAL = {"forfeit": driver.FORFEIT, "raise": driver.RAISE, "random": driver.REPLACE}
_IN_USE = "another thread is using this env. Give each thread an env of its own, or use the option threads."


class ResetNeeded(gymnasium.error.ResetNeeded, InputError, RuntimeError):
    """There is no game in play to act on."""


class Outputs(NamedTuple):
    """One row for each game, except `flags`, which has one column for each."""

    observations: Array
    masks: Array
    rewards: Array
    flags: Array
    seats: Array


class Endings(NamedTuple):
    """The games that ended in a step, with what the caller last saw of each."""

    rows: Array
    observations: Array
    masks: Array
    seats: Array


def one_thread_at_a_time(method: F) -> F:
    """Kernels run without the GIL and without bounds checks, so two threads in one game could crash the process.

    Each caller joins a list, which is atomic, and only the first may go on. A lock would cost a tenth of a single step.
    """

    @functools.wraps(method)
    def guarded(self: "GameBatch", *arguments: Any, **keywords: Any) -> Any:
        users = self._users
        thread = get_ident()
        if users[:1] == [thread]:  # called from another such method
            return method(self, *arguments, **keywords)
        users.append(thread)
        try:
            if users[0] != thread:
                raise RuntimeError(_IN_USE)
            return method(self, *arguments, **keywords)
        finally:
            users.remove(thread)

    return cast(F, guarded)


class GameBatch:
    """With `every_seat` the caller plays all seats and is paid for each; otherwise opponents play the rest."""

    def __init__(
        self,
        game: Game[Any],
        rules: Rules,
        size: int = 1,
        *,
        reward: str | None = None,
        on_illegal: str = "forfeit",
        every_seat: bool = False,
        seat: int | None = None,
        opponents: Opponents = "heuristic",
        threads: int = 1,
        copy: bool = True,
        max_episode_steps: int | None = None,
    ) -> None:
        self.game = game
        self.rules = rules
        self._users: list[int] = []  # the threads that are inside a method
        no_limit = max_episode_steps in (None, -1)  # as in gymnasium.make
        self.max_episode_steps = None if no_limit else whole(max_episode_steps, 1, 10**15, "max_episode_steps")
        self.size = size = whole(size, 1, 10**15, "num_envs")
        self.threads = min(whole(threads, 1, MAX_THREADS, "threads"), size)
        self.reward = game.read_reward(rules, reward)
        self.on_illegal = choose(on_illegal, ON_ILLEGAL, "on_illegal")
        self.setup = np.zeros(1, driver.SETUP)
        self.setup["reward_is_outcome"] = self.reward == "outcome"
        self.setup["on_illegal"] = ON_ILLEGAL[self.on_illegal]
        self.setup["seat"] = driver.EVERY_SEAT if every_seat else driver.DRAWN_SEAT
        if seat is not None:
            self.setup["seat"] = whole(seat, 0, rules.players - 1, "seat")

        all_params = game.pack(rules)
        vary = game.rules_vary(rules)
        self.action_count = game.action_count(all_params[0])
        self.low, self.high = game.observation_bounds(all_params[0])
        columns = rules.players if every_seat else 1
        shapes = [
            ((size, len(self.low)), np.float32),
            ((size, self.action_count), np.int8),
            ((size, columns), np.float64),
            ((OFFENDER_ROWS + columns, size), np.bool_),
            ((size,), np.int64),
        ]
        output_bytes = self.low.nbytes + self.action_count + 16 * columns + 16
        params_bytes = all_params.itemsize if vary else 0
        outputs_held = 2 if copy else 1
        needed = size * (game.state_dtype.itemsize + params_bytes + outputs_held * output_bytes)
        require_memory(needed, f"a batch of {size:,} games", "Use a smaller num_envs.")
        self._pools = [ArrayPool(shape, dtype, always_reuse=not copy) for shape, dtype in shapes]
        self.all_params = np.repeat(all_params, size) if vary else all_params
        self.states = np.zeros(size, game.state_dtype)
        self.states["controllers"] = driver.CALLER
        self.script = NO_FIXED_CHANCE
        self.rows = np.arange(size)
        self._actions = np.zeros(size, np.int64)
        self._lengths = np.zeros(0 if no_limit else size, np.int64)  # the steps of each episode so far
        self.seated = SeatedPlayers()
        self.set_opponents(opponents)
        self.started = False
        self._warned = False
        self._has_generators = False  # whether the games' generators are set, by a seed or by the system's entropy
        self._seeded = np.zeros(size, bool)  # the games whose generator comes from a seed
        _BATCHES.add(self)

    @one_thread_at_a_time
    def set_opponents(self, opponents: Opponents, rows: Array | None = None) -> None:
        """For the next episode of all games, or of some."""
        in_use = self.states["controllers"]
        if rows is not None:
            in_use = np.append(in_use, self._lineups())
        lineup = self.seated.seat(opponents, self.game, self.rules, in_use)
        if rows is None:
            self.setup = self.setup[:1]
        elif len(self.setup) < self.size:
            self.setup = np.repeat(self.setup, self.size)
        self._lineups()[slice(None) if rows is None else rows] = lineup

    def _lineups(self) -> Array:
        return self.setup["opponents"][:, : self.rules.players - 1]

    @one_thread_at_a_time
    def reseed(self, seed: Any) -> None:
        """Seed the episodes that begin from now on. `seed` is as for `reset`."""
        self._seed(seed, self.rows)

    def observation_space(self) -> gymnasium.spaces.Box:
        return gymnasium.spaces.Box(self.low, self.high, dtype=np.float32)

    def fresh_outputs(self) -> Outputs:
        return Outputs(*[pool.take() for pool in self._pools])

    @one_thread_at_a_time
    def reset(self, out: Outputs, seed: Any, options: Mapping[str, Any] | None, rows: Array | None = None) -> None:
        """Begin an episode in all games, or in some. `seed` is None, a number, or a list with one of those for each."""
        chosen = self.rows if rows is None else rows
        script = self._read_options(options)
        if rows is not None:
            self.look(out)  # for the games that go on
        if seed is not None or not self._has_generators:
            self._seed(seed, chosen)
        if self.max_episode_steps:
            self._lengths[chosen] = 0
        self.started = True

        if rows is not None and not len(script):
            # The other games may still follow the script of an earlier reset. These begin without it, as by autoreset.
            self.states["stage"][rows] = ENDING_SEEN
            self._play(out, rows, self._actions, ACT)
            return
        if rows is not None:
            self.states["scripted"] = driver.NO_SCRIPT  # the new script is not for the other games
        self.script = script
        self._play(out, chosen, self._actions, RESTART)

    @one_thread_at_a_time
    def step(self, out: Outputs, actions: object) -> None:
        """Take one action in each game; a game whose ending has been seen starts again instead."""
        self.require_start()
        array = whole_numbers(actions, "actions")
        if array.shape != (self.size,):
            raise InputError(f"actions must be shaped {(self.size,)}, one for each game, not {array.shape}")
        # The kernels get their own copy, which no other thread can change between the check and the move.
        self._actions[:] = array
        if self.max_episode_steps is None:
            self._play(out, self.rows, self._actions, CHECK | ACT)
            return
        restarting = self.have_ended()
        self._play(out, self.rows, self._actions, CHECK | ACT)
        self._lengths = np.where(restarting, 0, self._lengths + 1)
        out_of_steps = self._lengths >= self.max_episode_steps
        out.flags[TRUNCATED_ROW] |= out_of_steps
        self.states["stage"][out_of_steps] = ENDING_SEEN

    @one_thread_at_a_time
    def step_and_restart(self, out: Outputs, actions: object) -> Endings:
        """`step`, after which the games that ended begin their next episode. Their rewards and flags stay."""
        self.step(out, actions)
        rows = np.flatnonzero(out.flags[TERMINATED_ROW] | out.flags[TRUNCATED_ROW])
        endings = Endings(rows, out.observations[rows], out.masks[rows], out.seats[rows])
        if len(rows):
            spare = out._replace(rewards=np.empty_like(out.rewards), flags=np.empty_like(out.flags))
            self._play(spare, rows, self._actions, ACT)
            if self.max_episode_steps:
                self._lengths[rows] = 0
        return endings

    def returns(self, reward_is_outcome: bool) -> Array:
        """What each seat of each game has earned: its share of the outcome, or its tally."""
        totals = np.zeros((self.size, self.rules.players))
        planning.returns_all(self.all_params, self.states, reward_is_outcome, totals)
        return totals

    def have_ended(self) -> Array:
        return np.asarray(self.states["stage"] == ENDING_SEEN)

    def step_one(self, out: Outputs, action: Any) -> None:
        """`step` for a batch of one that is in play, with as little Python as can be."""
        users = self._users
        thread = get_ident()
        actions = self._actions
        users.append(thread)  # as `one_thread_at_a_time` does, whose own call would be too slow here
        try:
            if users[0] != thread:
                raise RuntimeError(_IN_USE)
            plain_and_in_range = type(action) is int and 0 <= action < self.action_count
            actions[0] = action if plain_and_in_range else read_action(action, self.action_count)
            news = self._run(
                self.all_params, self.states, self.setup, self.script, self.rows, actions, *out, CHECK | ACT
            )
            if news:
                self._follow_up(out, news)
        finally:
            users.remove(thread)

    def set_deals(self, seeds: Array) -> None:
        """Give each game's generator, for its next episode: equal seeds give equal tiles and dice."""
        self.states["episode_rng"]["state"] = seeds
        self._seeded[:] = True
        self._has_generators = True

    def renew_unseeded_deals(self) -> None:
        """Give each game that had no seed new episodes to come, so that a copy does not repeat its original's.

        The episodes in progress have generators of their own, and stay as they are.
        """
        rows = np.flatnonzero(~self._seeded)
        self.states["episode_rng"]["state"][rows] = deal_seeds(None, len(rows))

    def deal(self, out: Outputs, seeds: Array) -> None:
        self.set_deals(seeds)
        self.reset(out, None, None)

    def step_rows(self, out: Outputs, rows: Array, actions: Array) -> None:
        """`step` for some of the games."""
        self._actions[rows] = actions
        self._play(out, np.ascontiguousarray(rows, np.int64), self._actions, CHECK | ACT)

    @one_thread_at_a_time
    def look(self, out: Outputs) -> None:
        """Write again what the caller sees."""
        self.require_start()
        out.seats[:] = self.states["to_move" if self.setup["seat"][0] == driver.EVERY_SEAT else "seat"]
        planning.observe_all(self.all_params, self.states, out.seats, out.observations)
        planning.mask_all(self.all_params, self.states, out.masks)

    @one_thread_at_a_time
    def action_masks(self) -> Array:
        self.require_start()
        masks = np.empty((self.size, self.action_count), np.int8)
        planning.mask_all(self.all_params, self.states, masks)
        return masks.view(bool)

    @one_thread_at_a_time
    def records(self, index: int) -> tuple[Record, Record]:
        """Copies of one game's rules and state."""
        self.require_start()
        index = whole(index, 0, self.size - 1, "index")
        (params,) = pick(self.all_params, np.array([index % len(self.all_params)]))
        (state,) = pick(self.states, np.array([index]))
        return params, state

    def require_start(self) -> None:
        if not self.started:
            raise ResetNeeded("no game is in play: call reset() first")

    def _read_options(self, options: Mapping[str, Any] | None) -> Array:
        if options is None:
            return NO_FIXED_CHANCE
        if not isinstance(options, Mapping):
            raise InputTypeError(f"options must be a dict, not {quoted(options)}")
        known = self.game.script_option or ""
        for key in options.keys() - {known}:
            # Wrappers and PettingZoo's checks pass options of their own, so only a slip of the pen can be refused.
            meant = difflib.get_close_matches(str(key).lower()[:100], [known, "reset_mask"], n=1, cutoff=0.75)
            if meant and meant[0] not in (key, ""):
                raise InputError(f'unknown reset option {quoted(key)}. Did you mean "{meant[0]}"?')
            advice = f'The one option is "{known}".' if known else "This game has none."
            warnings.warn(f"unknown reset option {quoted(key)} is ignored. {advice}", stacklevel=5)
        values = options.get(known)
        return NO_FIXED_CHANCE if values is None else self.game.read_script(self.all_params[0], values)

    def _seed(self, seed: Any, rows: Array) -> None:
        listed = is_list(seed) or isinstance(seed, np.ndarray)
        if listed and len(seed) != self.size:
            raise InputError(f"seed lists {len(seed)} seeds for {self.size} games")
        seeds = [None if one is None else read_seed(one) for one in (seed if listed else [seed])]

        generators = self.states["episode_rng"]["state"]
        if not listed and seed is not None:
            generators[rows] = deal_seeds(seeds[0], self.size)[rows]
            self._seeded[rows] = True
        elif not self._has_generators:
            generators[rows] = deal_seeds(None, self.size)[rows]
        for row in rows if listed else ():  # a list's own seeds come on top
            if seeds[row] is not None:
                generators[row] = deal_seeds(seeds[row], 1)[0]
                self._seeded[row] = True
        self._has_generators = True

        if seeds[0] is not None:
            lineup = self._lineups().ravel().tolist()
            seed_players((self.seated.players[number] for number in dict.fromkeys(lineup) if number >= 0), seeds[0])

    @functools.cached_property
    def _run(self) -> Callable[..., int]:
        outputs = (pool.sample() for pool in self._pools)
        return bound_to(
            driver.run, self.all_params, self.states, self.setup, self.script, self.rows, self.rows, *outputs, 0
        )

    def _call(self, out: Outputs, rows: Array, actions: Array, orders: int) -> int:
        if self.threads == 1 or len(rows) < self.threads:
            return self._run(self.all_params, self.states, self.setup, self.script, rows, actions, *out, orders)
        run = functools.partial(self._run, self.all_params, self.states, self.setup, self.script)
        if orders & CHECK and (refused := run(rows, actions, *out, CHECK)):
            return refused
        parts = np.array_split(rows, self.threads)
        news = in_threads(lambda part: run(part, actions, *out, orders & ~CHECK), parts)
        return functools.reduce(operator.or_, news)

    def _play(self, out: Outputs, rows: Array, actions: Array, orders: int) -> None:
        news = self._call(out, rows, actions, orders)
        if news:
            self._follow_up(out, news)

    def _follow_up(self, out: Outputs, news: int) -> None:
        if news < 0:
            row = -1 - news
            where = f"game {row}: " if self.size > 1 else ""
            try:
                action = read_action(int(self._actions[row]), self.action_count)
            except ValueError as error:
                raise InputError(f"{where}{error}") from None
            raise InputError(where + self.game.refusal(*self.records(row), action))
        forfeited = news & FORFEITED
        self.started = False  # if a player fails, the games are left between two steps, and need a reset
        while news & PLAYERS_AWAITED:
            awaited = self.states["awaited"].copy()
            for number, player in self.seated.players.items():
                rows = np.flatnonzero(awaited == number)
                if len(rows):
                    self._actions[rows] = ask(player, out.observations.take(rows, 0), out.masks.take(rows, 0))
            news = self._call(out, np.flatnonzero(awaited >= 0), self._actions, ACT)
        self.started = True
        if forfeited and not self._warned:
            self._warned = True
            warnings.warn(
                "An illegal action forfeited the game. Pick from the action mask, as in "
                'action_space.sample(info["action_mask"]), or train with MaskablePPO. See also the option on_illegal.',
                stacklevel=4,
            )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_run", "_users")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._users = []
        # Ray unpickles arrays into read-only shared memory.
        for name, value in state.items():
            setattr(self, name, np.array(value) if isinstance(value, np.ndarray) else value)
        self.renew_unseeded_deals()
        _BATCHES.add(self)


_BATCHES: weakref.WeakSet[GameBatch] = weakref.WeakSet()  # all that exist in this process


def _after_a_fork() -> None:
    """A forked process holds a copy of every batch."""
    for batch in _BATCHES:
        batch.renew_unseeded_deals()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_a_fork)
