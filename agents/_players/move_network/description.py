"""The policy file: a network's weights, and what they are for."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, model_serializer

from dungeon_envs._api import FLAG, Array, Checked, InputError, PathLike, find_game, list_of, read_env_id, whole_from

from ..._common.tensor_files import read_tensors, write_tensors
from ..._contracts.moves import features_of
from .shapes import Weights, weight_shapes

FORMAT_VERSION = 2  # `move-ppo` writes version 1, which every release reads, unless its network is detailed
MAX_LAYERS, MAX_WIDTH = 8, 1024
MAX_FILE_BYTES = 2**30

# The width of each hidden layer.
Layers = Annotated[tuple[Annotated[int, whole_from(1, MAX_WIDTH)], ...], list_of("layers", MAX_LAYERS, 1)]


class Network(Checked):
    layers: Layers = (64, 64)
    detailed: Annotated[bool, FLAG] = False  # whether it reads the details of the context too

    @model_serializer(mode="wrap")
    def _as_version_1_unless_detailed(self, usual: Callable[["Network"], dict[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in usual(self).items() if key != "detailed" or value}


class _AnyDescription(Checked):
    kind: str = "policy"
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)]
    env_id: Annotated[str, BeforeValidator(read_env_id)]
    rules: dict[str, Any]  # unchecked: as options they could name a file
    observation_size: int
    training: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)


class Description(_AnyDescription):
    """Of a network that scores moves."""

    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = 1
    network: Network


class LearnerDescription(_AnyDescription):
    """Of the weights of any other learner, whose `make_player` gives them their meaning."""

    format_version: Annotated[int, whole_from(2, FORMAT_VERSION)] = 2
    learner: str
    encoding: str
    hyperparameters: dict[str, Any]


def check_weights(weights: Weights, game: str, network: Network) -> None:
    shapes = weight_shapes(features_of(find_game(game)).sizes, network.layers, network.detailed)
    for name in sorted(shapes.keys() | weights.keys()):
        found = weights[name].shape if name in weights else None
        if found != shapes.get(name):
            raise InputError(f"the weight {name[:80]!r} is shaped {found}, where the network needs {shapes.get(name)}")
        if weights[name].dtype != np.float32 or not np.isfinite(weights[name]).all():
            raise InputError(f"the weight {name!r} must hold finite float32 numbers")


def write_policy(path: Path, description: Description | LearnerDescription, weights: Weights) -> None:
    is_detailed = isinstance(description, Description) and description.network.detailed
    write_tensors(path, description.model_dump(mode="json") | ({"format_version": 2} if is_detailed else {}), weights)


def read_policy(path: PathLike) -> tuple[Description | LearnerDescription, dict[str, Array]]:
    data, weights = read_tensors(path, "policy", FORMAT_VERSION, MAX_FILE_BYTES)
    if "learner" in data:
        return LearnerDescription.read(data, path), weights
    description = Description.read(data, path)
    try:
        check_weights(weights, find_game(description.env_id).name, description.network)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return description, weights
