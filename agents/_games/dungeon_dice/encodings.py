"""The dice observation for general learners. Stored policies depend on it, so it never changes."""

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import DICE

from ..._players.one_hot import one_hot, side_by_side

_PHASES = np.array(["start", "keep", "challenge"])


def all_one_hot(rules: DiceRules, fields: dict[str, Array]) -> Array:
    return side_by_side(
        [
            fields["phase"][:, None] == _PHASES,
            one_hot(fields["wall"], 0, DICE),
            one_hot(fields["roll"], 0, DICE),
            one_hot(fields["at_stake"], 0, rules.goal),
            one_hot(fields["cards"], 0, rules.goal),
            fields["to_move"],
            fields["challenged"],
        ]
    )


ENCODINGS = {"one-hot": all_one_hot}
