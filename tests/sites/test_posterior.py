"""The posterior against plain sums over fine grids, and against the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from sim.sites.advice.advice import site_estimates
from sim.sites.advice.fits import fit_sites
from sim.sites.advice.means import moderated_variances
from sim.sites.data.layout import make_layout
from sim.sites.data.records import gather
from tests.sites.test_estimation import draw


def estimates(frame, *outcome, **keys):
    records = gather(frame, make_layout("site", *outcome, **keys))
    return site_estimates(records, fit_sites(records))


def brute_force(likelihood, levels, centres, sigmas, scale):
    """From each site's likelihood at these levels: its posterior mass there, and the mass of each (centre, σ)."""
    centre, sigma = (axis.reshape(-1, 1) for axis in np.meshgrid(centres, sigmas))
    step = levels[1] - levels[0]
    edges = np.append(levels - step / 2, levels[-1] + step / 2)
    edges[0] = -np.inf
    prior = np.diff(special.ndtr((edges - centre) / sigma))
    marginal = (prior @ likelihood.T).clip(1e-300)
    weights = special.softmax(np.log(marginal).sum(axis=1) - np.log1p((sigma[:, 0] / scale) ** 2))
    return likelihood * ((weights[:, None] / marginal).T @ prior), weights, centre, sigma


def assert_summarises(sites, mass, values, tolerance):
    own = sites["mean"].to_numpy()[:, None]
    estimate = (mass @ values)[:, None]
    blended, alone = ((mass * (values - each) ** 2).sum(axis=1) for each in (estimate, own))
    assert (abs(sites["estimate"] - estimate[:, 0]) < tolerance * blended**0.5).all()
    np.testing.assert_allclose(sites["gain"], 1 - blended / alone, atol=tolerance)
    shares = mass.cumsum(axis=1) - mass / 2

    def below(points):
        return np.array([np.interp(point, values, share) for point, share in zip(points, shares, strict=True)])

    np.testing.assert_allclose(below(sites["estimate_low"]), 0.025, atol=tolerance / 5)
    np.testing.assert_allclose(below(sites["estimate_high"]), 0.975, atol=tolerance / 5)
    midway = below((own + estimate)[:, 0] / 2)
    closer = np.where(own[:, 0] > estimate[:, 0], midway, 1 - midway)
    np.testing.assert_allclose(sites["chance_closer"], closer, atol=tolerance)


def test_given_estimates_have_the_posterior_of_a_fine_grid():
    b, se = np.array([-0.7, 0.6, -1.2, 1.1, 0.1, 0.2]), np.array([0.3, 0.25, 0.9, 0.4, 0.2, 0.6])
    found = estimates(pd.DataFrame({"site": range(6), "b": b, "se": se}), summary={"estimate": "b", "se": "se"})
    levels = np.linspace(-6, 6, 401)
    likelihood = stats.norm.pdf(levels, b[:, None], se[:, None])
    grids = np.linspace(-4, 4, 81), np.arange(0.025, 5, 0.05)
    mass, weights, centre, sigma = brute_force(likelihood, levels, *grids, 3 * np.median(se))
    # Sites of another kind, which the sum leaves out, have a prior chance of 1%.
    assert_summarises(found.sites, mass, levels, 0.01)
    np.testing.assert_allclose(found.sites["own_weight"], weights @ (sigma**2 / (sigma**2 + se**2)), atol=0.01)
    assert found.overall == pytest.approx(weights @ centre[:, 0], abs=0.005)
    below = [weights @ ((end - centre[:, 0]) / 0.1 + 0.5).clip(0, 1) for end in found.overall_interval]
    assert below == pytest.approx([0.025, 0.975], abs=0.003)


