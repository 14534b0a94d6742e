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
    """Give PPO's surrogate objective, and its gradient by the new log probability, which is 0 where it is clipped."""
    gain = ratio * advantage
    limit = advantage + abs(advantage) * clip_range
    return (gain, gain) if gain <= limit else (limit, 0.0)


@inline
def is_listed(batch: Rollout, step: int, move: int) -> bool:
    """Tell whether a move was on offer at a step. The others are padding, or as good as masked."""
    return bool(batch.old_probabilities[step, move] > NEGLIGIBLE)


@inline
def log_sum_exp(outputs: Array, batch: Rollout, step: int) -> float:
    """Give the log of the softmax's denominator. A move's logit less this is its log probability."""
    moves = outputs.shape[1]
    highest = -np.inf
    for move in range(moves):
        if is_listed(batch, step, move):
            highest = max(highest, outputs[step, move, LOGIT])
    total = 0.0
    for move in range(moves):
        if is_listed(batch, step, move):
            total += math.exp(outputs[step, move, LOGIT] - highest)
    return highest + math.log(total)


@inline
def add_value_loss(outputs: Array, batch: Rollout, step: int, weight: float, sums: Array, gradients: Array) -> None:
    error = -1.0 * batch.targets[step]
    for move in range(outputs.shape[1]):
        if is_listed(batch, step, move):
            error += batch.value_weights[step, move] * outputs[step, move, VALUE]
    sums[VALUE_LOSS] += error * error
    for move in range(outputs.shape[1]):
        gradients[step, move, VALUE] = 2 * weight * error * batch.value_weights[step, move]


@inline
def add_policy_loss(
    outputs: Array, batch: Rollout, step: int, clip_range: float, entropy_weight: float, sums: Array, gradients: Array
) -> None:
    """Find the gradient by each move's log probability. The softmax then takes away each move's share of their sum."""
    log_total = log_sum_exp(outputs, batch, step)
    all_gradients = 0.0
    for move in range(outputs.shape[1]):
        if not is_listed(batch, step, move):
            continue
        old = batch.old_probabilities[step, move]
        log_probability = outputs[step, move, LOGIT] - log_total
        probability = math.exp(log_probability)
        ratio = probability / old

        # The critic gives every move an advantage. Only the move that was played has a sampled surprise as well.
        surprise = batch.surprises[step, 0] if move == batch.picks[step, 0] else 0.0
        known_gain, known_gradient = clipped_gain(ratio, batch.advantages[step, move], clip_range)
        sampled_gain, sampled_gradient = clipped_gain(ratio, surprise, clip_range)
        sums[POLICY_LOSS] -= old * known_gain + sampled_gain
        sums[ENTROPY] -= probability * log_probability
        sums[APPROX_KL] += old * (math.log(old) - log_probability)
        if abs(ratio - 1) > clip_range:
            sums[CLIP_FRACTION] += old

        gradient = entropy_weight * probability * log_probability - old * known_gradient - sampled_gradient
        gradients[step, move, LOGIT] = gradient
        all_gradients += gradient

    for move in range(outputs.shape[1]):
        if is_listed(batch, step, move):
            share = np.float32(math.exp(outputs[step, move, LOGIT] - log_total))
            gradients[step, move, LOGIT] -= share * all_gradients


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
        add_value_loss(outputs, batch, step, value_weight, sums, gradients)
        add_policy_loss(outputs, batch, step, clip_range, entropy_weight, sums, gradients)


def losses(outputs: Array, batch: Rollout, settings: MovePPOSettings) -> tuple[Array, Array]:
    """Give the means of the `LOSSES`, and the gradients of policy_loss + value_weight * value_loss - entropy's bonus.

    `outputs` and the gradients are shaped (steps, moves, 2), for logits and values.
    """
    sums = np.zeros(len(LOSSES))
    gradients = np.zeros_like(outputs)
    weights = float(settings.clip_range), float(settings.value_weight), float(settings.entropy)
    add_losses(outputs, batch, *weights, sums, gradients)
    return sums / len(outputs), gradients / len(outputs)
