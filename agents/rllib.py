"""What RLlib's PPO needs to use the masks of the PettingZoo envs. Needs `ray[rllib]` and torch."""

from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.core.columns import Columns

from dungeon_envs._api import Array

from ._cluster.connection import local_ray

__all__ = ["MaskedPPOModule", "local_ray"]

_ILLEGAL = -1e8


def _seen(batch: dict[str, Any]) -> dict[str, Any]:
    observed = batch[Columns.OBS]
    return {**batch, Columns.OBS: observed["observation"]} if isinstance(observed, dict) else batch


def _masked(outputs: dict[str, Any], batch: dict[str, Any]) -> dict[str, Any]:
    logits = outputs[Columns.ACTION_DIST_INPUTS].masked_fill(batch[Columns.OBS]["action_mask"] == 0, _ILLEGAL)
    return {**outputs, Columns.ACTION_DIST_INPUTS: logits}


class MaskedPPOModule(DefaultPPOTorchRLModule):  # type: ignore[misc]
    """RLlib's default PPO network, with illegal actions ruled out. It is also a player, so `evaluate` takes it."""

    def __init__(self, *, observation_space: Any, **options: Any) -> None:
        super().__init__(observation_space=observation_space["observation"], **options)
        self.observation_space = observation_space

    def _forward(self, batch: dict[str, Any], **options: Any) -> dict[str, Any]:
        return _masked(super()._forward(_seen(batch), **options), batch)

    def _forward_train(self, batch: dict[str, Any], **options: Any) -> dict[str, Any]:
        return _masked(super()._forward_train(_seen(batch), **options), batch)

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return super().compute_values(_seen(batch), embeddings)

    @torch.no_grad()
    def act(self, observations: Array, masks: Array) -> Array:
        """Pick the likeliest legal action for each row of a batch."""
        device = next(self.parameters()).device
        seen = {
            "observation": torch.tensor(observations, device=device),
            "action_mask": torch.tensor(masks, device=device),
        }
        return np.asarray(self._forward({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS].argmax(dim=1).cpu().numpy())
