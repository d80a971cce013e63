"""The posterior of the sites' values, from which all advice comes.

Given σ², a site's value is normal about its fine-federated estimate, or for a rate nearly so on the log scale. The
posterior averages that over a grid of σ, with a half-Cauchy prior on σ and flat priors on what the sites share.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from sim.sites.advice.mixed import TAILS
from sim.support.numeric import Floats

_POINTS = 33
_ENOUGH_POINTS = 10
# A log density this far below its peak is left out.
_NEGLIGIBLE = 10
_BISECTIONS = 32
# A part of a mixture is taken to lie within so many of its standard deviations.
REACH = 7


class CredibleInterval(NamedTuple):
    """Estimates, with their 95% intervals."""

    estimate: Floats
    low: Floats
    high: Floats


class Posterior(NamedTuple):
    """`values` are [site, term], and the rest but `overall` have a number for each site.

    `own` is the value of a site's own fit, and `own_weight` the weight that the estimate gives it. `gain` is the share
    of that fit's squared error which the estimate can expect to save, and `chance_closer` the chance that the estimate
    is nearer the truth. They are NaN for a site with no fit of its own.
    """

    values: CredibleInterval
    overall: CredibleInterval
    own: Floats
    own_weight: Floats
    gain: Floats
    chance_closer: Floats


@dataclass(frozen=True)
class Mixture:
    """A part for each σ, along the first axis. `shape` is the parts' distribution function in standard units."""

    weights: Floats
    means: Floats
    spreads: Floats
    shape: Callable[[Floats], Floats] = ndtr

    def average(self, values: Floats) -> Floats:
        return np.asarray(np.einsum("k...,k...->...", self.weights, values))

    def cdf(self, x: Floats) -> Floats:
        return self.average(self.shape((x - self.means) / self.spreads))

    def quantile(self, level: float) -> Floats:
        reach = REACH * self.spreads
        return invert(self.cdf, level, (self.means - reach).min(axis=0), (self.means + reach).max(axis=0))

    def interval(self) -> CredibleInterval:
        return CredibleInterval(self.average(self.means), *map(self.quantile, TAILS))


def invert(rising: Callable[[Floats], Floats], target: float | Floats, low: Floats, high: Floats) -> Floats:
    """Where a rising function reaches its target, for many at once."""
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_below = rising(middle) < target
        low = np.where(is_below, middle, low)
        high = np.where(is_below, high, middle)
    return (low + high) / 2


def spread_grid(
    log_likelihood: Callable[[float], float], scale: float, least: float, most: float
) -> tuple[Floats, Floats]:
    """Values of σ, evenly spaced in their logarithm, and their weights. The grid closes in on where the weight is."""
    while True:
        sigmas = np.geomspace(least, most, _POINTS)
        logs = np.array([log_likelihood(sigma) for sigma in sigmas]) + np.log(sigmas) - np.log1p((sigmas / scale) ** 2)
        near = np.flatnonzero(logs >= logs.max() - _NEGLIGIBLE)
        if len(near) >= _ENOUGH_POINTS or most < 1.001 * least:
            return sigmas[near], softmax(logs[near])
        least = sigmas[max(near[0] - 1, 0)]
        most = sigmas[min(near[-1] + 1, _POINTS - 1)]


def expected_gain(variance: Floats, squared_gap: Floats) -> Floats:
    """1 − V/(V + (own − estimate)²): the estimate's expected squared error is V, and the own fit's that much more."""
    return squared_gap / (variance + squared_gap)
