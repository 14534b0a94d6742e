"""The network that values an afterstate, in torch."""

import itertools
import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from dungeon_envs._api import Array


class ValueNetwork(nn.Module):
    """On rows shaped (channels, height, width), convolutions and a mean over the board come before the `layers`."""

    def __init__(self, shape: Sequence[int], convolutions: Sequence[int], layers: Sequence[int]) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList()
        if len(shape) == 3:
            *inner, last = itertools.pairwise([shape[0], *convolutions])
            # The first looks at the board's corners, each of which joins four spaces, and the next goes back to spaces.
            self.convolutions += [nn.Conv2d(*pair, 2, padding=1 - number % 2) for number, pair in enumerate(inner)]
            self.convolutions.append(nn.Conv2d(*last, 1))
        width = convolutions[-1] if self.convolutions else math.prod(shape)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise([width, *layers, 1]))

    def forward(self, rows: Tensor) -> Tensor:
        for convolution in self.convolutions:
            rows = convolution(rows).relu_()
        rows = rows.mean(dim=(2, 3)) if self.convolutions else rows.flatten(1)
        *hidden, head = self.layers
        for layer in hidden:
            rows = layer(rows).relu_()
        values: Tensor = head(rows)[:, 0]
        return values

    def load_arrays(self, weights: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
