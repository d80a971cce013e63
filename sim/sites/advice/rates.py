"""Rates: how a site's events depend on its level, and the posterior of levels that are normal between sites.

A level is the log of a site's odds, or of its rate over an exposure. Given σ, each site's events are stood in for by an
estimate of its level with a known variance, so that the mixed model applies. The stand-ins are those that give each
level its exact mean and variance (Minka's expectation propagation). A site's own posterior then has its true likelihood
in place of its stand-in, on a grid.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.sparse import csr_array
from scipy.special import softmax

from sim.sites.advice import mixed
from sim.sites.advice.mixed import TAILS, MixedModel
from sim.sites.advice.posterior import REACH, CredibleInterval, Mixture, Posterior, expected_gain, invert, spread_grid
from sim.support.numeric import Floats, Ints

_STEP = 0.25
_LEVELS = np.arange(-30, 30 + _STEP, _STEP)
# The prior's standard deviation for a whitened slope. It keeps one finite where a category has no event.
_LARGE_SLOPE = 2.5
# The prior's scale for σ, and its limit: at 5, the middle half of the sites span a factor of 850.
_PRIOR_SCALE = 1
_MOST_SIGMA = 5
# Points in standard units: for moments, and for quantiles.
_COARSE = np.linspace(-REACH, REACH, 25)
_FINE = np.linspace(-REACH, REACH, 141)
_NUDGE = 1e-3
_LEAST_PRECISION = 1e-9
_MOST_STEPS = 60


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


class _Fit(NamedTuple):
    """At one σ: each site's stand-in, and the mean and standard deviation of its level under all of those."""

    precision: Floats
    estimate: Floats
    model: MixedModel
    mean: Floats
    spread: Floats

    def log_mass(self, risk: Risk, points: Floats) -> Floats:
        """[site, point]: the normal density, times the true likelihood over the stand-in's."""
        levels = self.mean[:, None] + self.spread[:, None] * points
        stand_in = -self.precision[:, None] * (levels - self.estimate[:, None]) ** 2 / 2
        return np.asarray(risk.log_likelihood(levels) - stand_in - points**2 / 2)


def rate_posterior(risk: Risk) -> Posterior:
    start = risk.level((risk.k + 0.5) / (risk.n + 0.5 * risk.n.sum() / risk.k.sum()))
    fit_at = cache(lambda sigma: _fit(risk, sigma, start))
    least = 1e-4 / np.sqrt(risk.k.max() + 1)
    sigmas, weights = spread_grid(lambda sigma: fit_at(sigma)[1], _PRIOR_SCALE, least, _MOST_SIGMA)
    fits = [fit_at(sigma)[0] for sigma in sigmas]

    # A level without the site's case mix is given the shape that the level has with it.
    predictions = [fit.model.predict(sigma**2, np.eye(1)) for fit, sigma in zip(fits, sigmas, strict=True)]
    means, variances = np.stack(predictions, axis=1)[..., 0]
    spreads = np.sqrt(variances)
    moments = np.empty((2, *means.shape))
    cumulative = np.empty((*means.shape, len(_FINE)), dtype=np.float32)
    for part, fit in enumerate(fits):
        mass = softmax(fit.log_mass(risk, _FINE), axis=1)
        rates = risk.rate(means[part, :, None] + spreads[part, :, None] * _FINE)
        moments[0, part] = (mass * rates).sum(axis=1)
        moments[1, part] = (mass * (rates - moments[0, part, :, None]) ** 2).sum(axis=1)
        cumulative[part] = cumulative_trapezoid(mass, initial=0)
    levels = Mixture(weights, means, spreads, lambda points: _read_off(cumulative, points))

    estimate = weights @ moments[0]
    variance = weights @ (moments[1] + (moments[0] - estimate) ** 2)
    own = risk.own_rate()
    below_midway = levels.cdf(risk.level((own + estimate) / 2))
    values = np.array([estimate, *(risk.rate(levels.quantile(tail)) for tail in TAILS)])
    return Posterior(
        CredibleInterval(*values[:, :, None]),
        _overall(risk, fits, sigmas, weights),
        own,
        weights @ np.array([fit.model.own_weight(sigma**2) for fit, sigma in zip(fits, sigmas, strict=True)]),
        expected_gain(variance, (own - estimate) ** 2),
        np.where(own > estimate, below_midway, 1 - below_midway),
    )


