"""Finding a game's or a learner's support by name.

This is the one place that reaches up to a higher floor. It reads the lists there, and imports an entry only
when it is asked for.
"""

import functools
from pkgutil import resolve_name
from typing import Any

from dungeon_envs._api import Game, InputError, choose

from .._common.user_code import CODE_NAME
from .game_support import GameSupport
from .learner_support import LearnerSupport

GAMES: dict[str, str] = resolve_name("dungeon_agents._games:GAMES")
USUAL_TEXT_GAME: str = resolve_name("dungeon_agents._games:USUAL_TEXT_GAME")
REPLY_WORDS = resolve_name("dungeon_agents._games:REPLY_WORDS")
LEARNERS: dict[str, str] = resolve_name("dungeon_agents._learners:LEARNERS")
DEFAULT_LEARNER: str = resolve_name("dungeon_agents._learners:DEFAULT_LEARNER")


@functools.cache
def support_for(game: Game[Any]) -> GameSupport[Any]:
    """A game that has no folder in `_games` gets the defaults."""
    return resolve_name(GAMES[game.name]) if game.name in GAMES else GameSupport(game)


def learner_support(name: str) -> LearnerSupport:
    """The user's own learner gets the defaults."""
    return resolve_name(LEARNERS[name]) if name in LEARNERS else LearnerSupport()


def read_learner_name(name: object) -> str:
    if isinstance(name, str) and CODE_NAME.fullmatch(name.strip()) and not name.partition(":")[0].endswith(".py"):
        return name.strip()
    try:
        return choose(name, LEARNERS, "learner")
    except ValueError as error:
        raise InputError(f"{error} Your own is named as module:Class, such as my_learner:Mine.") from None
