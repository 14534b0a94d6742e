"""The decisions that cost a dice player most."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import DICE, TOOLS
from dungeon_envs._games.dungeon_dice.words import action_words, position_words

from ..._common.notes import note
from ..._common.progress import tracked
from ..._contracts.game_support import NO_LOSS, AnalysisRequest
from .asking import blocks_of, positions, sum_over_edges
from .chain import Chain
from .exact import Block, Evaluator, Study


def _kinds(chain: Chain) -> Array:
    """A number for each decision; those that differ only in which tool is which share one."""
    states = chain.graph.decisions
    wall_and_roll = states["wall"].astype(int) * (DICE + 1) + states["roll"]  # of each face, as one number
    tools_in_any_order = np.sort(wall_and_roll[:, :TOOLS])
    keys = np.column_stack(
        [tools_in_any_order, wall_and_roll[:, TOOLS], states["carried"], states["phase"], states["target"]]
    )
    return np.asarray(np.unique(keys, axis=0, return_inverse=True)[1].ravel())


def _losses(chain: Chain, block: Block) -> tuple[Array, Array]:
    """What the player gives away by each edge, and by each decision, in the units that are reported."""
    values = chain.as_reported(block.best_edge_values)
    best = np.fmax.reduceat(values, chain.graph.links.first_edge[:-1], axis=1)
    by_edge = np.nan_to_num(block.choices * (best[:, chain.graph.owners] - values))
    by_decision = sum_over_edges(chain, by_edge)
    return by_edge, by_decision * (by_decision >= NO_LOSS)


def _mistake(study: Study, score: int, alike: Array) -> dict[str, Any]:
    """For the decisions of one kind at one score, with the costliest as their example."""
    chain, graph, block = study.chain, study.chain.graph, study.block(slice(score, score + 1))
    (by_edge,), (losses,) = _losses(chain, block)
    visits = block.visits[0] * (alike & (losses > 0))
    example = np.array([np.argmax(visits * losses)])
    view = GAME.view(GAME.pack(chain.rules)[0], positions(chain, np.array([score]), example)[0])
    edges, cost = graph.edges_of(example)[1], float(visits @ losses)
    return {
        "position": position_words(view),
        "played": action_words(view, int(graph.actions[edges[by_edge[edges].argmax()]])),
        "best": action_words(view, int(graph.actions[edges[np.nanargmax(block.best_edge_values[0, edges])]])),
        "loss": cost / float(visits.sum()),
        "times_a_game": float(visits.sum()),
        "cost": cost,
    }


def analyse(rules: DiceRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    if request.episodes is not None or request.rounds is not None:
        note("episodes and rounds have no effect, since this game is analysed exactly.")
    study = Study(Evaluator(rules, players[1:], lambda: None), players[0])
    chain, kinds = study.chain, _kinds(study.chain)
    costs = np.empty((chain.size, kinds.max() + 1))  # of each kind of decision at each score
    for scores in tracked(blocks_of(chain), "summing the losses"):
        block = study.block(scores)
        costs[scores] = [np.bincount(kinds, row) for row in block.visits * _losses(chain, block)[1]]
    costliest = np.argsort(-costs, axis=None, kind="stable")[: min(request.top, np.sum(costs > NO_LOSS**2))]
    mistakes = [
        _mistake(study, score, kinds == kind) for score, kind in np.transpose(np.unravel_index(costliest, costs.shape))
    ]
    mistakes.sort(key=lambda mistake: -mistake["cost"])
    return study.results | {
        "unit": "turns" if chain.lone else "win rate",
        "total_cost": float(costs.sum()),
        "mistakes": mistakes,
    }
