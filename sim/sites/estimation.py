"""Estimate μ_e, σ² and r from real sites."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import fdtri

from sim.federation.reml import reml_each
from sim.model.checks import Floats
from sim.sites.fits import SiteFits, fit_sites
from sim.sites.records import Records, gather, make_layout

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """How much real sites differ, and how noisy their records are.

    Attributes
    ----------
    mu_e, sigma2 : float
        The variance within sites, and between them. In regression `sigma2` is the bias unit over the number
        of coefficients.
    r : float
        mu_e / sigma2, which is `math.inf` where the sites differ no more than chance explains.
    r_interval : (float, float)
        Wald's 95% interval.
    rows_used, sites : int
    left_out : dict
        The number of rows left out for each reason.
    """

    mu_e: float
    sigma2: float
    r: float
    r_interval: tuple[float, float]
    rows_used: int
    sites: int
    left_out: dict[str, int]


def estimate(
    data: Any,
    site: str | None = None,
    outcome: str | None = None,
    *,
    features: Any = None,
    summary: Any = None,
    missing: Any = None,
    columns: Any = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Estimate:
    """Estimate μ_e and σ² by REML, and r with Wald's interval.

    Parameters
    ----------
    data : DataFrame, path or list of paths
    site : str, optional
        The column that names each row's site. Without it, each file is a site.
    outcome : str
        The column to learn.
    features : list of str, optional
        Columns on which to regress the outcome.
    summary : list of str, optional
        In place of `outcome`: the columns of each site's count, mean and standard deviation.
    missing : list, optional
        More values that mean missing. A number applies to the outcome, and "age:-99" to that column.
    columns, decimal, sheet : optional
        The column names of a file with no header, its decimal mark, and a workbook's sheet.

    Returns
    -------
    Estimate
    """
    records = gather(data, make_layout(site, outcome, features, summary, missing, columns, decimal, sheet))
    return estimate_from(records, fit_sites(records))


def estimate_from(records: Records, fits: SiteFits) -> Estimate:
    mu_e, sigma2 = variances(fits, fits.theta[None], fits.squares.sum(keepdims=True))[:, 0].tolist()
    r = mu_e / sigma2 if sigma2 else math.inf
    return Estimate(mu_e, sigma2, r, _wald(fits), int(fits.n.sum()), len(fits.n), records.left_out)


def variances(fits: SiteFits, theta: Floats, within: Floats) -> Floats:
    """(μ_e, σ²) for each of several sets of fits theta[set, site, coefficient] of these sites.

    The mean task takes REML. In regression, Cov θ is the covariance of the fits less their mean sampling
    covariance, with negative eigenvalues set to 0, and σ² is its trace over the number of coefficients.
    """
    if fits.dim == 1:
        return reml_each(fits.sizes, np.ascontiguousarray(theta), within, fits.df.sum())
    mu_e, centred = within / fits.df.sum(), theta - theta.mean(axis=1, keepdims=True)
    excess = centred.swapaxes(1, 2) @ centred / (len(fits.theta) - 1) - mu_e[:, None, None] * fits.spread.mean(axis=0)
    return np.array([mu_e, np.linalg.eigvalsh(excess).clip(0).mean(axis=1)])


def _wald(fits: SiteFits) -> tuple[float, float]:
    """Invert Σ (t_i − t_u)ᵀU_i(t_i − t_u) / (D·(M − 1)·MSW) ~ F, with U_i = ((XᵀX)⁻¹ + 1/r)⁻¹.

    In regression this is exact only if every whitened coefficient varies alike between sites.
    """
    between, within = fits.dim * (len(fits.theta) - 1), fits.df.sum()

    def statistic(g: float) -> float:
        weights = np.linalg.inv(fits.spread + g * np.eye(fits.dim))
        gaps = fits.theta - np.linalg.solve(weights.sum(axis=0), np.einsum("mde,me->d", weights, fits.theta))
        return float(np.einsum("md,mde,me->", gaps, weights, gaps) / between / (fits.squares.sum() / within))

    def end(tail: float) -> float:
        target = fdtri(between, within, tail)
        if statistic(0) <= target:
            return math.inf
        return math.exp(-brentq(lambda log_g: statistic(math.exp(log_g)) - target, -100, 100))

    return end((1 - LEVEL) / 2), end((1 + LEVEL) / 2)
