"""Each site's blended estimate, which is the mixed model's best linear unbiased prediction, and its interval."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from sim.sites.advice.mixed import LEVEL, MixedModel
from sim.support.numeric import Floats

_POINTS = 41
# Values of g whose log posterior is further than this below its peak are left out.
_NEGLIGIBLE = 8
_BISECTIONS = 24


class Blended(NamedTuple):
    """Each is [site, term]."""

    estimate: Floats
    low: Floats
    high: Floats


def blended(model: MixedModel, terms: Floats) -> Blended:
    """The predictions of terms·(β + b_i). The 95% interval averages over g, by its restricted likelihood."""
    ratios, weights = _posterior(model)
    at_each = [_predictions(model, g, terms) for g in ratios]
    means = np.array([mean for mean, _ in at_each])
    spreads = np.sqrt([variance for _, variance in at_each])
    if model.count is not None:
        # Student's t for the estimated μ_e, as a normal with the same 95% interval.
        spreads = stdtrit(model.df, 0.975) / ndtri(0.975) * spreads
    estimate, _ = _predictions(model, model.ratio, terms)
    low = _mixture_quantile(weights, means, spreads, (1 - LEVEL) / 2)
    high = _mixture_quantile(weights, means, spreads, (1 + LEVEL) / 2)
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


def _mixture_quantile(weights: Floats, means: Floats, spreads: Floats, level: float) -> Floats:
    """Of a mixture of normals along the first axis, by bisection between its parts' own quantiles."""
    own = means + ndtri(level) * spreads
    low = own.min(axis=0)
    high = own.max(axis=0)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_below = np.tensordot(weights, ndtr((middle - means) / spreads), 1) < level
        low = np.where(is_below, middle, low)
        high = np.where(is_below, high, middle)
    return np.asarray((low + high) / 2)
