"""The losses, and gradient steps on them. docs/move-ppo.md has the equations."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..settings import MovePPOSettings
from .network import ILLEGAL, Scorer
from .rollouts import Rollout

_NO_CHANCE = 1e-20


def clipped_gain(ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """PPO's surrogate objective."""
    return torch.minimum(ratios * advantages, ratios.clamp(1 - clip_range, 1 + clip_range) * advantages)


def losses(scorer: Scorer, batch: Rollout, clip_range: float) -> dict[str, Tensor]:
    """The three losses, and two measures of how far the policy has moved."""
    logits, values = scorer(batch.context, batch.features, batch.tokens)
    log_chances = logits.masked_fill(batch.old_chances <= _NO_CHANCE, ILLEGAL).log_softmax(dim=1)
    chances, old_chances = log_chances.exp(), batch.old_chances.clamp(min=_NO_CHANCE)
    ratios = chances / old_chances

    def mean_over_moves(numbers: Tensor) -> Tensor:
        mean: Tensor = (batch.old_chances * numbers).sum(dim=1).mean()
        return mean

    known_gain = mean_over_moves(clipped_gain(ratios, batch.advantages, clip_range))
    sampled_gain = clipped_gain(ratios.gather(1, batch.picks), batch.surprises, clip_range).mean()
    return {
        "policy_loss": -(known_gain + sampled_gain),
        "value_loss": torch.nn.functional.mse_loss((batch.value_weights * values).sum(dim=1), batch.targets),
        "entropy": -(chances * log_chances).sum(dim=1).mean(),
        "approx_kl": mean_over_moves(old_chances.log() - log_chances.detach()),
        "clip_fraction": mean_over_moves((ratios.detach() - 1).abs() > clip_range),
    }


def _minibatches(rollout: Rollout, settings: MovePPOSettings, generator: np.random.Generator) -> Iterator[Rollout]:
    for _ in range(settings.epochs):
        order = torch.as_tensor(generator.permutation(len(rollout.picks)), device=rollout.picks.device)
        for rows in order.split(settings.batch_size):
            yield Rollout._make(column.index_select(0, rows) for column in rollout)


def improve(
    scorer: Scorer,
    optimiser: torch.optim.Optimizer,
    rollout: Rollout,
    settings: MovePPOSettings,
    generator: np.random.Generator,
    most_kl: float = np.inf,
) -> dict[str, float]:
    """`settings` has this update's own learning rate and entropy bonus. Returns the means of `losses`."""
    optimiser.param_groups[0]["lr"] = settings.learning_rate
    device, history = next(scorer.parameters()).device, []
    tensors = Rollout._make(torch.as_tensor(column, device=device) for column in rollout)
    for batch in _minibatches(tensors, settings, generator):
        parts = losses(scorer, batch, settings.clip_range)
        history.append([part.item() for part in parts.values()])
        if parts["approx_kl"] > most_kl:
            break
        loss = parts["policy_loss"] + settings.value_weight * parts["value_loss"] - settings.entropy * parts["entropy"]
        optimiser.zero_grad()
        loss.backward()
        size = torch.nn.utils.clip_grad_norm_(scorer.parameters(), settings.max_grad_norm)
        if not (loss + size).isfinite():
            raise FloatingPointError("the loss is NaN or infinite")
        optimiser.step()
    return dict(zip(parts, np.mean(history, axis=0).tolist(), strict=True))
