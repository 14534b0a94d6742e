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
from ..._contracts.game_support import NotExact
from ..._contracts.value_tables import ValueTable, empty_columns
from ..._players.asking import is_consistent, probabilities_of, values_of
from .solver import OptimalPlayer, require_small, solution_for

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

    def from_the_start(self) -> tuple[float, Reached]:
        """The mean score, and each position once."""
        firsts, rows = positions_from(GAME, opening(GAME, self._rules).observation()).expand(), list[Reached]()
        doing = f"playing every order of the tiles with {shown(name_of(self._player))}"
        means = [
            self._decide(firsts.positions[[tile]], firsts.probabilities[[tile]], rows)
            for tile in tracked(range(len(firsts.parents)), doing)
        ]

        every = Reached._make(np.concatenate(column) for column in zip(*rows, strict=True))
        as_bytes = every.observations.view(f"V{every.observations[0].nbytes}").ravel()
        _, first_rows, which = np.unique(as_bytes, return_index=True, return_inverse=True)
        once = Reached._make(column[first_rows] for column in every)._replace(visits=np.bincount(which, every.visits))
        return float(np.mean(means)), once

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
                "game. Evaluate it by sampling."
            )
        return np.asarray(probabilities.argmax(axis=1))


class Evaluator:
    def __init__(self, rules: TileRules) -> None:
        require_small(GAME.pack(rules)[0])
        self._rules = rules

    def check(self, player: Any) -> None:
        Games(self._rules, player).from_the_start()

    def results(self, player: Any, value_error: bool = False) -> dict[str, Any]:
        try:
            mean, reached = Games(self._rules, player).from_the_start()
        except NotExact:
            if not isinstance(player, OptimalPlayer):
                raise
            note(f"there are too many games to play out, so the mean of {shown(player.name)} is the solver's value.")
            return dict.fromkeys(("mean", "best_possible"), solution_for(self._rules).value)
        results = {"mean": mean, "best_possible": solution_for(self._rules).value}
        if value_error:
            to_come = reached.values - GAME.decode_any(reached.observations)["scores"][:, 0]
            errors = values_of(player, reached.observations, reached.masks) - to_come
            results["value_error"] = float(np.sqrt(np.average(errors**2, weights=reached.visits)))
        return results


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
