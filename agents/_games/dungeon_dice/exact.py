"""Dungeon Dice without sampling: ask a player about every position, and solve the chain that its answers make."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, pick, planning, require_memory
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import ACTIONS

from ..._players.asking import chances_of
from .chain import Chain, chain_for
from .solution import OptimalPlayer, as_reported, solution_for

_BATCH = 16384
_NEGLIGIBLE = 1e-6  # a chance of never finishing that is below this is the solver's own leak


def positions(chain: Chain, scores: Array, decisions: Array) -> Array:
    """Game records, with the mover in seat 0."""
    states = pick(chain.graph.decisions, decisions)
    states["cards"][:, 0] += chain.cards[scores]
    states["cards"][:, 1] += chain.rival_cards[scores]
    return states


def choices_of(player: Any, chain: Chain, between_batches: Callable[[], None] = lambda: None) -> Array:
    """The player's chance of taking each edge of the turn graph, at each score."""
    graph, all_params = chain.graph, GAME.pack(chain.rules)
    require_memory(8 * chain.size * len(graph.actions), "a table of a player's choices", "Use a smaller goal.")
    choices = np.zeros((chain.size, len(graph.actions)))
    total = chain.size * len(graph.decisions)
    for start in range(0, total, _BATCH):
        scores, decisions = np.divmod(np.arange(start, min(start + _BATCH, total)), len(graph.decisions))
        possible = graph.decisions["cards"][decisions, 1] + chain.rival_cards[scores] >= 0
        scores, decisions = scores[possible], decisions[possible]
        states = positions(chain, scores, decisions)
        observations = np.empty((len(states), GAME.observation_size(all_params[0])), np.float32)
        masks = np.empty((len(states), ACTIONS), np.int8)
        planning.observe_all(all_params, states, np.zeros(len(states), np.int64), observations)
        planning.mask_all(all_params, states, masks)
        rows, edges = graph.edges_of(decisions)
        if len(states):
            choices[scores[rows], edges] = chances_of(player, observations, masks)[rows, graph.actions[edges]]
        between_batches()
    return choices


def visits_of(player: Any, chain: Chain, between_batches: Callable[[], None] = lambda: None) -> Array:
    if type(player) is OptimalPlayer:
        return solution_for(chain.rules).best.visits
    return chain.visits(choices_of(player, chain, between_batches))


def _both_seats(values: tuple[Array, Array]) -> float:
    return float(values[0][0] + values[1][0]) / 2


def _as_rate(value: float) -> float:
    return float(np.clip(as_reported(value, lone=False), 0, 1))


def win_rate(chain: Chain, mine: Array, theirs: Array) -> float:
    return _as_rate(_both_seats(chain.duel_values(mine, theirs)))


def _endless(finishes: float) -> float:
    return min(1 - finishes, 1.0) if 1 - finishes > _NEGLIGIBLE else 0.0


def _lone_results(chain: Chain, mine: Array, max_turns: int) -> dict[str, Any]:
    endless = _endless(float(chain.total(chain.passes(mine), chain.escape(mine))[0]))
    turns, cut_off = -chain.lone_values(mine), chain.still_playing(mine, None, max_turns)
    return {
        "mean": None if endless else float(turns[0] - cut_off @ turns),
        "mean_unlimited": None if endless else float(turns[0]),
        "truncated_chance": float(cut_off.sum()),
        "best_possible": solution_for(chain.rules).value,
        "never_ends": endless,
    }


def _duel_results(chain: Chain, mine: Array, theirs: Array, max_turns: int) -> dict[str, Any]:
    values, by_seat, cut_offs = chain.duel_values(mine, theirs), [], []
    for seat, order in enumerate([(mine, theirs), (theirs, mine)]):
        # A game that is cut off is a tie, so it gives up what the score at that moment was worth.
        cut_off, worth_then = chain.still_playing(*order, max_turns), values[(seat + max_turns) % 2]
        by_seat.append(_as_rate(values[seat][0] - cut_off @ worth_then))
        cut_offs.append(cut_off.sum())
    return {
        "mean": sum(by_seat) / 2,
        "by_seat": by_seat,
        "mean_unlimited": _as_rate(_both_seats(values)),
        "truncated_chance": float(np.mean(cut_offs)),
        "worst_case": win_rate(chain, mine, chain.best_play(mine).visits),
        "best_possible": win_rate(chain, chain.best_play(theirs).visits, theirs),
        "never_ends": _endless(_both_seats(chain.duel_values(mine, theirs, loss=1.0))),
    }


def exact_results(chain: Chain, mine: Array, theirs: Array | None, max_turns: int) -> dict[str, Any]:
    """Only `mean` and `by_seat` honour `max_turns`. A lone player who may never escape has no mean."""
    return _lone_results(chain, mine, max_turns) if theirs is None else _duel_results(chain, mine, theirs, max_turns)


class Evaluator:
    def __init__(self, rules: DiceRules, opponents: Sequence[Any], between_batches: Callable[[], None]) -> None:
        self._chain, self._max_turns = chain_for(rules), rules.max_turns
        self._theirs = visits_of(opponents[0], self._chain, between_batches) if opponents else None

    def results(self, player: Any) -> dict[str, Any]:
        return exact_results(self._chain, visits_of(player, self._chain), self._theirs, self._max_turns)
