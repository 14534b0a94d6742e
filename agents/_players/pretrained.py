"""Which of the shipped policies fits a game and its rules."""

from pathlib import Path
from typing import Any

from dungeon_envs._core.game import Game, Rules
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._input.checks import choose

from .trained import PolicyPlayer, read_player

FOLDER = Path(__file__).parent.parent / "_games"
_DICE = {1: "dice-solo", 2: "dice-self-play", 3: "dice-three", 4: "dice-four"}


def tile_policy(standard: bool, step_by_step: bool, players: int) -> str:
    if not standard:
        return "tiles-generated-step-by-step" if step_by_step else "tiles-generated"
    return "tiles-step-by-step" if step_by_step else "tiles-solo" if players == 1 else "tiles-duel"


def fitting_policy(game: Game[Any], rules: Rules) -> str:
    if isinstance(rules, TileRules):
        return tile_policy(rules.tile_set == "standard", rules.step_by_step, rules.players)
    changed = rules.model_dump(exclude_defaults=True, exclude={"players", "max_turns"})
    if isinstance(rules, DiceRules) and not changed:
        return _DICE[rules.players]
    raise ValueError(
        f"no pretrained policy fits {game.name} with {', '.join(f'{key}={value}' for key, value in changed.items())}: "
        'they were trained on the default rules. Use "optimal" (one or two players), or train one with `dungeon train`.'
    )


def shipped(policy: str, name: str, sample: bool = False) -> PolicyPlayer:
    policy = choose(policy, sorted(path.stem for path in FOLDER.rglob("*.safetensors")), "pretrained policy")
    return read_player(name, next(FOLDER.rglob(f"{policy}.safetensors")), sample, any_shape=policy.startswith("tiles"))
