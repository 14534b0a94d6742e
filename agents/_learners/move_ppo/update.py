"""Gradient steps on the losses of `objective`."""

from collections.abc import Iterator

import numpy as np
import torch

from .network import Scorer
from .objective import APPROX_KL, LOSSES, NEGLIGIBLE, losses
from .rollouts import Rollout
from .settings import MovePPOSettings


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
    """`settings` has this update's own learning rate and entropy bonus. Returns the means of the losses."""
    optimiser.param_groups[0]["lr"] = settings.learning_rate
    weights = list(scorer.parameters())
    history = []
    device = weights[0].device
    for batch in _minibatches(rollout, settings, generator):
        inputs = (batch.context, batch.features, batch.tokens, batch.old_probabilities > NEGLIGIBLE)
        outputs = scorer(*(torch.as_tensor(part, device=device) for part in inputs))
        means, gradients = losses(outputs.detach().cpu().numpy(), batch, settings)
        history.append(means)
        if means[APPROX_KL] > most_kl:
            break
        optimiser.zero_grad()
        outputs.backward(torch.as_tensor(gradients, device=device))
        size = torch.nn.utils.clip_grad_norm_(weights, settings.max_grad_norm)
        if not np.isfinite(means.sum() + size.item()):
            raise FloatingPointError("the loss is NaN or infinite")
        optimiser.step()
    return dict(zip(LOSSES, np.mean(history, axis=0).tolist(), strict=True))
