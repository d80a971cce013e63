"""How a site's events depend on its level: the log of its odds, or of its rate over an exposure."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline
from scipy.sparse import csr_array

from sim.sites.advice import mixed
from sim.sites.advice.mixed import TAILS
from sim.sites.advice.posterior import invert
from sim.support.numeric import Floats, Ints

_STEP = 0.25
_LEVELS = np.arange(-30, 30 + _STEP, _STEP)
# The prior's standard deviation for a whitened slope. It keeps one finite where a category has no event.
_LARGE_SLOPE = 2.5
_MOST_STEPS = 50


@dataclass
class Risk(ABC):
    """Each site has k events in n. Levels are [site, point].

    `mix` has each site's mean case mix, and `within` the sums of products of [1, case mix, outcome] within sites,
    which are what the records say of the slopes.
    """

    k: Floats
    n: Floats
    mix: Floats = field(init=False)
    within: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.mix = np.empty((len(self.k), 0))
        self.within = np.zeros((2, 2))

    @abstractmethod
    def cumulant(self, levels: Floats) -> Floats:
        """A, where the log likelihood is k·level − A(level)."""

    @abstractmethod
    def rate(self, levels: Floats) -> Floats: ...

    @abstractmethod
    def level(self, rates: Floats) -> Floats:
        """The inverse of `rate`."""

    @abstractmethod
    def exact_interval(self) -> tuple[Floats, Floats]:
        """Each site's own, from its events alone."""

    def own_rate(self) -> Floats:
        return self.k / self.n

    def log_likelihood(self, levels: Floats) -> Floats:
        return self.k[:, None] * levels - self.cumulant(levels)


class Poisson(Risk):
    def cumulant(self, levels: Floats) -> Floats:
        return self.n[:, None] * self.rate(levels)

    def rate(self, levels: Floats) -> Floats:
        return np.exp(levels)

    def level(self, rates: Floats) -> Floats:
        return np.log(rates)

    def exact_interval(self) -> tuple[Floats, Floats]:
        """Garwood's."""
        low = np.where(self.k > 0, special.gammaincinv(self.k, TAILS[0]), 0)
        return low / self.n, special.gammaincinv(self.k + 1, TAILS[1]) / self.n


class Binomial(Risk):
    def cumulant(self, levels: Floats) -> Floats:
        return self.n[:, None] * np.logaddexp(0, levels)

    def rate(self, levels: Floats) -> Floats:
        return np.asarray(special.expit(levels))

    def level(self, rates: Floats) -> Floats:
        return np.asarray(special.logit(rates))

    def exact_interval(self) -> tuple[Floats, Floats]:
        """Clopper and Pearson's."""
        k, others = self.k, self.n - self.k
        low = np.where(k > 0, special.betaincinv(k, others + 1, TAILS[0]), 0)
        return low, np.where(others > 0, special.betaincinv(k + 1, others, TAILS[1]), 1)


class Adjusted(Binomial):
    """A patient's log odds are the site's level plus slopes that all sites share, times the case mix z.

    A site's rate is the mean risk that all sites' patients would have there. `expected` is each record's risk at a
    typical site.
    """

    def __init__(self, site: Ints, z: Floats, y: Floats) -> None:
        super().__init__(np.bincount(site, y).astype(float), np.bincount(site).astype(float))
        model, shared = _logistic_regression(site, z, y)
        slopes = shared[1:]
        self.expected = special.expit(shared[0] + z @ slopes)
        self.within = model.within
        site_means = model.rows[:, 0, 1:-1] / model.rows[:, 0, :1]
        # Measured from this case, the mean risk hardly depends on the slopes.
        centre = np.average(z, axis=0, weights=self.expected * (1 - self.expected))
        self.mix = site_means - centre
        self._shifts = self.mix @ slopes
        offsets, counts = _tally(site, (z - site_means[site]) @ slopes)
        self._cumulant = CubicSpline(_LEVELS, counts @ np.logaddexp(0, offsets[:, None] + _LEVELS), axis=1).c
        offsets, counts = _tally(0 * site, (z - centre) @ slopes)
        rates = (counts @ special.expit(offsets[:, None] + _LEVELS))[0] / len(y)
        self._log_rate = CubicSpline(_LEVELS, np.log(rates))

    def cumulant(self, levels: Floats) -> Floats:
        inside = levels.clip(_LEVELS[0], _LEVELS[-1])
        piece = ((inside - _LEVELS[0]) // _STEP).astype(int).clip(max=len(_LEVELS) - 2)
        coefficients = self._cumulant[:, piece, np.arange(len(levels))[:, None]]
        return np.asarray(
            np.polyval(coefficients, inside - _LEVELS[piece]) + self.n[:, None] * (levels - inside).clip(0)
        )

    def rate(self, levels: Floats) -> Floats:
        return np.asarray(np.exp(self._log_rate(levels.clip(_LEVELS[0], _LEVELS[-1]))).clip(max=1))

    def level(self, rates: Floats) -> Floats:
        return invert(self.rate, rates, _LEVELS[0], _LEVELS[-1])

    def own_rate(self) -> Floats:
        """At the level that makes a site's own patients expect the events that they had."""

        def expected_events(levels: Floats) -> Floats:
            return np.diff(self.cumulant(levels[:, None] + [-1e-3, 1e-3]))[:, 0] / 2e-3

        levels = invert(expected_events, self.k, np.full(len(self.k), _LEVELS[0]), _LEVELS[-1])
        return np.select([self.k == 0, self.k == self.n], [0, 1], self.rate(levels - self._shifts))


def _tally(site: Ints, offsets: Floats) -> tuple[Floats, csr_array]:
    """The offsets to three decimals, and how many records of each site have each."""
    values, places = np.unique(offsets.round(3), return_inverse=True)
    return values, csr_array((np.ones(len(site)), (site, places)))


def _logistic_regression(site: Ints, z: Floats, y: Floats) -> tuple[mixed.MixedModel, Floats]:
    """Newton's last normal model, and its intercept and slopes. The sites' levels have the wide variance 1."""
    log_odds = np.full(len(y), special.logit(y.mean()))
    for _ in range(_MOST_STEPS):
        risks = special.expit(log_odds).clip(1e-12, 1 - 1e-12)
        weights = risks * (1 - risks)
        columns = np.column_stack([np.ones(len(y)), z, log_odds + (y - risks) / weights])
        totals = np.bincount(site, weights).astype(float)
        means = csr_array((weights / totals[site], (site, np.arange(len(y))))) @ columns
        gaps = columns - means[site]
        prior = np.diag([0, *[_LARGE_SLOPE**-2] * z.shape[1], 0])
        model = mixed.from_means(totals, means[:, 1:], gaps.T @ (weights[:, None] * gaps) + prior)
        shared = model.solve(1).shared
        step = model.predict(1, np.eye(1))[0][site, 0] + z @ shared[1:] - log_odds
        log_odds += step / max(abs(step).mean(), 1)
        if abs(step).max() < 1e-4:
            break
    return model, shared
