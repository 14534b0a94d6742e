"""The network in torch. `move_network.forward` describes it, and stands in for it on the CPU."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from dungeon_envs._api import Array, InputError, find_game

from ..._players.move_network.inputs import features_of
from ..._players.move_network.shapes import linear_shapes
from .on_cpu import Inputs, ScoreOnCpu

ADAM_PARTS = ("step", "exp_avg", "exp_avg_sq")


class Scorer(nn.ModuleDict):
    def __init__(self, game: str, layers: Sequence[int], threads: int = 1, detailed: bool = False) -> None:
        sizes = features_of(find_game(game)).sizes
        shapes = linear_shapes(sizes, layers, detailed)
        super().__init__({name: nn.Linear(*shape) for name, shape in shapes.items()})
        self["tokens"] = nn.Embedding(sizes.tokens, layers[0])  # torch 2.8 has no EmbeddingBag on mps
        self._depth = len(layers) - 1
        self._sizes = sizes
        self._threads = threads

    @torch.no_grad()
    def initialise(self, generator: np.random.Generator) -> None:
        for name, weight in self.named_parameters():
            spread = {"tokens": 0.05, "head": 0.01, "gate": 0.01}.get(name.partition(".")[0], weight.shape[-1] ** -0.5)
            if weight.ndim == 1:  # a bias starts at 0
                spread = 0
            weight.copy_(torch.as_tensor(generator.normal(0, spread, tuple(weight.shape))))
        for name, inputs in (("context", self._sizes.optional_context), ("features", self._sizes.optional_features)):
            if inputs:
                self.get_parameter(f"{name}.weight")[:, list(inputs)] = 0

    def forward(self, context: Tensor, features: Tensor, tokens: Tensor, listed: Tensor) -> Tensor:
        """Shaped (positions, moves of each, 2): a logit and a value, which mean nothing unless `listed`."""
        if not features.is_cpu:
            return self.on_any_device(context, features, tokens)
        inputs = Inputs(context.numpy(), listed.numpy(), features.numpy(), tokens.numpy())
        names, weights = zip(*self.named_parameters(), strict=True)
        scores: Tensor = ScoreOnCpu.apply(inputs, self._threads, names, *weights)  # type: ignore[no-untyped-call]
        return scores

    def on_any_device(self, context: Tensor, features: Tensor, tokens: Tensor) -> Tensor:
        pooled = (self["tokens"](tokens) * (tokens != 0)[..., None]).sum(dim=2)
        if context.shape[1]:
            context = self["context"](context[:, : self.get_parameter("context.weight").shape[1]]).relu_()
            pooled = torch.addcmul(self["shift"](context)[:, None], pooled, 1 + self["gate"](context)[:, None])
        hidden = self["features"](features.flatten(0, 1)).add_(pooled.flatten(0, 1))
        for number in range(self._depth):
            hidden = self[f"layer_{number}"](hidden.relu_())
        scores: Tensor = self["head"](hidden.relu_()).unflatten(0, tokens.shape[:2])
        return scores

    def arrays(self) -> dict[str, Array]:
        """The weights for NumPy. On the CPU they share the tensors' memory."""
        return {name: weight.detach().cpu().numpy() for name, weight in self.named_parameters()}

    def load_arrays(self, weights: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})


def adam_for(scorer: Scorer, learning_rate: float) -> torch.optim.Adam:
    return torch.optim.Adam(scorer.parameters(), lr=learning_rate, betas=(0.9, 0.99), eps=1e-7, fused=True)


def export_adam(scorer: Scorer, optimiser: torch.optim.Optimizer) -> dict[str, dict[str, Array]]:
    """Each of Adam's averages, by the name of its weight."""
    named = list(scorer.named_parameters())
    return {part: {name: optimiser.state[weight][part].cpu().numpy() for name, weight in named} for part in ADAM_PARTS}


def import_adam(scorer: Scorer, optimiser: torch.optim.Optimizer, stored: Mapping[str, Mapping[str, Array]]) -> None:
    for name, weight in scorer.named_parameters():
        parts = {
            part: torch.tensor(stored[part][name], dtype=torch.float32, device=weight.device) for part in ADAM_PARTS
        }
        if [part.shape for part in parts.values()] != [(), weight.shape, weight.shape]:
            raise InputError(f"the optimiser's averages do not fit the weight {name!r}")
        optimiser.state[weight] = parts
