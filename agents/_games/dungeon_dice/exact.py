"""Dungeon Dice without sampling: ask a player about every position, and solve the chain that its answers make."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dungeon_envs._core import planning
from dungeon_envs._core.copying import pick
from dungeon_envs._core.game import Game, Rules
from dungeon_envs._core.machine import require_memory
from dungeon_envs._core.players import ask, consult, name_of
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import ACTIONS
from dungeon_envs._input.checks import shown
from dungeon_envs._jit.compiling import Array

from ..._players.scripted import OptimalPlayer
from .chain import Chain, chain_for
from .solution import as_reported, solution_for

_BATCH = 16384
_NEGLIGIBLE = 1e-6  # a chance of never finishing that is below this is the solver's own leak


class Inconsistent(ValueError):
    """A player acts at random without saying how."""


def exact_chain(game: Game[Any], rules: Rules) -> Chain:
    if not isinstance(rules, DiceRules):
        raise ValueError(f"{game.name} is too large for exact evaluation. Leave out --exact to sample it.")
    return chain_for(rules)


def positions(chain: Chain, scores: Array, decisions: Array) -> Array:
    """Game records, with the mover in seat 0."""
    states = pick(chain.graph.decisions, decisions)
    states["cards"][:, 0] += chain.cards[scores]
    states["cards"][:, 1] += chain.rival_cards[scores]
    return states


def _chances(player: Any, observations: Array, masks: Array) -> Array:
    who = f"the player {shown(name_of(player))}"
    if not callable(getattr(player, "probabilities", None)):
        actions = ask(player, observations.copy(), masks)
        if not getattr(player, "_consistent", False) and (actions != ask(player, observations, masks)).any():
            raise Inconsistent(
                f"{who} answers inconsistently: asked twice about one position, it chose differently. Give it a method "
                "probabilities(observations, masks), or evaluate it by sampling."
            )
        return np.asarray(actions[:, None] == np.arange(ACTIONS))
    chances = np.asarray(consult(player, "probabilities", observations, masks != 0), np.float64)
    if chances.shape != masks.shape:
        raise ValueError(f"{who} returned probabilities shaped {chances.shape}, where {masks.shape} was needed")
    legal = chances * masks
    totals = legal.sum(axis=1, keepdims=True)
    if not ((chances >= 0).all() and np.allclose([totals[:, 0], chances.sum(axis=1)], 1, atol=1e-3)):
        raise ValueError(f"{who} returned probabilities that do not sum to 1 over the legal actions")
    return np.asarray(legal / totals)


def choices_of(player: Any, chain: Chain, between_batches: Callable[[], None] = lambda: None) -> Array:
    """The player's chance of taking each edge of the turn graph, at each score."""
    graph, all_params = chain.graph, GAME.pack(chain.rules)
    require_memory(8 * chain.size * len(graph.actions), "a table of a player's choices", "Use a smaller goal.")
    choices, first_edge = np.zeros((chain.size, len(graph.actions))), graph.links.first_edge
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
        counts = np.diff(first_edge)[decisions]
        rows = np.repeat(np.arange(len(states)), counts)
        edges = np.arange(len(rows)) + (first_edge[decisions] - counts.cumsum() + counts)[rows]
        if len(states):
            choices[scores[rows], edges] = _chances(player, observations, masks)[rows, graph.actions[edges]]
        between_batches()
    return choices


def visits_of(player: Any, chain: Chain, between_batches: Callable[[], None] = lambda: None) -> Array:
    if type(player) is OptimalPlayer:
        return solution_for(chain.rules)._best.visits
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
