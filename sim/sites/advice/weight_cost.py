"""What it costs that the weights come from an estimated r.

Consortia like this one are drawn with the estimates taken as true: each site's fit from its sampling
distribution, and the residuals' sum from its chi-squared one. Each then estimates r for itself.
"""

from typing import NamedTuple

import numpy as np

from sim.sites.advice.fits import SiteFits
from sim.support.numeric import Floats
from sim.theory.one_way import estimate_variances
from sim.theory.weights import FINE, coalition_shares

_VALUES = 4_000_000
_VALUES_AT_ONCE = 2**18
_FEWEST = 400
_MOST = 100_000


class WeightCost(NamedTuple):
    """For each fitted site under fine federation, measured on the same draws.

    `cost` is the share by which estimated weights raise the error over the best ones. `gain` is the share of
    the error alone that they still save, and `gain_se` its standard error.
    """

    cost: Floats
    gain: Floats
    gain_se: Floats


def weight_cost(fits: SiteFits, mu_e: float, sigma2: float, seed: int) -> WeightCost:
    rng = np.random.default_rng([seed, 1])
    sites, dim = fits.theta.shape
    replicates = min(max(_VALUES // (len(fits.n) * dim * dim), _FEWEST), _MOST if dim == 1 else _MOST // 10)
    theta = np.sqrt(sigma2) * rng.standard_normal((sites, dim, replicates))
    local = theta + np.linalg.cholesky(mu_e * fits.spread) @ rng.standard_normal(theta.shape)
    error_for_unit_noise = fits.task.local_error(fits.sizes, 1.0)[:, None]

    def fine_losses(block: slice, noise: float | Floats, variance: float | Floats) -> Floats:
        shares = coalition_shares(FINE, fits.sizes[:, None], error_for_unit_noise * noise, dim * variance)
        return np.asarray(((shares.apply(local[..., block]) - theta[..., block]) ** 2).sum(axis=1))

    estimates = _estimates(rng, fits, local, mu_e, sigma2)
    width = max(_VALUES_AT_ONCE // (sites * dim), 1)
    blocks = [slice(start, start + width) for start in range(0, replicates, width)]
    estimated = np.hstack([fine_losses(block, *estimates[:, block]) for block in blocks])
    best = np.hstack([fine_losses(block, mu_e, sigma2) for block in blocks])
    alone = ((local - theta) ** 2).sum(axis=1)
    ratio = estimated.mean(axis=1) / alone.mean(axis=1)
    se = (estimated - ratio[:, None] * alone).std(axis=1) / alone.mean(axis=1) / np.sqrt(replicates)
    return WeightCost(estimated.mean(axis=1) / best.mean(axis=1) - 1, 1 - ratio, se)


def _estimates(rng: np.random.Generator, fits: SiteFits, local: Floats, mu_e: float, sigma2: float) -> Floats:
    """Each consortium's μ_e and σ², up to a common factor, which the weights ignore."""
    model, replicates = fits.model, local.shape[2]
    within = mu_e * np.asarray(rng.chisquare(model.residual.df, replicates)) if fits.has_sizes else np.zeros(replicates)
    if fits.dim == 1 and fits.has_sizes:
        return estimate_variances(fits.sizes, np.ascontiguousarray(local.transpose(2, 0, 1)), within, model.residual.df)
    # A site with no fit of its own informs r too.
    rows = np.sqrt(mu_e + sigma2 * model.values)[:, :, None] * rng.standard_normal((*model.values.shape, replicates))
    rows[fits.fitted] = model.rows[fits.fitted, :, : fits.dim] @ local
    return np.array([np.ones(replicates), model.refit(rows, within)])
