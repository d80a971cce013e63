import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import sim
from sim.sites.data.example import example_records

SHARED = Path(__file__).parents[3] / "shared"
REFERENCE = SHARED / "reference" / "sites.json"
HEART = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"


def draw(rng, sizes, sigma2, features=0):
    site = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.standard_normal((len(site), features))
    theta = sigma2**0.5 * rng.standard_normal((len(sizes), features + 1))[site]
    y = theta[:, 0] + (theta[:, 1:] * x).sum(axis=1) + 2 * rng.standard_normal(len(site))
    return pd.DataFrame({"site": site, "y": y, **{f"x{k}": 50 + 7 * x[:, k] for k in range(features)}})


@pytest.mark.skipif(not REFERENCE.exists(), reason="the public data sets are not part of the project")
def test_public_data_sets_to_five_digits():
    for fit in json.loads(REFERENCE.read_bytes())["fits"]:
        keys = {"missing": fit.get("missing"), "columns": None if fit["site"] else HEART.split()}
        found = sim.estimate(SHARED / "data" / fit["data"], fit["site"], fit["outcome"], **keys)
        expected = [fit[key] for key in ("rows_used", "sites", "mu_e", "sigma2", "r")] + fit["r_interval"]
        ours = [found.rows_used, found.sites, found.mu_e, found.sigma2, found.r, *found.r_interval]
        assert ours == pytest.approx([math.inf if x is None else x for x in expected], rel=1e-5)


def test_reml_maximises_the_restricted_likelihood_written_out_in_full():
    frame = draw(np.random.default_rng(0), [2, 3, 9, 20, 5], 2)
    y, same = frame["y"].to_numpy(), np.equal.outer(*[frame["site"].to_numpy()] * 2)

    def deviance(logs):
        inverse = np.linalg.inv(np.exp(logs[0]) * np.eye(len(y)) + np.exp(logs[1]) * same)
        gaps = y - (inverse @ y).sum() / inverse.sum()
        return np.log(inverse.sum()) - np.linalg.slogdet(inverse)[1] + gaps @ inverse @ gaps

    best = np.exp(minimize(deviance, [0, 0], method="Nelder-Mead", tol=1e-10).x)
    found = sim.estimate(frame, site="site", outcome="y")
    assert [found.mu_e, found.sigma2] == pytest.approx(best, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("features", "trials"), [(0, 600), (2, 300)])
def test_the_interval_covers_95_percent(features, trials):
    rng, names = np.random.default_rng(0), [f"x{k}" for k in range(features)]
    frames = (draw(rng, [12, 20, 40, 90], 0.5, features) for _ in range(trials))
    ends = np.array([sim.estimate(frame, "site", "y", features=names).r_interval for frame in frames])
    assert abs(((ends[:, 0] <= 8) & (ends[:, 1] >= 8)).mean() - 0.95) < 3 * (0.95 * 0.05 / trials) ** 0.5


def test_summaries_give_the_estimates_of_their_records():
    frame = pd.concat([example_records(), pd.DataFrame({"hospital": ["lone"], "pressure": [150]})])
    summaries = frame.groupby("hospital")["pressure"].agg(["count", "mean", "std"]).reset_index()
    one, other = (
        sim.estimate(frame, "hospital", "pressure"),
        sim.estimate(summaries, "hospital", summary=["count", "mean", "std"]),
    )
    assert [one.mu_e, one.sigma2, *one.r_interval] == pytest.approx([other.mu_e, other.sigma2, *other.r_interval])


def test_alike_sites_have_an_infinite_r():
    found = sim.estimate(pd.DataFrame({"s": list("aabb"), "y": [1, 5, 2, 5]}), "s", "y")
    assert (found.sigma2, found.r) == (0, math.inf)


def test_regression_recovers_the_truth_whatever_the_features_units_and_a_degenerate_site():
    frame = draw(np.random.default_rng(0), [60] * 300, 0.5, 2)
    found = sim.estimate(frame, "site", "y", features=["x0", "x1"])
    assert abs(found.sigma2 - 0.5) < 4 * 0.58 * (2 / 900) ** 0.5 and abs(found.mu_e - 4) < 4 * 4 * (2 / 17_100) ** 0.5
    mixed = frame.assign(x0=frame["x0"] * 1e6 + frame["x1"] * 1e5, y=frame["y"] + 1e6)
    assert sim.estimate(mixed, "site", "y", features=["x0", "x1"]).r == pytest.approx(found.r)
    flat = frame[frame["site"] == 0].assign(site=-1, x1=lambda rows: 50 + 1e-4 * rows["x1"])
    assert sim.estimate(pd.concat([frame, flat]), "site", "y", features=["x0", "x1"]).r == pytest.approx(
        found.r, rel=0.01
    )
