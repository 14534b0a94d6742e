"""The network's kernels as one operation of torch, which takes their gradient on to the weights.

With torch's own operations and gradients, a dice run takes nearly three times as long.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dungeon_envs._api import Array, in_threads, shares_of

from ..._players.move_network.forward import NO_POSITION, score_moves, scratch_for
from ..._players.move_network.packing import aligned_zeros, pack, unpack
from .backward import add_gradient


class Inputs(NamedTuple):
    """A row for each position. All but `context` have a column for each move."""

    context: Array
    listed: Array  # false for a move that is only padding
    features: Array
    tokens: Array

    def flat(self, positions: slice) -> tuple[Array, ...]:
        """Some positions, as the kernels take them."""
        context, listed, features, tokens = (np.ascontiguousarray(part[positions]) for part in self)
        owners = np.where(listed, np.arange(len(listed))[:, None], NO_POSITION)
        return context, owners.ravel(), features.reshape(listed.size, -1), tokens.reshape(listed.size, -1)


class ScoreOnCpu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Inputs, threads: int, names: list[str], *weights: Tensor) -> Tensor:
        """Shaped (positions, moves, 2): logits and values."""
        ctx.weights = {name: weight.detach().numpy() for name, weight in zip(names, weights, strict=True)}
        ctx.network = network = pack(ctx.weights)
        inputs = inputs._replace(context=network.part_read(inputs.context))
        ctx.shares = [(rows, inputs.flat(rows)) for rows in shares_of(len(inputs.listed), threads)]
        out = np.zeros((*inputs.listed.shape, 2), np.float32)

        def score_share(share: tuple[slice, Any]) -> None:
            rows, moves = share
            score_moves(network, *moves, scratch_for(network), out[rows].reshape(-1, 2))  # type: ignore[call-arg]

        in_threads(score_share, ctx.shares)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, *outputs_gradients: Tensor) -> tuple[Tensor | None, ...]:
        network = ctx.network
        gradients = outputs_gradients[0].contiguous().numpy()

        def gradient_of(share: tuple[slice, Any]) -> Array:
            rows, moves = share
            weight_gradients = aligned_zeros(*network.rows.shape)
            scratch = (scratch_for(network), scratch_for(network))
            add_gradient(network, *moves, gradients[rows].reshape(-1, 2), *scratch, weight_gradients)  # type: ignore[call-arg]
            return weight_gradients

        first, *others = in_threads(gradient_of, ctx.shares)
        by_name = unpack(network._replace(rows=sum(others, first)), ctx.weights)
        return None, None, None, *(torch.from_numpy(by_name[name]) for name in ctx.weights)
