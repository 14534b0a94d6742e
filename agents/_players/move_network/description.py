"""The description in a policy file of the move network."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from dungeon_envs._api import FLAG, Checked, Game, InputError, find_game, real, whole_from

from ..._contracts.learner_support import Layers
from ..._contracts.policies import FORMAT_VERSION, RAW, Description, Weights
from ..._contracts.registry import DEFAULT_LEARNER
from .inputs import features_of
from .shapes import weight_shapes


class Network(Checked):
    layers: Layers = (64, 64)
    detailed: Annotated[bool, FLAG] = False  # whether it reads the details of the context too

    def check_weights(self, weights: Weights, game: Game[Any]) -> None:
        shapes = weight_shapes(features_of(game).sizes, self.layers, self.detailed)
        for name in sorted(shapes.keys() | weights.keys()):
            found = weights[name].shape if name in weights else None
            needed = shapes.get(name)
            if found != needed:
                raise InputError(f"the weight {name[:80]!r} is shaped {found}, where the network needs {needed}")
            if weights[name].dtype != np.float32 or not np.isfinite(weights[name]).all():
                raise InputError(f"the weight {name!r} must hold finite float32 numbers")


class MoveDescription(Description):
    """Its file has `network` in the place of a learner, an encoding and hyperparameters."""

    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = FORMAT_VERSION
    learner: str = Field(DEFAULT_LEARNER, exclude=True)
    encoding: str = Field(RAW, exclude=True)
    hyperparameters: dict[str, Any] = Field({}, exclude=True)
    network: Network

    @property
    def sees_rivals(self) -> bool:
        return self.rules.get("players") != 1

    @property
    def shaping(self) -> float:
        """A file that does not say was trained with full shaping where its game has any, or with half among rivals."""
        has_shaping = features_of(find_game(self.env_id)).potential is not None
        if not has_shaping:
            usual = 0.0
        elif self.sees_rivals:
            usual = 0.5
        else:
            usual = 1.0
        return real(self.training.get("shaping", usual), 0, 1, "shaping")

    def check_weights(self, weights: Weights) -> None:
        self.network.check_weights(weights, find_game(self.env_id))
