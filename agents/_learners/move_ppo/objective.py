"""The losses of a minibatch, with their slopes by the network's outputs. docs/move-ppo.md has the equations.

In torch these few sums would be some fifty tiny operations, which took a third of an update.
"""

import math

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.compiling import entry, inline

from .rollouts import Rollout
from .settings import MovePPOSettings

NO_CHANCE = 1e-20  # a move whose old chance is no higher counts as masked
LOSSES = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
POLICY_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION = range(len(LOSSES))
LOGIT, VALUE = range(2)


@inline
def clipped_gain(ratio: float, advantage: float, clip_range: float) -> tuple[float, float]:
    """PPO's surrogate objective, and its slope by the log of the new chance, which is 0 where it is clipped."""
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
    slopes: Array,
) -> None:
    for step in range(len(outputs)):
        own, old, slope, pick = outputs[step], batch.old_chances[step], slopes[step], batch.picks[step, 0]
        highest, odds, error = -np.inf, 0.0, -1.0 * batch.targets[step]
        for move in range(len(old)):
            if old[move] > NO_CHANCE:
                highest = max(highest, own[move, LOGIT])
                error += batch.value_weights[step, move] * own[move, VALUE]
        for move in range(len(old)):
            odds += math.exp(own[move, LOGIT] - highest) if old[move] > NO_CHANCE else 0.0
        sums[VALUE_LOSS] += error * error

        # First the slopes by each move's log chance. The softmax then takes each move's share of their sum away.
        log_odds, all_slopes = highest + math.log(odds), 0.0
        for move in range(len(old)):
            if old[move] > NO_CHANCE:
                log_chance = own[move, LOGIT] - log_odds
                chance = math.exp(log_chance)
                ratio, surprise = chance / old[move], batch.surprises[step, 0] * (move == pick)
                known, known_slope = clipped_gain(ratio, batch.advantages[step, move], clip_range)
                sampled, sampled_slope = clipped_gain(ratio, surprise, clip_range)
                sums[POLICY_LOSS] -= old[move] * known + sampled
                sums[ENTROPY] -= chance * log_chance
                sums[APPROX_KL] += old[move] * (math.log(old[move]) - log_chance)
                sums[CLIP_FRACTION] += old[move] * (abs(ratio - 1) > clip_range)
                by_log_chance = entropy_weight * chance * log_chance - old[move] * known_slope - sampled_slope
                slope[move, LOGIT], slope[move, VALUE] = by_log_chance, chance  # kept here for the loop below
                all_slopes += by_log_chance
        for move in range(len(old)):
            slope[move, LOGIT] -= slope[move, VALUE] * all_slopes
            slope[move, VALUE] = 2 * value_weight * error * batch.value_weights[step, move]


def losses(outputs: Array, batch: Rollout, settings: MovePPOSettings) -> tuple[Array, Array]:
    """The means of the `LOSSES`, and the slopes of policy_loss + value_weight * value_loss - entropy's bonus.

    `outputs` and the slopes are shaped (steps, moves, 2), for logits and values.
    """
    sums, slopes = np.zeros(len(LOSSES)), np.zeros_like(outputs)
    weights = float(settings.clip_range), float(settings.value_weight), float(settings.entropy)
    add_losses(outputs, batch, *weights, sums, slopes)
    return sums / len(outputs), slopes / len(outputs)
