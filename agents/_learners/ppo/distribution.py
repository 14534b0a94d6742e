"""sb3-contrib's masked distribution, worked out with less. Theirs normalises and checks the logits three times."""

from typing import Any, Self

import torch
from sb3_contrib.common.maskable.distributions import MaskableCategorical, MaskableCategoricalDistribution
from torch import Tensor

_PENALTY = 1e8  # on the logit of an illegal action, as in theirs


class LeanDistribution(MaskableCategoricalDistribution):
    def proba_distribution(self, action_logits: Tensor) -> Self:
        self._logits = self._masked = action_logits.view(-1, self.action_dim)
        return self

    def apply_masking(self, masks: Any) -> None:
        self._masked = self._logits
        if masks is not None:
            legal = torch.as_tensor(masks, dtype=self._logits.dtype, device=self._logits.device)
            self._masked = self._logits.add(legal.view(self._logits.shape) - 1, alpha=_PENALTY)

    @property
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
        """For a policy of the user's that reads it."""
        return MaskableCategorical(logits=self._masked)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._masked.log_softmax(dim=1).gather(1, actions.long().view(-1, 1))[:, 0]

    def entropy(self) -> Tensor:
        return -(self._masked.softmax(dim=1) * self._masked.log_softmax(dim=1)).sum(dim=1)

    def sample(self) -> Tensor:
        totals = self._masked.softmax(dim=1).cumsum(dim=1)
        if not totals[:, -1].sum().isfinite():
            raise FloatingPointError("the policy's output is not a finite number")
        return torch.searchsorted(totals, torch.rand_like(totals[:, -1:]) * totals[:, -1:], right=True)[:, 0]

    def mode(self) -> Tensor:
        return self._masked.argmax(dim=1)
