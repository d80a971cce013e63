"""The posterior of rates, whose levels are normal between sites.

Given σ, each site's events are stood in for by an estimate of its level with a known variance, so that the mixed model
applies. The stand-ins are those that give each level its exact mean and variance (Minka's expectation propagation).
A site's own posterior then has its true likelihood in place of its stand-in, on a grid.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import softmax

from sim.sites.advice import mixed
from sim.sites.advice.mixed import TAILS, MixedModel
from sim.sites.advice.posterior import REACH, CredibleInterval, Mixture, Posterior, expected_gain, invert, spread_grid
from sim.sites.advice.risks import Risk
from sim.support.numeric import Floats

# The prior's scale for σ, and its limit: at 5, the middle half of the sites span a factor of 850.
_PRIOR_SCALE = 1
_MOST_SIGMA = 5
# Points in standard units: for moments, and for quantiles.
_COARSE = np.linspace(-REACH, REACH, 25)
_FINE = np.linspace(-REACH, REACH, 141)
_NUDGE = 1e-3
_LEAST_PRECISION = 1e-9
_MOST_STEPS = 60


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
