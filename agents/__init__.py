"""Players, solvers, training and evaluation for the games of `dungeon_envs`. Each command is also a function here.

Names are imported on first use, so that `dungeon --help` starts without Numba, and evaluation works without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._bench.benchmark import bench
    from ._evaluation.analysing import analyse
    from ._evaluation.evaluating import evaluate
    from ._evaluation.replaying import replay
    from ._evaluation.tournaments import tournament
    from ._learning.bridges import make_sb3_vec_env, to_sb3
    from ._learning.curves import plot
    from ._learning.sweeping import sweep
    from ._learning.training import train
    from ._play.playing import play
    from ._players.foreign import from_sb3
    from ._players.loading import load
    from ._solver.endgame import endgame_values
    from ._solver.solution import solve

__all__ = [
    "analyse",
    "bench",
    "endgame_values",
    "evaluate",
    "from_sb3",
    "load",
    "make_sb3_vec_env",
    "play",
    "plot",
    "replay",
    "solve",
    "sweep",
    "tiles",
    "to_sb3",
    "tournament",
    "train",
]

_HOMES = {
    "analyse": "_evaluation.analysing",
    "bench": "_bench.benchmark",
    "endgame_values": "_solver.endgame",
    "evaluate": "_evaluation.evaluating",
    "from_sb3": "_players.foreign",
    "load": "_players.loading",
    "make_sb3_vec_env": "_learning.bridges",
    "play": "_play.playing",
    "plot": "_learning.curves",
    "replay": "_evaluation.replaying",
    "solve": "_solver.solution",
    "sweep": "_learning.sweeping",
    "to_sb3": "_learning.bridges",
    "tournament": "_evaluation.tournaments",
    "train": "_learning.training",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return (
        getattr(import_module(f".{_HOMES[name]}", __name__), name)
        if name in _HOMES
        else import_module(f".{name}", __name__)
    )


def __dir__() -> list[str]:
    return __all__
