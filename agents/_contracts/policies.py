"""What a policy file holds: weights, and a description of what they are for."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from dungeon_envs._api import Array, Checked, read_env_id, whole_from

FORMAT_VERSION = 2
RAW = "raw"  # the encoding that changes nothing

Weights = Mapping[str, Array]


class Description(Checked):
    kind: str = "policy"
    format_version: Annotated[int, whole_from(2, FORMAT_VERSION)] = FORMAT_VERSION
    env_id: Annotated[str, BeforeValidator(read_env_id)]
    rules: dict[str, Any]  # unchecked: as options they could name a file
    observation_size: int
    training: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    learner: str
    encoding: str
    hyperparameters: dict[str, Any]

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def check_weights(self, weights: Weights) -> None:
        """Raise an InputError if they cannot be this policy's."""
