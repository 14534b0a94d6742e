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
    outputs = scorer(batch.context, batch.features, batch.tokens, batch.old_chances > _NO_CHANCE)
    # From here on there is a column for each step, since torch is slow to sum along rows as short as a shortlist.
    by_move = (*outputs, batch.old_chances, batch.advantages, batch.value_weights)
    logits, values, weights, advantages, value_weights = (part.T.contiguous() for part in by_move)
    log_chances = logits.masked_fill(weights <= _NO_CHANCE, ILLEGAL).log_softmax(dim=0)
    chances, old_chances = log_chances.exp(), weights.clamp(min=_NO_CHANCE)
    ratios = chances / old_chances

    def mean_over_moves(numbers: Tensor, chances: Tensor = weights) -> Tensor:
        return (chances * numbers).sum() / len(batch.picks)

    known_gain = mean_over_moves(clipped_gain(ratios, advantages, clip_range))
    sampled_gain = clipped_gain(ratios.gather(0, batch.picks.T), batch.surprises.T, clip_range).mean()
    return {
        "policy_loss": -(known_gain + sampled_gain),
        "value_loss": torch.nn.functional.mse_loss((value_weights * values).sum(dim=0), batch.targets),
        "entropy": -mean_over_moves(log_chances, chances),
        "approx_kl": mean_over_moves(old_chances.log() - log_chances.detach()),
        "clip_fraction": mean_over_moves((ratios.detach() - 1).abs() > clip_range),
    }


def _minibatches(rollout: Rollout, settings: MovePPOSettings, generator: np.random.Generator) -> Iterator[Rollout]:
    for _ in range(settings.epochs):
        order = generator.permutation(len(rollout.picks))
        for start in range(0, len(order), settings.batch_size):
            yield Rollout._make(column.take(order[start : start + settings.batch_size], axis=0) for column in rollout)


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
    for arrays in _minibatches(rollout, settings, generator):
        batch = Rollout._make(torch.as_tensor(column, device=device) for column in arrays)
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
