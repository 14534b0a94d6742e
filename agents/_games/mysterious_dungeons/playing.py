"""Typed moves, advice and scenes for a person who plays or studies Mysterious Dungeons."""

import functools
from collections.abc import Sequence

from dungeon_envs import Position
from dungeon_envs._api import Array, unpack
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


def _alone(rules: TileRules) -> TileRules:
    """Leave out the other players, who cannot change a seat's own points."""
    return rules.model_copy(update={"players": 1})


def _seen_alone(observation: Array) -> Array:
    """Turn an observation into the one that its observer would have with no other players."""
    all_params, states = unpack(GAME, observation)
    all_params["players"] = 1
    return Position(GAME, None, all_params, states, outcome=False, usage=None).observation()


def _is_solved(rules: TileRules) -> bool:
    return solver.is_small(GAME.pack(_alone(rules))[0])


class TilePlaying(PlaySupport[TileRules]):
    move_help = typed_moves.HELP

    def read_move(self, position: Position, text: str) -> int:
        return typed_moves.read_move(position, text)

    def advise(self, position: Position, rules: TileRules) -> Advice:
        observation = position.observation()
        is_solved = _is_solved(rules)
        unit = "mean final score" if is_solved or rules.series == 1 else "mean score after this game"
        if rules.players > 1:
            unit += ", ignoring the other players"

        exact = None
        if is_solved:
            exact = solver.solution_for(_alone(rules)).action_values(_seen_alone(observation))
        elif position.view()["boards"][0].count(None) <= QUICK_ROUNDS:
            exact = endgame_values(observation)
        if exact is not None:
            return Advice(exact, f"{unit}, exact", sign=1, digits=2)
        network = _network(tile_policy(GAME.pack(rules)[0]))
        values, noise = estimated_scores(observation, network)
        return Advice(values, f"{unit}, estimated", sign=1, digits=2, noise=noise)

    def results(self, position: Position) -> list[float]:
        return list(map(float, position.view()["scores"]))

    def standings_unit(self, rules: TileRules) -> str:
        when = "at the end" if rules.series == 1 or _is_solved(rules) else "after the game in hand"
        return f"Mean score {when}, with good play from here on"

    def position_words(self, position: Position) -> str:
        return headline(position.view()).lower()

    def scene(self, position: Position, rules: TileRules, names: Sequence[str], seat: int) -> Scene:
        return scene.scene(position, rules, names, seat)

    def interval_scene(
        self, before: Position, action: int, rules: TileRules, names: Sequence[str], seat: int
    ) -> Scene | None:
        return scene.finished_game(before, action, rules, names, seat)
