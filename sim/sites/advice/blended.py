"""Each site's blended estimate, which is the mixed model's best linear unbiased prediction, and its interval."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from sim.sites.advice.mixed import MixedModel
from sim.sites.advice.mixtures import mixture_interval
from sim.support.numeric import Floats

_POINTS = 41
# Values of g whose log posterior is further than this below its peak are left out.
_NEGLIGIBLE = 8


class Blended(NamedTuple):
    """Estimates with their intervals. Those of sites are [site, term]."""

    estimate: Floats
    low: Floats
    high: Floats


def blended(model: MixedModel, terms: Floats) -> Blended:
    """The predictions of terms·(β + b_i)."""
    return _with_interval(model, lambda g: _predictions(model, g, terms))


def overall(model: MixedModel) -> Blended:
    """The first of the shared coefficients, which is the mean over sites like these."""

    def at(g: float) -> tuple[Floats, Floats]:
        solution = model.solve(g)
        return solution.shared[:1], model.noise(solution.rss) * solution.covariance[0, :1]

    return _with_interval(model, at)


def _with_interval(model: MixedModel, mean_and_variance: Callable[[float], tuple[Floats, Floats]]) -> Blended:
    """The mean at REML's g. Its 95% interval averages over g, by the restricted likelihood."""
    ratios, weights = _posterior(model)
    at_each = list(map(mean_and_variance, ratios))
    means = np.array([mean for mean, _ in at_each])
    spreads = np.sqrt([variance for _, variance in at_each])
    if model.count is not None:
        # Student's t for the estimated μ_e, as a normal with the same 95% interval.
        spreads = stdtrit(model.df, 0.975) / ndtri(0.975) * spreads
    estimate, _ = mean_and_variance(model.ratio)
    low, high = mixture_interval(
        weights, lambda x: ndtr((x - means) / spreads), lambda level: means + ndtri(level) * spreads
    )
    return Blended(estimate, np.minimum(low, estimate), np.maximum(high, estimate))


def _posterior(model: MixedModel) -> tuple[Floats, Floats]:
    """Values of g, evenly spaced in their logarithm around the peak, with their weights.

    The prior is uniform on the share that a typical site keeps of its own estimate.
    """
    typical = np.median(model.eigenvalues)

    def log_density(ratios: Floats) -> Floats:
        likelihood = np.array([-model.solve(g).criterion / 2 for g in ratios])
        return np.asarray(likelihood + np.log(ratios) - 2 * np.log1p(ratios * typical))

    ratios = np.append(model.grid[0] / 4.0 ** np.arange(4, 0, -1), model.grid)
    logs = log_density(ratios)
    # Twice, close in on where the weight is.
    for _ in range(2):
        near = np.flatnonzero(logs > logs.max() - _NEGLIGIBLE)
        ratios = np.geomspace(ratios[max(near[0] - 1, 0)], ratios[min(near[-1] + 1, len(ratios) - 1)], _POINTS)
        logs = log_density(ratios)
    weights = np.exp(logs - logs.max())
    return ratios, weights / weights.sum()


def _predictions(model: MixedModel, g: float, terms: Floats) -> tuple[Floats, Floats]:
    """At one g: each site's prediction and its variance, as [site, term]."""
    solution = model.solve(g)
    shrinkage = 1 / (1 + g * model.values)
    turned = terms @ model.vectors
    # A prediction is `on_own` times the site's own rows, and `on_shared` times the shared coefficients.
    on_own = turned * (g * np.sqrt(model.values) * shrinkage)[:, None]
    on_shared = np.pad(terms, ((0, 0), (0, len(solution.shared) - model.dim))) - on_own @ model.rows[:, :, :-1]
    prediction = on_shared @ solution.shared + (on_own @ model.rows[:, :, -1:])[:, :, 0]
    of_site = (turned**2 * (g * shrinkage)[:, None]).sum(axis=2)
    of_shared = ((on_shared @ solution.covariance) * on_shared).sum(axis=2)
    return prediction, model.noise(solution.rss) * (of_site + of_shared)