@pytest.mark.parametrize("size", ["n", "exposure"])
def test_rates_have_the_posterior_of_a_fine_grid(size):
    n, k = np.array([30, 80, 400, 1200, 150, 900]), np.array([0, 0, 1, 3, 7, 1])
    found = estimates(pd.DataFrame({"site": range(6), "n": n, "k": k}), summary={size: "n", "events": "k"})
    levels = np.linspace(-22, 2, 481)
    rate = special.expit if size == "n" else np.exp
    law = stats.binom(n[:, None], rate(levels)) if size == "n" else stats.poisson(n[:, None] * rate(levels))
    grids = np.linspace(-14, 1, 101), np.arange(0.05, 5, 0.1)
    mass, weights, centre, sigma = brute_force(law.pmf(k[:, None]), levels, *grids, 1)
    assert_summarises(found.sites, mass, rate(levels), 0.03)
    points = np.linspace(-8, 8, 65)
    overall = rate(centre + sigma * points) @ special.softmax(-(points**2) / 2)
    shares = [weights @ (overall < end) for end in (found.overall, *found.overall_interval)]
    assert shares == pytest.approx([0.5, 0.025, 0.975], abs=0.012)


def test_a_noisy_site_far_from_the_rest_keeps_its_own_mean_and_a_wide_interval():
    frame = draw(np.random.default_rng(0), [40] * 40, 0.1)
    is_odd = frame["site"] == 0
    frame.loc[is_odd, "y"] = 6 + 3 * (frame["y"] - frame["y"][is_odd].mean())
    sites = estimates(frame, "y").sites
    widths = sites["estimate_high"] - sites["estimate_low"]
    assert sites["estimate_low"][0] < 6 < sites["estimate_high"][0]
    assert widths[0] > 2 * widths.median()


def test_variances_are_drawn_towards_the_law_that_they_came_from():
    rng = np.random.default_rng(0)
    df = rng.integers(2, 12, 20_000).astype(float)
    squares = 3 * 6 / rng.chisquare(6, len(df)) * rng.chisquare(df)
    np.testing.assert_allclose(moderated_variances(squares, df)[0], (6 * 3 + squares) / (6 + df), rtol=0.1)


def test_intervals_cover_noisy_sites_and_the_gain_comes_true():
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(2000), rng.integers(5, 40, 2000))
    truth = rng.normal(0, 0.35, 2000)
    noise = rng.lognormal(0, 0.5, 2000)
    sites = estimates(pd.DataFrame({"site": site, "y": rng.normal(truth[site], noise[site])}), "y").sites
    covered = (sites["estimate_low"] <= truth) & (truth <= sites["estimate_high"])
    for chosen in (covered, covered[noise > np.quantile(noise, 0.9)]):
        assert abs(chosen.mean() - 0.95) < 3 * (0.95 * 0.05 / len(chosen)) ** 0.5
    blended, alone = (sites["estimate"] - truth) ** 2, (sites["mean"] - truth) ** 2
    for surprise in ((blended < alone) - sites["chance_closer"], alone - blended - sites["gain"] * alone):
        assert abs(surprise.mean()) < 3 * surprise.sem()


def test_in_regression_the_gain_and_the_chance_are_those_of_the_whole_model():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 0.5, (1000, 2))
    frame = draw(rng, [15] * 1000, 0, 1)
    x = (frame["x0"] - frame["x0"].mean()) / frame["x0"].std()
    frame = frame.assign(x0=x, y=frame["y"] + truth[frame["site"], 0] + x * truth[frame["site"], 1])
    found = estimates(frame, "y", features=["x0"])
    own = np.array([np.polyfit(rows["x0"], rows["y"], 1)[::-1] for _, rows in frame.groupby("site")])
    blend = found.coefficients["estimate"].to_numpy().reshape(-1, 2)
    blended, alone = (((fit - truth) ** 2).sum(axis=1) for fit in (blend, own))
    sites = found.sites
    for surprise in ((blended < alone) - sites["chance_closer"], alone - blended - sites["gain"] * alone):
        assert abs(surprise.mean()) < 3 * surprise.sem()
