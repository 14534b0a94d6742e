"""Adding a game to our own registry, to Gymnasium's and to PettingZoo's."""

import gymnasium
import pettingzoo

from .._core.registry import GAMES, Registered, module_name
from .makers import Makers


def register_game(
    name: str, env_id: str, location: str, *, parallel: bool = False, description: str | None = None
) -> Makers:
    """Register a game, and give the functions for its public module.

    `location` names the `Game`, as module:name. With `parallel`, PettingZoo's registry gets the Parallel env too.
    `description` is the public module's docstring, whose last section is "Rule options:".
    """
    GAMES[name] = Registered(env_id, location)
    gymnasium.register(
        env_id,
        entry_point=f"{__package__}.single:Env",
        vector_entry_point=f"{__package__}.vector:VectorEnv",
        kwargs={"game": name},
        # The env makes these checks itself, at a fraction of the wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )
    kinds = {"aec": "AECEnv", "parallel": "ParallelEnv"} if parallel else {"aec": "AECEnv"}
    if hasattr(pettingzoo, "register"):  # from 1.28
        for kind, env_class in kinds.items():
            entry_point = f"{__package__}.multi_agent:{env_class}"
            for known_as in (env_id, module_name(name)):
                pettingzoo.register(kind, known_as, entry_point=entry_point, kwargs={"game": name})
    return Makers(name, description or "")
