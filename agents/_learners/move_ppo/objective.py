"""The losses of a minibatch, with their gradients by the network's outputs. docs/move-ppo.md has the equations.

In torch these few sums would be some fifty tiny operations, with which a dice run takes 1.4 times as long.
"""

import math

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.compiling import entry, inline

from .rollouts import Rollout
from .settings import MovePPOSettings

NEGLIGIBLE = 1e-20  # a move whose old probability is no higher counts as masked
LOSSES = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
POLICY_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION = range(len(LOSSES))
LOGIT, VALUE = range(2)


@inline
def clipped_gain(ratio: float, advantage: float, clip_range: float) -> tuple[float, float]:
    """PPO's surrogate objective, and its gradient by the log of the new probability, which is 0 where it is clipped."""
    gain, limit = ratio * advantage, advantage + abs(advantage) * clip_range
    return (gain, gain) if gain <= limit else (limit, 0.0)


@entry
def add_losses(
    outputs: Array,
    batch: Rollout,
    clip_range: float,
    value_weight: float,
    entropy_weight: float,
    sums: Array,
    gradients: Array,
) -> None:
    for step in range(len(outputs)):
        own, old, gradient, pick = outputs[step], batch.old_probabilities[step], gradients[step], batch.picks[step, 0]
        highest, odds, error = -np.inf, 0.0, -1.0 * batch.targets[step]
        for move in range(len(old)):
            if old[move] > NEGLIGIBLE:
                highest = max(highest, own[move, LOGIT])
                error += batch.value_weights[step, move] * own[move, VALUE]
        for move in range(len(old)):
            odds += math.exp(own[move, LOGIT] - highest) if old[move] > NEGLIGIBLE else 0.0
        sums[VALUE_LOSS] += error * error

        # First the gradients by each move's log probability. The softmax then takes away its share of their sum.
        log_odds, all_gradients = highest + math.log(odds), 0.0
        for move in range(len(old)):
            if old[move] > NEGLIGIBLE:
                log_probability = own[move, LOGIT] - log_odds
                probability = math.exp(log_probability)
                ratio, surprise = probability / old[move], batch.surprises[step, 0] * (move == pick)
                known, known_gradient = clipped_gain(ratio, batch.advantages[step, move], clip_range)
                sampled, sampled_gradient = clipped_gain(ratio, surprise, clip_range)
                sums[POLICY_LOSS] -= old[move] * known + sampled
                sums[ENTROPY] -= probability * log_probability
                sums[APPROX_KL] += old[move] * (math.log(old[move]) - log_probability)
                sums[CLIP_FRACTION] += old[move] * (abs(ratio - 1) > clip_range)
                by_log_probability = (
                    entropy_weight * probability * log_probability - old[move] * known_gradient - sampled_gradient
                )
                gradient[move, LOGIT] = by_log_probability
                gradient[move, VALUE] = probability  # kept here for the loop below
                all_gradients += by_log_probability
        for move in range(len(old)):
            gradient[move, LOGIT] -= gradient[move, VALUE] * all_gradients
            gradient[move, VALUE] = 2 * value_weight * error * batch.value_weights[step, move]


def losses(outputs: Array, batch: Rollout, settings: MovePPOSettings) -> tuple[Array, Array]:
    """The means of the `LOSSES`, and the gradients of policy_loss + value_weight * value_loss - entropy's bonus.

    `outputs` and the gradients are shaped (steps, moves, 2), for logits and values.
    """
    sums, gradients = np.zeros(len(LOSSES)), np.zeros_like(outputs)
    weights = float(settings.clip_range), float(settings.value_weight), float(settings.entropy)
    add_losses(outputs, batch, *weights, sums, gradients)
    return sums / len(outputs), gradients / len(outputs)
