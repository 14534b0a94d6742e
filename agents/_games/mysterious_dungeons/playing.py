"""Typed moves, advice and scenes for a person who plays or studies Mysterious Dungeons."""

import functools
from collections.abc import Sequence

from dungeon_envs import Position
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.scene import headline

from ..._contracts.playing import Advice, PlaySupport
from ..._contracts.scenes import Scene
from ..._players.move_network.packing import Packed
from ..._players.pretrained import shipped
from . import scene, solver, typed_moves
from .endgame import QUICK_ROUNDS, endgame_values
from .playouts import estimated_scores
from .policies import tile_policy


@functools.cache
def _network(policy: str) -> Packed:
    return shipped(GAME, policy).network


class TilePlaying(PlaySupport[TileRules]):
    move_help = typed_moves.HELP

    def read_move(self, position: Position, text: str) -> int:
        return typed_moves.read_move(position, text)

    def advise(self, position: Position, rules: TileRules) -> Advice:
        (params,), view, observation = GAME.pack(rules), position.view(), position.observation()
        if solver.is_small(params):
            return Advice(solver.solution_for(rules).action_values(observation), "mean final score, exact", 1, 2)
        unit = "mean final score" if rules.series == 1 else "mean score after this game"
        own_points = ", ignoring the other players" if rules.players > 1 else ""
        solved = endgame_values(observation) if view["boards"][0].count(None) <= QUICK_ROUNDS else None
        if solved is not None:
            return Advice(solved, f"{unit}{own_points}, exact", 1, 2)
        values, noise = estimated_scores(observation, _network(tile_policy(params)))
        return Advice(values, f"{unit}{own_points}, estimated", 1, 2, noise)

    def results(self, position: Position) -> list[float]:
        return list(map(float, position.view()["scores"]))

    def standings_unit(self, rules: TileRules) -> str:
        whole_series = rules.series == 1 or solver.is_small(GAME.pack(rules)[0])
        return f"Mean score {'at the end' if whole_series else 'after the game in hand'}, with good play from here on"

    def position_words(self, position: Position) -> str:
        return headline(position.view()).lower()

    def scene(self, position: Position, rules: TileRules, names: Sequence[str], seat: int) -> Scene:
        return scene.scene(position, rules, names, seat)

    def interval_scene(
        self, before: Position, action: int, rules: TileRules, names: Sequence[str], seat: int
    ) -> Scene | None:
        return scene.finished_game(before, action, rules, names, seat)
