"""A lone player on a small tile set, without sampling: every order of the tiles is played out."""

import math
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Positions
from dungeon_envs._api import Array, ask, name_of, opening, positions_from, shown
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._common.notes import note
from ..._common.progress import tracked
from ..._common.spelling import spelt_command
from ..._contracts.solving import NotExact
from ..._contracts.value_tables import ValueTable, empty_columns
from ..._evaluation.mistakes import kind_costs, losses_of
from ..._players.asking import is_consistent, probabilities_of, values_of
from .mistakes import KINDS, on_the_same_space, sort
from .solver import OptimalPlayer, gains_on_any_sets, require_small, solution_for

MAX_REACHED = 500_000
_POSITIONS_AT_ONCE = 1024


class Reached(NamedTuple):
    """The positions that a player comes to, a row for each."""

    observations: Array
    masks: Array
    actions: Array
    visits: Array  # the probability that a game meets it
    values: Array  # the mean final score from there


def reached_count(rules: TileRules) -> int:
    """A player that does not act at random reaches one position for each order of the tiles so far."""
    (params,) = GAME.pack(rules)
    return sum(math.perm(params["tiles"], drawn) for drawn in range(1, params["rows"] * params["columns"] + 1))


def require_few_orders(rules: TileRules) -> None:
    require_small(GAME.pack(rules)[0])
    if rules.series > 1:
        raise NotExact("exact evaluation is of one game, not of a series. Use series=1, or sample it.")
    if reached_count(rules) > MAX_REACHED:
        raise NotExact(
            f"a player reaches {reached_count(rules):,} positions on this tile set, too many to ask it about: "
            f"the limit is {MAX_REACHED:,}. Use fewer tiles, or sample it."
        )