def _read_off(table: Floats, points: Floats) -> Floats:
    """Each [part, site]'s function, known at the fine points, at a point of its own."""
    place = np.interp(points, _FINE, np.arange(len(_FINE)))
    below = place.astype(int).clip(max=len(_FINE) - 2)
    ends = np.take_along_axis(table, below[..., None] + [0, 1], axis=2)
    return np.asarray(ends[..., 0] + (place - below) * (ends[..., 1] - ends[..., 0]))


def _overall(risk: Risk, fits: list[_Fit], sigmas: Floats, weights: Floats) -> CredibleInterval:
    """The median and interval of the mean rate over sites like these. At each σ that rises with their mean level."""
    solutions = [fit.model.solve(sigma**2) for fit, sigma in zip(fits, sigmas, strict=True)]
    centres = np.array([solution.shared[0] for solution in solutions])
    spreads = np.sqrt([solution.covariance[0, 0] for solution in solutions])
    mean_levels = centres[:, None] + spreads[:, None] * _FINE
    rates = risk.rate(mean_levels[..., None] + sigmas[:, None, None] * _COARSE) @ softmax(-(_COARSE**2) / 2)
    logs = np.log(rates)
    shares = cumulative_trapezoid(softmax(-(_FINE**2) / 2), initial=0)

    def cdf(x: Floats) -> Floats:
        return np.asarray(np.dot(weights, [np.interp(x, own, shares) for own in logs]))

    return CredibleInterval(*np.exp(invert(cdf, np.array([0.5, *TAILS]), np.full(3, logs.min()), logs.max())))


def _fit(risk: Risk, sigma: float, levels: Floats) -> tuple[_Fit, float]:
    """With the log likelihood of σ. Newton's method finds the mode, and the moments are matched from there."""
    for _ in range(_MOST_STEPS):
        below, at, above = risk.log_likelihood(levels[:, None] + [-_NUDGE, 0, _NUDGE]).T
        precision = ((2 * at - below - above) / _NUDGE**2).clip(_LEAST_PRECISION)
        fit = _with_stand_ins(risk, sigma, precision, levels + (above - below) / (2 * _NUDGE) / precision)
        step = fit.mean - levels
        levels = levels + step.clip(-1, 1)
        if abs(step).max() < 0.1:
            break
    for _ in range(_MOST_STEPS):
        log_mass = fit.log_mass(risk, _COARSE)
        peak = log_mass.max(axis=1)
        mass = np.exp(log_mass - peak[:, None])
        total = mass.sum(axis=1)
        shift = mass @ _COARSE / total
        stretch = (mass @ _COARSE**2 / total - shift**2).clip(0.1)
        log_likelihood = (peak + np.log(total)).sum() - fit.model.solve(sigma**2).criterion / 2
        precision = (fit.precision + (1 / stretch - 1) / fit.spread**2).clip(_LEAST_PRECISION)
        pull = fit.precision * (fit.estimate - fit.mean) + shift / stretch / fit.spread
        before, fit = fit, _with_stand_ins(risk, sigma, precision, fit.mean + pull / precision)
        if (np.hypot(fit.mean - before.mean, fit.spread - before.spread) < 0.01 * fit.spread).all():
            break
    return fit, float(log_likelihood)


def _with_stand_ins(risk: Risk, sigma: float, precision: Floats, estimate: Floats) -> _Fit:
    model = mixed.from_means(precision, np.column_stack([risk.mix, estimate]), risk.within)
    at_own_mix = np.column_stack([np.ones(len(precision)), risk.mix])[:, None]
    mean, variance = model.predict(sigma**2, at_own_mix)
    return _Fit(precision, estimate, model, mean[:, 0], np.sqrt(variance[:, 0]))
