"""The placements that cost a tile player most: in all its games on a small set, or else in some games' last rounds."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, position_from, unpack, whole
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.words import tile_words

from ..._contracts.game_support import NO_LOSS, AnalysisRequest, NotExact
from ..._evaluation.evaluating import sampled
from ..._evaluation.intervals import mean_interval
from ..._evaluation.matches import episode_count
from ..._players.base import searches
from .endgame import ONE_SECOND, QUICK_ROUNDS, final_scores
from .exact import Games, best_action_values
from .solver import is_small, solution_for


def _mistake(
    rules: TileRules, where: str, observation: Array, action: int, values: Array, times: float
) -> dict[str, Any]:
    position, loss = position_from(GAME, observation, 0), float(np.nanmax(values) - values[action])
    view, (params,) = position.view(), unpack(GAME, observation)[0]
    tile = GAME.tile_set(None if GAME.rules_vary(rules) else rules, params).tiles[view["tile"]]
    return {
        "position": f"{where}round {view['round'] + 1}: to place {tile_words(tile)}",
        "played": position.describe(action),
        "best": position.describe(int(np.nanargmax(values))),
        "loss": loss,
        "times_a_game": times,
        "cost": loss * times,
        "table": str(position),
    }


def _in_every_game(rules: TileRules, player: Any, top: int) -> dict[str, Any]:
    mean, reached = Games(rules, player).from_the_start()
    values = best_action_values(rules, reached.observations)
    losses = np.nanmax(values, axis=1) - values[np.arange(len(values)), reached.actions]
    costs = reached.visits * losses * (losses > NO_LOSS)
    mistakes = [
        _mistake(
            rules, "", reached.observations[row], int(reached.actions[row]), values[row], float(reached.visits[row])
        )
        for row in np.argsort(-costs, kind="stable")[: min(top, np.count_nonzero(costs))]
    ]
    results = {"mean": mean, "best_possible": solution_for(rules).value}
    return results | {"unit": "points", "total_cost": float(costs.sum()), "mistakes": mistakes}


def _in_some_games(rules: TileRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    episodes, (params,) = episode_count(request.episodes, players, 30), GAME.pack(rules)
    solved = request.rounds is None and is_small(params)
    usual_rounds = int(params["rows"] * params["columns"]) if solved else QUICK_ROUNDS
    rounds = usual_rounds if request.rounds is None else whole(request.rounds, 1, 8, "rounds")
    mistakes: list[dict[str, Any]] = []
    totals, too_deep = np.zeros(episodes), []

    def judge(episode: int, observation: Array, action: int) -> None:
        all_params, states = unpack(GAME, observation)
        if params["rows"] * params["columns"] - states["round"][0] > rounds:
            return
        values = (
            solution_for(rules).action_values(observation) if solved else final_scores(all_params, states, ONE_SECOND)
        )
        if values is None:
            too_deep.append(episode)
        elif np.nanmax(values) - values[action] > NO_LOSS:
            mistakes.append(_mistake(rules, f"game {episode}, ", observation, action, values, 1 / episodes))
            totals[episode] += mistakes[-1]["loss"]

    def watch(numbers: Array, seats: Array, observations: Array, actions: Array) -> None:
        for row in np.flatnonzero(seats == numbers % rules.players):  # the player moves a seat on with each episode
            judge(int(numbers[row]), observations[row], int(actions[row]))

    return sampled(GAME, rules, players, episodes, request.seed, watch) | {
        "unit": "points",
        "rounds": rounds,
        "too_deep": len(too_deep),
        "total_cost": float(totals.mean()),
        "total_cost_interval": mean_interval(totals),
        "mistakes": sorted(mistakes, key=lambda mistake: -mistake["loss"])[: request.top],
    }


def analyse(rules: TileRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    """Games are sampled where the user asks for some, or where the set or the player allows nothing else."""
    if request.episodes is None and request.rounds is None and not searches(players[0]):
        with contextlib.suppress(NotExact):
            return _in_every_game(rules, players[0], request.top)
    return _in_some_games(rules, players, request)
