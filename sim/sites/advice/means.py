"""The posterior where noise is normal: for means, given estimates and regression."""

import dataclasses

import numpy as np
from scipy.special import digamma, expit, ndtri, polygamma, stdtrit

from sim.sites.advice.fits import SiteFits
from sim.sites.advice.mixed import TAILS, MixedModel, Solution
from sim.sites.advice.posterior import CredibleInterval, Mixture, Posterior, expected_gain, invert, spread_grid
from sim.support.numeric import Floats

# The prior's scale for σ, in median standard errors.
_PRIOR_SCALE = 3
# One site in so many is of another kind, and lies so many times as far from the centre as a site's own mean does.
_ODDS_OF_ANOTHER_KIND = 1 / 100
_FURTHER = 10


def mean_posterior(fits: SiteFits) -> Posterior:
    model, df = _in_units_of_noise(fits)
    median_se = float(np.median(model.values.mean(axis=1) ** -0.5))
    least = 1e-4 / np.sqrt(model.eigenvalues.max())
    # The sites' own fits lie no further apart than this, and σ is not a thousand times that.
    most = 1e3 * np.sqrt((model.eigenrows[:, -1] ** 2 / model.eigenvalues).max() + median_se**2)
    sigmas, weights = spread_grid(
        lambda sigma: -model.solve(sigma**2).criterion / 2, _PRIOR_SCALE * median_se, least, most
    )

    solutions = [model.solve(sigma**2) for sigma in sigmas]
    ratios = np.append(sigmas**2, _FURTHER**2 * (weights @ sigmas**2 + median_se**2))
    site_weights = _with_another_kind(model, ratios, solutions, weights)

    def mixture(terms: Floats) -> Mixture:
        means, variances = np.stack([model.predict(g, terms) for g in ratios], axis=1)
        return Mixture(site_weights[:, :, None], means, np.sqrt(variances))

    shown = mixture(fits.terms)
    whitened = shown if fits.dim == 1 else mixture(np.eye(fits.dim))
    estimate = whitened.average(whitened.means)
    variance = whitened.average(whitened.spreads**2 + (whitened.means - estimate) ** 2).sum(axis=1)
    own = np.full_like(estimate, np.nan)
    own[fits.fitted] = fits.theta
    # The estimate is the closer if the truth lies on its side of the plane midway between the two.
    gap = own - estimate
    towards_own = np.where(gap.any(axis=1, keepdims=True), gap, 1)
    midway = (towards_own * (own + estimate) / 2).sum(axis=1, keepdims=True)
    chance = mixture(towards_own[:, None]).cdf(midway)[:, 0]

    values = np.array(_allowing_for(df[:, None], shown))
    values[:, :, 0] += fits.centre
    centres = np.array([solution.shared[0] for solution in solutions])
    spreads = np.sqrt([solution.covariance[0, 0] for solution in solutions])
    return Posterior(
        CredibleInterval(*values),
        _allowing_for(df.max(), Mixture(weights, centres + fits.centre, spreads)),
        own[:, 0] + fits.centre,
        (site_weights * [model.own_weight(g) for g in ratios]).sum(axis=0),
        expected_gain(variance, (gap**2).sum(axis=1)),
        chance,
    )


def _with_another_kind(model: MixedModel, ratios: Floats, solutions: list[Solution], weights: Floats) -> Floats:
    """[ratio, site]: each site's weights, where the last ratio is the variance of a site of another kind.

    Normal tails alone would draw a noisy site to the centre, and be sure of it, however far off its mean lay.
    """

    def log_density(g: float, solution: Solution) -> Floats:
        misses = model.rows @ np.append(-solution.shared, 1)
        variances = 1 + g * model.values
        return np.asarray(-(misses**2 / variances + np.log(variances)).sum(axis=1) / 2)

    evidence = [
        log_density(ratios[-1], solution) - log_density(g, solution)
        for g, solution in zip(ratios[:-1], solutions, strict=True)
    ]
    is_other = expit(np.log(_ODDS_OF_ANOTHER_KIND) + np.array(evidence))
    return np.vstack([weights[:, None] * (1 - is_other), weights @ is_other])


def _allowing_for(df: Floats, mixture: Mixture) -> CredibleInterval:
    """The noise is estimated, so each part is widened to the 95% interval of Student's t."""
    widening = stdtrit(df, TAILS[1]) / ndtri(TAILS[1])
    return dataclasses.replace(mixture, spreads=mixture.spreads * widening).interval()


def _in_units_of_noise(fits: SiteFits) -> tuple[MixedModel, Floats]:
    """The model in which every site's noise is known to be 1, and the degrees of freedom behind each."""
    model = fits.model
    if not fits.has_sizes:
        return model, np.full(len(fits.n), np.inf)
    noise, df = moderated_variances(fits.squares, fits.df)
    pooled = fits.squares.sum() / fits.df.sum()
    rows = model.rows / np.sqrt(noise)[:, None, None]
    return MixedModel(model.values / noise[:, None], model.vectors, rows, model.within / pooled, None), df


def moderated_variances(squares: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Each site's variance drawn towards the rest, (ν₀·s₀² + df·s²)/(ν₀ + df), and its degrees of freedom.

    ν₀ and s₀² are fitted to the mean and variance of log s², as in Smyth (2004), "Linear models and empirical Bayes
    methods for assessing differential expression in microarray experiments". ν₀ is at most what the sites have in all.
    """
    pooled = np.full(len(df), squares.sum() / df.sum()), np.full(len(df), df.sum())
    varies = (df > 0) & (squares > 1e-20 * squares.sum())
    if varies.sum() < 2:
        return pooled
    half = df[varies] / 2
    logs = np.log(squares[varies] / df[varies]) - digamma(half) + np.log(half)
    beyond_chance = logs.var(ddof=1) - polygamma(1, half).mean()
    if beyond_chance <= polygamma(1, df.sum() / 2):
        return pooled
    half_prior = np.exp(invert(lambda x: -polygamma(1, np.exp(x)), -beyond_chance, np.log(1e-3), np.log(df.sum())))
    prior_squares = 2 * half_prior * np.exp(logs.mean() + digamma(half_prior) - np.log(half_prior))
    # Records that never vary say that they are coarse or coded, not that they are free of noise.
    total_df = 2 * half_prior + df * varies
    return (prior_squares + squares) / total_df, total_df.clip(max=df.sum())
