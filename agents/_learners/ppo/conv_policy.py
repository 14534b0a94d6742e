"""`ConvPolicy`: convolutions over a board, with the logits of each space read at that space.

A saved SB3 model names these classes by their module, so they stay here.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor
from torch import Tensor, nn

from dungeon_envs._api import InputError

from .settings import USUAL_CONVOLUTIONS


class Gate(nn.Module):
    """Half of the channels, times the activation of the other half. It makes an "and" of two inputs easy to learn."""

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, channels: Tensor) -> Tensor:
        passing, gates = channels.chunk(2, dim=1)
        opened: Tensor = self.activation(gates)
        return passing * opened


class Convolutions(BaseFeaturesExtractor):
    """From planes to features shaped (batch, spaces, channels)."""

    def __init__(
        self, observation_space: Any, widths: Sequence[int], activation_fn: type[nn.Module], gated: bool
    ) -> None:
        super().__init__(observation_space, features_dim=widths[-1])
        self.layers = nn.Sequential()
        for inputs, outputs in itertools.pairwise([observation_space.shape[0], *widths]):
            self.layers.append(nn.Conv2d(inputs, 2 * outputs if gated else outputs, 3, padding=1))
            self.layers.append(Gate(activation_fn()) if gated else activation_fn())

    def forward(self, planes: Tensor) -> Tensor:
        channels: Tensor = self.layers(planes.contiguous(memory_format=torch.channels_last))  # quicker on a CPU
        return channels.permute(0, 2, 3, 1).flatten(1, 2)


class Heads(MlpExtractor):
    """The actor keeps each space's features. The critic takes their mean through the layers of `net_arch`."""

    def forward_critic(self, features: Tensor) -> Tensor:
        return super().forward_critic(features.mean(dim=1))


class ConvPolicy(MaskableActorCriticPolicy):
    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        lr_schedule: Any,
        convolutions: Sequence[int] = USUAL_CONVOLUTIONS,
        gated: bool = False,
        activation_fn: type[nn.Module] = nn.ReLU,
        **keywords: Any,
    ) -> None:
        shape = observation_space.shape
        if len(shape) != 3 or action_space.n % (shape[1] * shape[2]):
            raise InputError(
                f"ConvPolicy needs a board as channels, rows and columns, with as many actions on each space, but the "
                f'observations are shaped {shape}. Where the game has a board, set encoding to "planes".'
            )
        self._actions_a_space = action_space.n // (shape[1] * shape[2])
        keywords.setdefault("features_extractor_class", Convolutions)
        shape_of_layers = {"widths": convolutions, "activation_fn": activation_fn, "gated": gated}
        keywords.setdefault("features_extractor_kwargs", shape_of_layers)
        super().__init__(observation_space, action_space, lr_schedule, activation_fn=activation_fn, **keywords)

    def _build_mlp_extractor(self) -> None:
        layers = self.net_arch if isinstance(self.net_arch, dict) else {"vf": self.net_arch}
        self.mlp_extractor = Heads(self.features_dim, layers, self.activation_fn, self.device)

    def _build(self, lr_schedule: Any) -> None:
        """SB3's own last layer gives all the actions' logits from one row, so another takes its place."""
        super()._build(lr_schedule)
        self.action_net = nn.Sequential(
            nn.Linear(self.mlp_extractor.latent_dim_pi, self._actions_a_space), nn.Flatten()
        )
        if self.ortho_init:
            self.action_net.apply(functools.partial(self.init_weights, gain=0.01))
        self.optimizer = self.optimizer_class(self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs})
