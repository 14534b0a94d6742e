"""The network of `move-ppo`, as a policy that any `MaskablePPO` can train."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from dungeon_envs._api import Array, find_game

from ..._contracts.moves import Moves
from ..._players.move_network.inputs import describe
from .network import Scorer, adam_for

ILLEGAL = -1e8  # a logit


class MovePolicy(MaskableActorCriticPolicy):
    """Scores each legal move from what it leads to. A position's value is the policy's mean of its moves' values."""

    def __init__(
        self, *args: Any, game: str, layers: Sequence[int], rivals: bool, detailed: bool = False, **kwargs: Any
    ) -> None:
        self.game = game
        self.layers = tuple(layers)
        self.rivals = rivals
        self.detailed = detailed
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        self.scorer = Scorer(self.game, self.layers, detailed=self.detailed)
        self.optimizer = adam_for(self.scorer, lr_schedule(1))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            **super()._get_constructor_parameters(),
            "game": self.game,
            "layers": self.layers,
            "rivals": self.rivals,
            "detailed": self.detailed,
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
        logits, values = self.scorer(context, features, tokens, listed).unbind(-1)
        probabilities = logits.detach().masked_fill(~listed, ILLEGAL).softmax(dim=1)
        spread = logits.new_full((len(grid), int(self.action_space.n)), ILLEGAL)  # type: ignore[attr-defined]
        distribution = self.action_dist.proba_distribution(spread.index_put((owners, actions), logits[listed]))
        return distribution, (probabilities * values).sum(dim=1, keepdim=True)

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
