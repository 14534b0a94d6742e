"""The decisions that cost a dice player most. Tables here have a row for each score, and a column for each decision."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import DICE, TOOLS
from dungeon_envs._games.dungeon_dice.words import action_words, position_words

from ..._notes import note
from ..base import NO_LOSS, AnalysisRequest
from .chain import LEAK, Chain, chain_for
from .exact import choices_of, exact_results, positions, visits_of


def _turns_at_each_score(chain: Chain, mine: Array, theirs: Array | None, leak: float) -> Array:
    """How many turns the player begins at each score in a game, over both seats."""
    start, steps = np.eye(1, chain.size)[0], chain.passes(mine, leak)
    if theirs is not None:
        replies = chain.passes(theirs, leak)
        start, steps = (start + replies.T @ start) / 2, steps @ replies
    return chain.total(steps.T, start)


def _kinds(chain: Chain) -> Array:
    """A number for each decision; those that differ only in which tool is which share one."""
    states = chain.graph.decisions
    wall_and_roll = states["wall"].astype(int) * (DICE + 1) + states["roll"]  # of each face, as one number
    tools_in_any_order = np.sort(wall_and_roll[:, :TOOLS])
    keys = np.column_stack([tools_in_any_order, wall_and_roll[:, TOOLS], states["carried"], states["phase"]])
    return np.asarray(np.unique(keys, axis=0, return_inverse=True)[1].ravel())


def analyse(rules: DiceRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    if request.episodes is not None or request.rounds is not None:
        note("episodes and rounds have no effect, since this game is analysed exactly.")
    chain = chain_for(rules)
    graph, links, choices = chain.graph, chain.graph.links, choices_of(players[0], chain)
    mine, theirs = chain.visits(choices), None if chain.lone else visits_of(players[1], chain)
    results = exact_results(chain, mine, theirs, rules.max_turns)

    turns = _turns_at_each_score(chain, mine, theirs, 1 / rules.max_turns if results["never_ends"] else LEAK)
    junction_of_decision = np.repeat(np.arange(chain.junctions), np.diff(links.first_decision))
    times_met = turns[:, None] * mine[:, junction_of_decision] * links.chance

    # These three have a column for each edge. `reduceat` then combines the edges of each decision.
    values = chain.best_play(theirs).values[:, links.target] / (1 if chain.lone else 2)
    legal_values = np.where(links.needs <= chain.rival_cards[:, None], values, -np.inf)
    best_values = np.maximum.reduceat(legal_values, links.first_edge[:-1], axis=1)
    regrets = choices * (best_values[:, graph.owners] - values).clip(min=0)
    losses = np.add.reduceat(regrets, links.first_edge[:-1], axis=1)
    losses[losses < NO_LOSS] = 0

    kinds, costs = _kinds(chain), times_met * losses
    kind_costs = np.array([np.bincount(kinds, row) for row in costs])
    costliest = np.argsort(-kind_costs, axis=None, kind="stable")[: min(request.top, np.sum(kind_costs > NO_LOSS**2))]
    mistakes = []
    for score, kind in zip(*np.unravel_index(costliest, kind_costs.shape), strict=True):
        erring = (kinds == kind) & (losses[score] > 0)
        example = np.array([np.argmax(costs[score] * erring)])
        view = GAME.view(GAME.pack(rules)[0], positions(chain, np.array([score]), example)[0])
        edges = graph.edges_of(example)[1]
        cost, times = float(kind_costs[score, kind]), float(times_met[score, erring].sum())
        mistakes.append(
            {
                "position": position_words(view),
                "played": action_words(view, int(graph.actions[edges[regrets[score, edges].argmax()]])),
                "best": action_words(view, int(graph.actions[edges[legal_values[score, edges].argmax()]])),
                "loss": cost / times,
                "times_a_game": times,
                "cost": cost,
            }
        )
    unit = "turns" if chain.lone else "win rate"
    return results | {"unit": unit, "total_cost": float(costs.sum()), "mistakes": mistakes}
