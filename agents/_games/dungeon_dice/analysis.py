"""The decisions that cost a dice player most."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, position_from
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import DICE, TOOLS
from dungeon_envs._games.dungeon_dice.words import View, action_words, position_words

from ..._common.notes import note
from ..._common.progress import tracked
from ..._common.spelling import as_option
from ..._contracts.solving import NO_LOSS, AnalysisRequest
from ..._evaluation.mistakes import figures, in_some_games, kind_costs
from ..._evaluation.scoring import sampled
from ..._players.asking import Inconsistent
from .asking import blocks_of, positions, sum_over_edges
from .chain import Chain
from .exact import Evaluator, Study
from .mistakes import KINDS, kind_numbers


def _groups(chain: Chain) -> Array:
    """A number for each decision; those that differ only in which tool is which share one."""
    states = chain.graph.decisions
    wall_and_roll = states["wall"].astype(int) * (DICE + 1) + states["roll"]  # of each face, as one number
    tools_in_any_order = np.sort(wall_and_roll[:, :TOOLS])
    keys = np.column_stack(
        [tools_in_any_order, wall_and_roll[:, TOOLS], states["carried"], states["phase"], states["target"]]
    )
    return np.asarray(np.unique(keys, axis=0, return_inverse=True)[1].ravel())


def _words(view: View, played: int, best: int) -> dict[str, str]:
    return {"position": position_words(view), "played": action_words(view, played), "best": action_words(view, best)}


def _mistake(study: Study, score: int, alike: Array) -> dict[str, Any]:
    """For the decisions of one group at one score, with the costliest as their example."""
    chain = study.chain
    graph = chain.graph
    block = study.block(slice(score, score + 1))
    found = study.losses(block)
    (losses,) = sum_over_edges(chain, found.by_edge)
    visits = block.visits[0] * (alike & (losses > 0))
    times = float(visits.sum())

    example = int(np.argmax(visits * losses))
    _, edges = graph.edges_of(np.array([example]))
    played = graph.actions[edges[found.by_edge[0, edges].argmax()]]
    best = found.best_actions[0, example]
    (state,) = positions(chain, np.array([score]), np.array([example]))
    view = GAME.view(GAME.pack(chain.rules)[0], state)
    kind = KINDS[kind_numbers(played, best)]
    return _words(view, int(played), int(best)) | figures(kind, float(visits @ losses) / times, times)


def _in_every_game(study: Study, top: int) -> dict[str, Any]:
    chain = study.chain
    groups = _groups(chain)
    by_kind = np.zeros(len(KINDS))
    costs = np.empty((chain.size, groups.max() + 1))  # of each group of decisions at each score
    for scores in tracked(blocks_of(chain), "summing the losses"):
        block = study.block(scores)
        losses = study.losses(block)
        costs[scores] = [np.bincount(groups, row) for row in block.visits * sum_over_edges(chain, losses.by_edge)]
        by_kind += losses.kind_costs
    count = min(top, np.sum(costs > NO_LOSS**2))
    costliest = np.argsort(-costs, axis=None, kind="stable")[:count]
    places = np.transpose(np.unravel_index(costliest, costs.shape))
    mistakes = [_mistake(study, score, groups == group) for score, group in places]
    mistakes.sort(key=lambda mistake: -mistake["cost"])
    return study.results | {"total_cost": float(costs.sum()), "kinds": kind_costs(KINDS, by_kind), "mistakes": mistakes}


class _Judge:
    kinds: Sequence[str] = KINDS

    def __init__(self, evaluator: Evaluator) -> None:
        self._values_of = evaluator.best_action_values()

    def action_values(self, observations: Array) -> Array:
        return self._values_of(observations)

    def sort(self, observations: Array, played: Array, values: Array) -> tuple[Array, Array]:
        best = (values >= np.nanmax(values, axis=1, keepdims=True) - NO_LOSS).argmax(axis=1)
        return best, kind_numbers(played, best)

    def words(self, observation: Array, played: int, best: int, game: int | None) -> dict[str, str]:
        return _words(position_from(GAME, observation, 0).view(), played, best)


def _in_some_games(
    rules: DiceRules, players: Sequence[Any], evaluator: Evaluator, games: int, request: AnalysisRequest
) -> dict[str, Any]:
    """The regret belongs to the game with no limit on turns, so a low limit holds only for the player's result."""
    long_games = rules.model_copy(update={"max_turns": max(rules.max_turns, DiceRules().max_turns)})
    findings = in_some_games(GAME, long_games, players, _Judge(evaluator), games, request)
    if long_games != rules:
        findings |= sampled(GAME, rules, players, games, request.seed)
    return findings | {"best_possible": evaluator.best_possible()}


def analyse(rules: DiceRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    if request.rounds is not None:
        note(f"rounds has no effect in this game. To judge only some games, use {as_option('games')}.")
    evaluator = Evaluator(rules, players[1:])
    unit = {"unit": "win rate" if rules.players > 1 else "turns"}
    if request.games is not None:
        return _in_some_games(rules, players, evaluator, request.games, request) | unit
    try:
        return _in_every_game(Study(evaluator, players[0]), request.top) | unit
    except Inconsistent as refusal:
        raise Inconsistent(f"{refusal} To judge the moves that it makes, use {as_option('games')}.") from None
