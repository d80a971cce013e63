"""What it costs that the weights come from an estimated r.

Consortia like this one are drawn with the estimates taken as true: each site's fit from its sampling
distribution, and the residuals' sum from its chi-squared one. Each then estimates r for itself.
"""

import numpy as np
import pandas as pd

from sim.federation.weights import coalition_shares
from sim.sites.estimation import Estimate, variances
from sim.sites.fits import SiteFits
from sim.theory.errors import local_error

_VALUES, _FEWEST, _MOST = 4_000_000, 1000, 100_000


def weight_cost(fits: SiteFits, found: Estimate, seed: int) -> pd.DataFrame:
    """For each fitted site under fine federation, measured on the same draws.

    `cost` is the share by which estimated weights raise the error over the best ones. `gain` is the share of
    the error alone that they still save, and `gain_se` its standard error.
    """
    rng, (sites, dim) = np.random.default_rng([seed, 1]), fits.theta.shape
    replicates = min(max(_VALUES // (sites * dim * dim), _FEWEST), _MOST)
    theta = np.sqrt(found.sigma2) * rng.standard_normal((sites, dim, replicates))
    local = theta + np.linalg.cholesky(found.mu_e * fits.spread) @ rng.standard_normal(theta.shape)
    within = found.mu_e * rng.chisquare(fits.df.sum(), replicates)
    n, unit = fits.sizes[:, None], local_error(fits.task, fits.sizes, 1.0)[:, None]
    best, estimated = (
        ((coalition_shares("fine", n, unit * mu_e, dim * sigma2).apply(local) - theta) ** 2).sum(axis=1)
        for mu_e, sigma2 in ((found.mu_e, found.sigma2), variances(fits, local.transpose(2, 0, 1), within))
    )
    alone = ((local - theta) ** 2).sum(axis=1)
    ratio = estimated.mean(axis=1) / alone.mean(axis=1)
    se = (estimated - ratio[:, None] * alone).std(axis=1) / alone.mean(axis=1) / np.sqrt(replicates)
    return pd.DataFrame({"cost": estimated.mean(axis=1) / best.mean(axis=1) - 1, "gain": 1 - ratio, "gain_se": se})
