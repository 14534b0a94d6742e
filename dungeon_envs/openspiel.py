"""Importing this registers `python_dungeon_dice` and `python_mysterious_dungeons` with OpenSpiel.

Their parameters are the rule options, as in `pyspiel.load_game("python_dungeon_dice(players=3)")`.
"""

from ._core.registry import GAMES
from ._input.extras import require

require("openspiel", "dungeon_envs.openspiel")

from ._adapters.openspiel import register  # noqa: E402

__all__: list[str] = []

for _name in GAMES:
    register(_name)
