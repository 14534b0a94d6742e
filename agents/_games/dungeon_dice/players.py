"""The built-in players of Dungeon Dice, and what networks see of it."""

from pathlib import Path

from dungeon_envs import Player
from dungeon_envs._api import InputError
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._common.spelling import as_command
from ..._contracts.players import PlayerSupport
from . import (
    encodings,
    exact,
    features,
    solvers,
)
from .strategies import Strategy

POLICIES = {1: "dice-solo", 2: "dice-self-play", 3: "dice-three-self-play", 4: "dice-four-self-play"}


class DicePlayers(PlayerSupport[DiceRules]):
    moves = features.MOVES
    encodings = encodings.ENCODINGS
    policies = Path(__file__).with_name("pretrained")
    own_players = ("optimal", "equilibrium")
    solved_player = "equilibrium"

    def make_player(self, kind: str, name: str, guide: Player | None, budget: int | None) -> Player:
        return {"optimal": solvers.OptimalPlayer, "equilibrium": solvers.EquilibriumPlayer}[kind](kind)

    def best_response(self, rules: DiceRules, name: str, opponent: Player) -> Player:
        evaluator = exact.Evaluator(rules, [opponent], lambda: None)
        return solvers.StrategyPlayer(name, Strategy(evaluator.chain, evaluator.best_reply))

    def fitting_policy(self, rules: DiceRules) -> str:
        changed = rules.model_dump(exclude_defaults=True, exclude={"players", "max_turns"})
        if changed:
            settings = ", ".join(f"{key}={value}" for key, value in changed.items())
            raise InputError(
                f"no pretrained policy fits {GAME.name} with {settings}: "
                'they were trained on the default rules. Use "optimal" or "equilibrium", or train one with '
                f"{as_command('train')}."
            )
        return POLICIES[rules.players]

    def version_1_policies(self, rules: DiceRules) -> dict[str, str]:
        return {"pretrained": (POLICIES | {3: "dice-three", 4: "dice-four"})[rules.players]}
