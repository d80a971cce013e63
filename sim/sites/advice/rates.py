"""Intervals for rates, where normal ones are too narrow if events are rare.

The sites' rates have the mean m and vary as a Beta law with α + β = r; or, for events over an exposure, as a Gamma law
of rate r. Given m and r, a site with k events in n has that law with k + r·m in place of r·m and n + r in place of r.
Its interval averages over m and r. The priors are flat in logit m (or log m), and in r/(r + the median n).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from sim.sites.advice.mixtures import TAILS, mixture_interval
from sim.support.numeric import Floats

_POINTS = 33
# A log density this far below its peak is left out.
_NEGLIGIBLE = 10
# How far log r may lie from the log of the median n, and m's coordinate from the pooled rate's.
_REACH_OF_R = 12
_REACH_OF_M = 20
# The mixture has as many parts as keep parts × sites within this.
_VALUES = 100_000
_FEWEST_PARTS = 12

Interval = tuple[Floats, Floats]


class _Grid(NamedTuple):
    """Evenly spaced points, and the logarithm of the mass around each."""

    points: Floats
    log_mass: Floats


class RateModel(ABC):
    """Each site's k events in n. Sites that are alike in both are worked out once."""

    def __init__(self, events: Floats, n: Floats) -> None:
        pairs, self._place, self._copies = np.unique([events, n], axis=1, return_inverse=True, return_counts=True)
        self.k, self.n = pairs
        self._log_median = np.log(np.median(n))
        self._pooled = self.coordinate(events.sum() / n.sum())

    @abstractmethod
    def coordinate(self, m: float) -> float:
        """The function of m in which its prior is flat."""

    @abstractmethod
    def mean(self, coordinate: Floats) -> Floats: ...

    @abstractmethod
    def log_likelihood(self, m: Floats, r: float) -> Floats:
        """Each site's, up to a constant."""

    @abstractmethod
    def cdf(self, x: Floats, events: Floats, n: Floats) -> Floats:
        """Of the law that so many events in n make."""

    @abstractmethod
    def quantile(self, level: float, events: Floats, n: Floats) -> Floats: ...

    @abstractmethod
    def exact_interval(self) -> Interval:
        """Each site's own, from its events alone."""

    def intervals(self) -> tuple[Interval, tuple[float, float]]:
        """Each site's, and that of m."""
        coordinates, ratios, mass = self._posterior()
        parts = max(_VALUES // len(self.k), _FEWEST_PARTS)
        # Evenly spaced draws through the mass stand for all of it.
        drawn = np.searchsorted(mass.cumsum(), (np.arange(parts) + 0.5) / parts)
        nodes, draws = np.unique(drawn, return_counts=True)
        events = self.k + (ratios * self.mean(coordinates))[nodes, None]
        n = self.n + ratios[nodes, None]
        low, high = mixture_interval(
            draws / parts, lambda x: self.cdf(x, events, n), lambda level: self.quantile(level, events, n)
        )
        order = np.argsort(coordinates)
        ends = self.mean(np.interp(TAILS, mass[order].cumsum() - mass[order] / 2, coordinates[order]))
        return self._by_site(low, high), (float(ends[0]), float(ends[1]))

    def _by_site(self, low: Floats, high: Floats) -> Interval:
        return low[self._place.ravel()], high[self._place.ravel()]

    def _posterior(self) -> tuple[Floats, Floats, Floats]:
        """Points (m's coordinate, r) and their mass. Each r has its own grid for m, which narrows as r grows."""

        def given(log_r: float) -> _Grid:
            def log_density(coordinates: Floats) -> Floats:
                return np.asarray(self.log_likelihood(self.mean(coordinates)[:, None], np.exp(log_r)) @ self._copies)

            grid = _close_in(log_density, self._pooled - _REACH_OF_M, self._pooled + _REACH_OF_M)
            odds = log_r - self._log_median
            return grid._replace(log_mass=grid.log_mass + odds - 2 * np.logaddexp(0, odds))

        def marginal(log_ratios: Floats) -> Floats:
            return np.array([special.logsumexp(given(log_r).log_mass) for log_r in log_ratios])

        log_ratios = _close_in(marginal, self._log_median - _REACH_OF_R, self._log_median + _REACH_OF_R).points
        coordinates, log_mass = np.hstack([given(log_r) for log_r in log_ratios])
        return coordinates, np.exp(log_ratios).repeat(_POINTS), special.softmax(log_mass)


def _close_in(log_density: Callable[[Floats], Floats], low: float, high: float) -> _Grid:
    """A grid between these ends, narrowed until at least half of it has weight."""
    while True:
        points, step = np.linspace(low, high, _POINTS, retstep=True)
        logs = log_density(points)
        near = np.flatnonzero(logs > logs.max() - _NEGLIGIBLE)
        if near[-1] - near[0] >= _POINTS // 2 or step < 1e-9:
            return _Grid(points, logs + np.log(step))
        low = max(points[near[0]] - step, low)
        high = min(points[near[-1]] + step, high)


class BetaBinomial(RateModel):
    def coordinate(self, m: float) -> float:
        return float(special.logit(m))

    def mean(self, coordinate: Floats) -> Floats:
        return np.asarray(special.expit(coordinate).clip(max=1 - 1e-15))

    def log_likelihood(self, m: Floats, r: float) -> Floats:
        events, others = r * m, r * (1 - m)
        return np.asarray(special.betaln(self.k + events, self.n - self.k + others) - special.betaln(events, others))

    def cdf(self, x: Floats, events: Floats, n: Floats) -> Floats:
        return np.asarray(special.betainc(events, (n - events).clip(1e-12), x))

    def quantile(self, level: float, events: Floats, n: Floats) -> Floats:
        return np.asarray(special.betaincinv(events, (n - events).clip(1e-12), level))

    def exact_interval(self) -> Interval:
        """Clopper and Pearson's."""
        low = np.where(self.k > 0, self.quantile(TAILS[0], self.k, self.n + 1), 0)
        high = np.where(self.k < self.n, self.quantile(TAILS[1], self.k + 1, self.n + 1), 1)
        return self._by_site(low, high)


class GammaPoisson(RateModel):
    def coordinate(self, m: float) -> float:
        return float(np.log(m))

    def mean(self, coordinate: Floats) -> Floats:
        return np.exp(coordinate)

    def log_likelihood(self, m: Floats, r: float) -> Floats:
        shape = r * m
        # log Γ(k + shape) − log Γ(shape), less a constant, in a form that keeps its digits when the shape is large.
        rising = -special.betaln(shape, self.k + 1) - np.log(shape + self.k)
        return np.asarray(rising - shape * np.log1p(self.n / r) - self.k * np.log(r + self.n))

    def cdf(self, x: Floats, events: Floats, n: Floats) -> Floats:
        return np.asarray(special.gammainc(events, n * x))

    def quantile(self, level: float, events: Floats, n: Floats) -> Floats:
        return np.asarray(special.gammaincinv(events, level) / n)

    def exact_interval(self) -> Interval:
        """Garwood's."""
        low = np.where(self.k > 0, self.quantile(TAILS[0], self.k, self.n), 0)
        return self._by_site(low, self.quantile(TAILS[1], self.k + 1, self.n))
