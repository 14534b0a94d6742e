"""95% intervals."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, stdtrit

from dungeon_envs._api import Array

Interval = list[float] | list[None]


class Estimate(NamedTuple):
    """A figure, with its standard error and that error's degrees of freedom. With none of those, it has no interval."""

    value: float
    error: float = 0
    freedom: float = 0

    def interval(self) -> Interval:
        """Student's."""
        if not self.freedom:
            return [None, None]
        reach = float(stdtrit(self.freedom, 0.975) * self.error)
        return [self.value - reach, self.value + reach]

    def minus(self, other: "Estimate") -> "Estimate":
        """For two that are independent, with Welch's degrees of freedom."""
        if not (self.freedom and other.freedom):
            return Estimate(self.value - other.value)
        error = math.hypot(self.error, other.error)
        freedom = 1 / sum((one.error / error) ** 4 / one.freedom for one in (self, other)) if error else self.freedom
        return Estimate(self.value - other.value, error, freedom)


def mean_estimate(samples: Array) -> Estimate:
    if len(samples) < 2:
        return Estimate(float(samples[0]) if len(samples) else math.nan)
    return Estimate(float(samples.mean()), float(samples.std(ddof=1) / np.sqrt(len(samples))), len(samples) - 1)


def mean_interval(samples: Array) -> Interval:
    """Return Student's interval. Samples that are all equal have none, since they say nothing of the spread."""
    estimate = mean_estimate(samples)
    return estimate.interval() if estimate.error else [None, None]


def _gamma_quantile(share: float, mean: float, variance: float) -> float:
    if not variance:
        return float(mean)
    return float(gammaincinv(mean**2 / variance, share) * variance / mean)


def loss_interval(losses: Array, largest_on_offer: float) -> Interval:
    """Return an interval for the mean of samples that are never negative, and whose sum comes from a few large ones.

    Student's is too low for those. This is Fay and Feuer's, from the gamma distribution. Its upper end allows for one
    more sample, as large as the largest that was seen or that could have been.
    """
    count = len(losses)
    if count < 2:
        return [None, None]
    mean = losses.mean()
    variance = losses.var(ddof=1) / count
    one_more = max(losses.max(), largest_on_offer) / count
    return [_gamma_quantile(0.025, mean, variance), _gamma_quantile(0.975, mean + one_more, variance + one_more**2)]


def rate_interval(shares: Array) -> Interval:
    """For samples from 0 to 1. Agresti and Coull's two extra wins and losses keep it honest near either end."""
    low, high = np.clip(np.array(mean_interval(np.append(shares, [0, 0, 1, 1])), float), 0, 1)
    return [float(min(low, shares.mean())), float(max(high, shares.mean()))]


def ratio_interval(tops: Array, bottoms: Array) -> Interval:
    """For the ratio of two paired means, by the delta method."""
    ratio = tops.mean() / bottoms.mean()
    return mean_interval(ratio + (tops - ratio * bottoms) / bottoms.mean())


def _interquartile_means(samples: Array) -> Array:
    """Along the last axis."""
    cut = samples.shape[-1] // 4
    return np.asarray(np.sort(samples)[..., cut : samples.shape[-1] - cut].mean(axis=-1))


def interquartile_estimate(by_task: Array, resamples: int = 5000) -> Estimate:
    """The mean of the middle half of a table with a row for each task, and a column for each seed.

    Its error is from a bootstrap that resamples each row by itself. That is too small with few seeds, by the factor
    that it is widened by here.
    """
    tasks, seeds = by_task.shape
    value = float(_interquartile_means(by_task.ravel()))
    if seeds < 2:
        return Estimate(value)
    drawn = np.random.default_rng(0).integers(seeds, size=(resamples, tasks, seeds))
    error = _interquartile_means(np.take_along_axis(by_task[None], drawn, axis=2).reshape(resamples, -1)).std()
    return Estimate(value, float(error * np.sqrt(seeds / (seeds - 1))), seeds - 1)
