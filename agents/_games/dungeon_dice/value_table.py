"""`exact_values` for Dungeon Dice: a row for each position in which the player can have to move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import ACTIONS

from ..._common.progress import tracked
from ..._contracts.value_tables import ValueTable, empty_columns
from .asking import blocks_of, listed, listed_count, look_alikes_in, observe, positions
from .chain import chain_for
from .exact import Evaluator, Study
from .solvers import StrategyPlayer
from .strategies import Strategy


def value_table(rules: DiceRules, player: Any, opponents: Sequence[Any]) -> ValueTable:
    chain = chain_for(rules)
    graph = chain.graph
    look_alikes = look_alikes_in(chain)
    observation_size = GAME.observation_size(GAME.pack(rules)[0])
    columns = empty_columns(listed_count(chain, look_alikes), observation_size, ACTIONS, "Use a smaller goal.")

    evaluator = Evaluator(rules, opponents)
    study = Study(evaluator, player, everywhere=True)
    rows = slice(0, 0)
    for scores in tracked(blocks_of(chain), "filling in the table"):
        block = study.block(scores)
        is_listed = listed(chain, scores, look_alikes)
        in_block, decisions = is_listed.nonzero()
        rows = slice(rows.stop, rows.stop + len(decisions))
        states = positions(chain, scores.start + in_block, decisions)
        columns.observations[rows], columns.masks[rows] = observe(chain, states)
        visits = np.array([np.bincount(look_alikes, row, len(row)) for row in block.visits])
        columns.visits[rows] = visits[is_listed]
        columns.values[rows] = chain.as_reported(block.values[is_listed])
        places, edges = graph.edges_of(decisions)
        in_table = rows.start + places, graph.actions[edges]
        columns.action_values[in_table] = chain.as_reported(block.edge_values[in_block[places], edges])
        columns.best_action_values[in_table] = chain.as_reported(block.best_edge_values[in_block[places], edges])
    return ValueTable(columns, StrategyPlayer("best-response", Strategy(chain, evaluator.best_reply)))
