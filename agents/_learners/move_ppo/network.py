"""The network in torch, as a policy that any `MaskablePPO` can train. `_network.arithmetic` describes it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from dungeon_envs._api import Array, find_game

from ..._network.arithmetic import linear_shapes
from ..._network.moves import Moves, describe, features_of
from .pooling import pool

ILLEGAL = -1e8  # a logit


class Scorer(nn.ModuleDict):
    def __init__(self, game: str, layers: Sequence[int]) -> None:
        sizes = features_of(find_game(game)).sizes
        super().__init__({name: nn.Linear(*shape) for name, shape in linear_shapes(sizes, layers).items()})
        self["tokens"] = nn.EmbeddingBag(sizes.tokens, layers[0], mode="sum")
        self._depth, self._sizes = len(layers) - 1, sizes

    @torch.no_grad()
    def initialise(self, generator: np.random.Generator) -> None:
        for name, weight in self.named_parameters():
            spread = {"tokens": 0.05, "head": 0.01, "gate": 0.01}.get(name.partition(".")[0], weight.shape[-1] ** -0.5)
            weight.copy_(torch.as_tensor(generator.normal(0, spread * (weight.ndim > 1), tuple(weight.shape))))
        for name, inputs in (("context", self._sizes.optional_context), ("features", self._sizes.optional_features)):
            if inputs:
                self.get_parameter(f"{name}.weight")[:, list(inputs)] = 0

    def forward(self, context: Tensor, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values, for moves shaped (positions, moves of each, ...)."""
        pooled = pool(tokens.flatten(0, 1), self.get_parameter("tokens.weight")).unflatten(0, tokens.shape[:2])
        if context.shape[1]:
            context = self["context"](context).relu_()
            pooled = torch.addcmul(self["shift"](context)[:, None], pooled, 1 + self["gate"](context)[:, None])
        hidden = self["features"](features.flatten(0, 1)).add_(pooled.flatten(0, 1))
        for number in range(self._depth):
            hidden = self[f"layer_{number}"](hidden.relu_())
        logits, values = self["head"](hidden.relu_()).unflatten(0, tokens.shape[:2]).unbind(-1)
        return logits, values

    def arrays(self) -> dict[str, Array]:
        """The weights for NumPy. On the CPU they share the tensors' memory."""
        return {name: weight.detach().cpu().numpy() for name, weight in self.named_parameters()}

    def load_arrays(self, weights: dict[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})


class MovePolicy(MaskableActorCriticPolicy):
    """Scores each legal move from what it leads to. A position's value is its moves' values, weighted by chance."""

    def __init__(self, *args: Any, game: str, layers: Sequence[int], rivals: bool, **kwargs: Any) -> None:
        self.game, self.layers, self.rivals = game, tuple(layers), rivals
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.scorer = Scorer(self.game, self.layers)
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), betas=(0.9, 0.99), eps=1e-7, fused=True)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            **super()._get_constructor_parameters(),
            "game": self.game,
            "layers": self.layers,
            "rivals": self.rivals,
        }

    def describe(self, observations: Array, masks: Any) -> Moves:
        shape = (len(observations), int(self.action_space.n))  # type: ignore[attr-defined]
        legal = np.ones(shape, bool) if masks is None else torch.as_tensor(masks).cpu().numpy().reshape(shape)
        return describe(find_game(self.game), observations, legal, self.rivals)

    def _judge(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        moves = self.describe(observations.cpu().numpy(), masks)
        grid = moves.grid()
        inputs = (moves.context, moves.features[grid], moves.tokens[grid], grid >= 0, moves.owners, moves.actions)
        context, features, tokens, listed, owners, actions = (torch.as_tensor(x, device=self.device) for x in inputs)
        logits, values = self.scorer(context, features, tokens)
        chances = logits.detach().masked_fill(~listed, ILLEGAL).softmax(dim=1)
        spread = logits.new_full((len(grid), int(self.action_space.n)), ILLEGAL)  # type: ignore[attr-defined]
        distribution = self.action_dist.proba_distribution(spread.index_put((owners, actions), logits[listed]))
        return distribution, (chances * values).sum(dim=1, keepdim=True)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._judge(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._judge(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self._judge(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._judge(obs, None)[1]