class Games:
    """Plays one player's games on from any positions. It goes depth first, in parts, to bound the memory."""

    def __init__(self, rules: TileRules, player: Any) -> None:
        require_few_orders(rules)
        self._rules, self._player = rules, player

    def mean(self, rows: list[Reached] | None = None) -> float:
        """`rows` collects the positions."""
        firsts = positions_from(GAME, opening(GAME, self._rules).observation()).expand()
        doing = f"playing every order of the tiles with {shown(name_of(self._player))}"
        tiles = tracked(range(len(firsts.parents)), doing)
        return float(
            np.mean([self._decide(firsts.positions[[tile]], firsts.probabilities[[tile]], rows) for tile in tiles])
        )

    def from_the_start(self) -> tuple[float, Reached]:
        """The mean score, and each position once."""
        mean = self.mean(rows := list[Reached]())
        every = Reached._make(np.concatenate(column) for column in zip(*rows, strict=True))
        as_bytes = every.observations.view(f"V{every.observations[0].nbytes}").ravel()
        _, first_rows, which = np.unique(as_bytes, return_index=True, return_inverse=True)
        once = Reached._make(column[first_rows] for column in every)._replace(visits=np.bincount(which, every.visits))
        return mean, once

    def action_values(self, reached: Reached) -> Array:
        """The mean final score after each action, when the player goes on from there."""
        values = np.full(reached.masks.shape, np.nan)
        parts = np.array_split(np.arange(len(values)), -(-len(values) // 256))
        for part in tracked(parts, "playing on after every other action"):
            parents, actions, _, after = positions_from(GAME, reached.observations[part]).expand()
            _, firsts, copies = np.unique(after.keys(), return_index=True, return_inverse=True)
            values[part[parents], actions] = self._draw(after[firsts], np.zeros(len(firsts)), None)[copies]
        return values

    def _decide(self, games: Positions, visits: Array, rows: list[Reached] | None) -> Array:
        """The mean final score of positions with a tile to place. `rows` collects them."""
        observations, masks = games.observations(), games.masks()
        actions = self._actions(observations, masks)
        values = self._draw(games.play(actions), visits, rows)
        if rows is not None:
            rows.append(Reached(observations, masks, actions, visits, values))
        return values

    def _draw(self, after: Positions, visits: Array, rows: list[Reached] | None) -> Array:
        """The same for afterstates."""
        values = after.returns()[:, 0] * after.is_over
        for start in range(0, len(after), _POSITIONS_AT_ONCE):
            parents, _, shares, drawn = after[start : start + _POSITIONS_AT_ONCE].expand()
            if len(drawn):
                np.add.at(values, start + parents, shares * self._decide(drawn, visits[start + parents] * shares, rows))
        return values

    def _actions(self, observations: Array, masks: Array) -> Array:
        if is_consistent(self._player) and not hasattr(self._player, "probabilities"):
            return ask(self._player, observations, masks)
        probabilities = probabilities_of(self._player, observations, masks)
        if (probabilities.max(axis=1) < 1).any():
            raise NotExact(
                f"the player {shown(name_of(self._player))} acts at random, and so reaches too many positions of this "
                f"game. Evaluate it by sampling, or find its regret with {spelt_command('analyse')}."
            )
        return np.asarray(probabilities.argmax(axis=1))


class Evaluator:
    def __init__(self, rules: TileRules) -> None:
        require_small(GAME.pack(rules)[0])
        self._rules = rules

    def check(self, player: Any) -> None:
        Games(self._rules, player).mean()

    def results(self, player: Any, diagnose: bool = False) -> dict[str, Any]:
        try:
            games = Games(self._rules, player)
            mean, reached = games.from_the_start() if diagnose else (games.mean(), None)
        except NotExact:
            if not isinstance(player, OptimalPlayer):
                raise
            note(f"there are too many games to play out, so the mean of {shown(player.name)} is the solver's value.")
            return dict.fromkeys(("mean", "best_possible"), solution_for(self._rules).value)
        results: dict[str, Any] = {"mean": mean, "best_possible": solution_for(self._rules).value}
        if reached is not None:
            results["kinds"] = mistakes_in(reached).kind_costs()
        if reached is not None and hasattr(player, "values"):
            to_come = reached.values - GAME.decode_any(reached.observations)["scores"][:, 0]
            errors = values_of(player, reached.observations, reached.masks) - to_come
            results["value_error"] = float(np.sqrt(np.average(errors**2, weights=reached.visits)))
        return results


class Mistakes(NamedTuple):
    """A row for each."""

    reached: Reached
    losses: Array
    best: Array
    kinds: Array

    def kind_costs(self) -> list[dict[str, Any]]:
        return kind_costs(KINDS, np.bincount(self.kinds, self.reached.visits * self.losses, len(KINDS)))


def mistakes_in(reached: Reached) -> Mistakes:
    """Only the best actions, and those on the played space, need to be solved."""
    same_space = on_the_same_space(reached.actions, reached.masks.shape[1])
    values = np.fmax(
        gains_on_any_sets(reached.observations, best_only=True), gains_on_any_sets(reached.observations, same_space)
    )
    losses = losses_of(values, reached.actions)
    rows = np.flatnonzero(losses)
    flawed = Reached._make(column[rows] for column in reached)
    best, kinds = sort(flawed.observations, flawed.actions, values[rows]) if len(rows) else (rows, rows)
    return Mistakes(flawed, losses[rows], best, kinds)


def best_action_values(rules: TileRules, observations: Array) -> Array:
    parts = np.array_split(observations, -(-len(observations) // 1024))
    return np.concatenate([solution_for(rules).action_values(part) for part in tracked(parts, "solving each action")])


def value_table(rules: TileRules, player: Any) -> ValueTable:
    games = Games(rules, player)
    reached = games.from_the_start()[1]
    columns = empty_columns(
        len(reached.masks), reached.observations.shape[1], reached.masks.shape[1], "Use fewer tiles."
    )
    columns.observations[:], columns.masks[:] = reached.observations, reached.masks
    columns.visits[:], columns.values[:] = reached.visits, reached.values
    columns.action_values[:] = games.action_values(reached)
    columns.best_action_values[:] = best_action_values(rules, reached.observations)
    return ValueTable(columns, OptimalPlayer("best-response", GAME))
