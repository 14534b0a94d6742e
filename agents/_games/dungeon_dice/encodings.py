"""The dice observation for general learners. Stored policies depend on it, so it never changes."""

from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import DICE
from dungeon_envs._jit.compiling import Record

from ..._players.readings import Reader, flags, one_hot


def all_one_hot(rules: DiceRules, params: Record) -> Reader:
    at = GAME.layout(params)
    dice = [one_hot(at[name], range(DICE + 1)) for name in ("wall", "roll")]
    cards = [one_hot(at[name], range(rules.goal + 1), 1 / params["goal"]) for name in ("at_stake", "cards")]
    return Reader([flags(at["phase"]), *dice, *cards, flags(at["to_move"]), flags(at["challenged"])])


ENCODINGS = {"one-hot": all_one_hot}
