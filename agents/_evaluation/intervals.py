"""95% intervals."""

import numpy as np
from scipy.special import stdtrit

from dungeon_envs._api import Array

Interval = list[float] | list[None]


def mean_interval(samples: Array) -> Interval:
    """Student's. One sample has none."""
    if len(samples) < 2:
        return [None, None]
    reach = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples))
    return [float(samples.mean() - reach), float(samples.mean() + reach)]


def rate_interval(shares: Array) -> Interval:
    """For samples from 0 to 1. Agresti and Coull's two extra wins and losses keep it honest near either end."""
    low, high = np.clip(np.array(mean_interval(np.append(shares, [0, 0, 1, 1])), float), 0, 1)
    return [float(min(low, shares.mean())), float(max(high, shares.mean()))]


def ratio_interval(tops: Array, bottoms: Array) -> Interval:
    """For the ratio of two paired means, by the delta method."""
    ratio = tops.mean() / bottoms.mean()
    return mean_interval(ratio + (tops - ratio * bottoms) / bottoms.mean())
