"""The placements that cost a tile player most, in the last rounds of some games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, position_from, unpack, whole
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.words import tile_words

from ..._evaluation.evaluating import sampled
from ..._evaluation.intervals import mean_interval
from ..._evaluation.matches import episode_count
from ..base import NO_LOSS, AnalysisRequest
from .endgame import ONE_SECOND, QUICK_ROUNDS, final_scores


def analyse(rules: TileRules, players: Sequence[Any], request: AnalysisRequest) -> dict[str, Any]:
    episodes = episode_count(request.episodes, players, 30)
    rounds = QUICK_ROUNDS if request.rounds is None else whole(request.rounds, 1, 8, "rounds")
    mistakes: list[dict[str, Any]] = []
    totals, too_deep = np.zeros(episodes), []

    def judge(episode: int, observation: Array, action: int) -> None:
        all_params, states = unpack(GAME, observation)
        view = GAME.view(all_params[0], states[0])
        if view["boards"][0].count(None) > rounds:
            return
        values = final_scores(all_params, states, ONE_SECOND)
        if values is None:
            too_deep.append(episode)
        elif (loss := float(np.nanmax(values) - values[action])) > NO_LOSS:
            totals[episode] += loss
            position = position_from(GAME, observation, 0)
            tile = GAME.tile_set(None if GAME.rules_vary(rules) else rules, all_params[0]).tiles[view["tile"]]
            mistakes.append(
                {
                    "position": f"game {episode}, round {view['round'] + 1}: to place {tile_words(tile)}",
                    "played": position.describe(action),
                    "best": position.describe(int(np.nanargmax(values))),
                    "loss": loss,
                    "times_a_game": 1 / episodes,
                    "cost": loss / episodes,
                    "table": str(position),
                }
            )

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
