"""The sum of each move's token vectors, with its gradient. Torch's own sorts the tokens, which dominated an update."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dungeon_envs._api import Array, entry


@entry
def _add_rows(tokens: Array, table: Array, sums: Array, backwards: bool) -> None:
    for move in range(len(tokens)):
        for token in tokens[move]:
            if token:
                source, target = (sums[move], table[token]) if backwards else (table[token], sums[move])
                for unit in range(len(source)):
                    target[unit] += source[unit]


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tokens: Tensor, table: Tensor) -> Tensor:
        ctx.tokens, ctx.shape = tokens.numpy(), table.shape
        sums = np.zeros((len(tokens), table.shape[1]), np.float32)
        _add_rows(ctx.tokens, table.detach().numpy(), sums, False)
        return torch.from_numpy(sums)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        table = np.zeros(ctx.shape, np.float32)
        _add_rows(ctx.tokens, table, gradients[0].contiguous().numpy(), True)
        return None, torch.from_numpy(table)


def pool_anywhere(tokens: Tensor, table: Tensor) -> Tensor:
    return torch.nn.functional.embedding_bag(tokens, table, mode="sum", padding_idx=0)


def pool(tokens: Tensor, table: Tensor) -> Tensor:
    """`tokens` is shaped (moves, tokens of each); token 0 adds nothing."""
    pooled: Tensor = _Pool.apply(tokens, table) if table.is_cpu else pool_anywhere(tokens, table)  # type: ignore[no-untyped-call]
    return pooled
