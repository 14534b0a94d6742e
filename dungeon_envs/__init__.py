"""Mysterious Dungeons and Dungeon Dice as Gymnasium and PettingZoo environments. Importing registers the ids."""

import gymnasium
import pettingzoo

from . import dungeon_dice_v0, mysterious_dungeons_v0
from ._games import ENV_IDS

__all__ = ["__version__", "dungeon_dice_v0", "mysterious_dungeons_v0"]
__version__ = "0.1.0"


def _register() -> None:
    for game, env_id in ENV_IDS.items():
        gymnasium.register(
            env_id,
            entry_point=f"{__name__}._adapters.single:Env",
            vector_entry_point=f"{__name__}._adapters.vector:VectorEnv",
            kwargs={"game": game},
            # The env makes these checks itself, at a fraction of the wrappers' cost.
            order_enforce=False,
            disable_env_checker=True,
        )
        module = f"{game.replace('-', '_')}_v0"
        for kind, maker in (("aec", "env"), ("parallel", "parallel_env")):
            if hasattr(pettingzoo, "register") and hasattr(globals()[module], maker):
                for name in (env_id, module):
                    pettingzoo.register(kind, name, entry_point=f"{__name__}.{module}:{maker}")


_register()
