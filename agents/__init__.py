"""Players, solvers, training and evaluation for the games of `dungeon_envs`. Each command is also a function here.

Names are imported on first use, so that `dungeon --help` starts without Numba, and evaluation works without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._bench.benchmark import bench
    from ._contracts.game_support import Solution
    from ._datasets.collecting import collect
    from ._evaluation.analysing import analyse
    from ._evaluation.evaluating import evaluate
    from ._evaluation.exact_values import exact_values
    from ._evaluation.solving import solve
    from ._evaluation.tournaments import tournament
    from ._games.mysterious_dungeons.endgame import endgame_values
    from ._integrations.openspiel import from_openspiel
    from ._integrations.sb3 import make_sb3_vec_env, to_sb3
    from ._play.playing import play
    from ._play.replaying import replay
    from ._players.encodings import encoding
    from ._players.loading import load
    from ._players.sb3 import from_sb3
    from ._training.run_folder.plots import plot
    from ._training.sweeps.sweep import sweep
    from ._training.train import train

__all__ = [
    "Solution",
    "analyse",
    "bench",
    "collect",
    "encoding",
    "endgame_values",
    "evaluate",
    "exact_values",
    "from_openspiel",
    "from_sb3",
    "load",
    "make_sb3_vec_env",
    "play",
    "plot",
    "replay",
    "solve",
    "suite",
    "sweep",
    "tiles",
    "to_sb3",
    "tournament",
    "train",
]

_HOMES = {
    "Solution": "_contracts.game_support",
    "analyse": "_evaluation.analysing",
    "bench": "_bench.benchmark",
    "collect": "_datasets.collecting",
    "encoding": "_players.encodings",
    "endgame_values": "_games.mysterious_dungeons.endgame",
    "evaluate": "_evaluation.evaluating",
    "exact_values": "_evaluation.exact_values",
    "from_openspiel": "_integrations.openspiel",
    "from_sb3": "_players.sb3",
    "load": "_players.loading",
    "make_sb3_vec_env": "_integrations.sb3",
    "play": "_play.playing",
    "plot": "_training.run_folder.plots",
    "replay": "_play.replaying",
    "solve": "_evaluation.solving",
    "sweep": "_training.sweeps.sweep",
    "to_sb3": "_integrations.sb3",
    "tournament": "_evaluation.tournaments",
    "train": "_training.train",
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
