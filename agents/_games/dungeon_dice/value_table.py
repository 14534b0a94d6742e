"""`exact_values` for Dungeon Dice: a row for each position in which the player can have to move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import ACTIONS

from ..._common.progress import tracked
from ..._contracts.value_tables import ValueTable, empty_columns
from .asking import blocks_of, observe, positions, possible
from .chain import Chain, chain_for
from .exact import Evaluator, Study
from .solvers import StrategyPlayer
from .strategies import Strategy


def _look_alikes(chain: Chain) -> Array:
    """For each decision, the first that shows the same observation. Cards at stake beyond the goal do not show."""
    decisions = np.arange(len(chain.graph.decisions))
    observations = observe(chain, positions(chain, np.full(len(decisions), chain.size - 1), decisions))[0]
    _, firsts, which = np.unique(observations, axis=0, return_index=True, return_inverse=True)
    return np.asarray(firsts[which.ravel()])


def value_table(rules: DiceRules, player: Any, opponents: Sequence[Any]) -> ValueTable:
    chain = chain_for(rules)
    graph, look_alikes = chain.graph, _look_alikes(chain)
    is_listed = look_alikes == np.arange(len(look_alikes))
    count = sum(int((possible(chain, scores) & is_listed).sum()) for scores in blocks_of(chain))
    columns = empty_columns(count, GAME.observation_size(GAME.pack(rules)[0]), ACTIONS, "Use a smaller goal.")

    evaluator, filled = Evaluator(rules, opponents, lambda: None), 0
    study = Study(evaluator, player, everywhere=True)
    for scores in tracked(blocks_of(chain), "filling in the table"):
        block = study.block(scores)
        listed = block.possible & is_listed
        in_block, decisions = listed.nonzero()
        rows = slice(filled, filled := filled + len(decisions))
        columns.observations[rows], columns.masks[rows] = observe(
            chain, positions(chain, scores.start + in_block, decisions)
        )
        columns.visits[rows] = np.array([np.bincount(look_alikes, row, len(row)) for row in block.visits])[listed]
        columns.values[rows] = chain.as_reported(block.values[listed])
        places, edges = graph.edges_of(decisions)
        for column, values in (
            (columns.action_values, block.edge_values),
            (columns.best_action_values, block.best_edge_values),
        ):
            column[rows][places, graph.actions[edges]] = chain.as_reported(values[in_block[places], edges])
    return ValueTable(columns, StrategyPlayer("best-response", Strategy(chain, evaluator.best_reply)))
