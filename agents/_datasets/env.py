"""A Minari dataset's env, which takes its episodes' seeds, and its own copies of its opponents' policy files.

Stored datasets name `DatasetEnv` and `make_vector_env` by their place, so those must stay where they are.
"""

import hashlib
import os
import re
from typing import Any

import gymnasium
import numpy as np

from dungeon_envs._api import Array, Env, Game, InputError, Rules, VectorEnv, is_list, read_seed

from .._common.spelling import as_option
from .._evaluation.matches import as_list
from .._players.names import as_spec, parse_player
from .._players.spec import PlayerSpec

# The seeds that stand for the deal of that number. An env's usual seed for a deal would need 128 bits, and HDF5 has 64.
DEALS = range(2**32, 2**64)
_COPY = re.compile(r"minari-opponent-[0-9a-f]{16}\.safetensors")


def portable_env(game: Game[Any], rules: Rules, against: Any) -> tuple[gymnasium.Env[Any, Any], dict[str, bytes]]:
    """An env whose spec names no path, and the files that it needs in the dataset."""
    files = {}

    def keep(contents: bytes, suffix: str) -> str:
        # Minari combines only datasets with equal specs, so a copy's name comes from its contents alone.
        name = f"minari-opponent-{hashlib.sha256(contents).hexdigest()[:16]}{suffix}"
        files[name] = contents
        return name

    def option(players: list[PlayerSpec]) -> dict[str, Any]:
        names = [player.name for player in players]
        if not names:
            return {}
        return {"opponents": names if len(names) > 1 else names[0]}

    opponents = [as_spec(one) for one in as_list(against)]
    if not all(isinstance(one, PlayerSpec) and not one.code() for one in opponents):
        raise InputError(
            f"a Minari dataset names its env's opponents, so they cannot be objects or code. Use {as_option('out')}."
        )
    opponents = [one.pinned(game, rules) for one in opponents]
    env = gymnasium.make(game.env_id, **rules.as_dict(), **option(opponents))
    assert env.spec is not None
    env.spec.kwargs |= option([one.copied(keep) for one in opponents])
    env.spec.entry_point = f"{__name__}:DatasetEnv"
    env.spec.vector_entry_point = f"{__name__}:make_vector_env"
    return env, files


def _path_of(name: str) -> str:
    from minari.storage import get_dataset_path

    if not _COPY.fullmatch(name):
        return name
    for folder, _, files in os.walk(get_dataset_path(), followlinks=True):
        if name in files:
            return os.path.join(folder, name)
    raise InputError(
        f"the opponent {name} is in no dataset below {get_dataset_path()}. Put the dataset's whole folder there, or "
        "give recover_environment that file's path as opponents."
    )


def _found(opponents: Any) -> Any:
    if is_list(opponents):
        return [_found(one) for one in opponents]
    return parse_player(opponents).with_paths(_path_of).name if isinstance(opponents, str) else opponents


class DatasetEnv(Env):
    def __init__(self, game: str, opponents: Any = "heuristic", **options: Any) -> None:
        super().__init__(game, opponents=_found(opponents), **options)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        first = super().reset(seed=seed, options=options)  # which seeds the opponents too
        if seed is None or read_seed(seed) not in DEALS:
            return first
        self._batch.set_deals(np.array([seed], np.uint64))
        return super().reset(options=options)


def make_vector_env(game: str, opponents: Any = "heuristic", **options: Any) -> VectorEnv:
    return VectorEnv(game, opponents=_found(opponents), **options)
