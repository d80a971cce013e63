"""Yes/no outcomes, estimates with standard errors, case mix, categories and regression by REML."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import sim
from sim.sites.advice.fits import fit_sites
from sim.sites.data.layout import make_layout
from sim.sites.data.records import gather
from tests.sites.test_estimation import REFERENCE, SHARED, draw

EVENTS = pd.DataFrame({"h": list("abcd"), "deaths": [2, 15, 0, 30], "total": [40, 60, 25, 200]})


@pytest.mark.skipif(not REFERENCE.exists(), reason="the public data sets are not part of the project")
@pytest.mark.slow
def test_more_public_fits_to_four_digits():
    for fit in json.loads(REFERENCE.read_bytes())["more"]:
        keys = {"adjust": fit["adjust"], "categories": ["type"]} if "adjust" in fit else {}
        found = vars(sim.estimate(SHARED / "data" / fit["data"], fit["site"], fit["outcome"], **keys))
        assert all(found[key] == pytest.approx(fit[key], rel=1e-4) for key in ("mu_e", "sigma2") if key in fit)


@pytest.mark.parametrize(
    ("values", "positive", "event"),
    [(["no", "Yes"], None, "Yes"), ([False, True], None, "1"), ([1, 2], 2, "2"), (["home", "gone"], "gone", "gone")],
)
def test_events_and_their_records_give_one_r(values, positive, event):
    rows = [(h, values[k < deaths]) for h, deaths, total in EVENTS.itertuples(index=False) for k in range(total)]
    found = sim.estimate(pd.DataFrame(rows, columns=["h", "y"]), "h", "y", positive=positive)
    assert round(found.r, 2) == 13.63 and found.event == event
    assert found.r == pytest.approx(sim.estimate(EVENTS, "h", summary={"n": "total", "events": "deaths"}).r)
    assert "give away every record" in " ".join(found.warnings) and "logarithm" not in " ".join(found.warnings)


def test_a_site_with_no_events_still_has_noise(run):
    EVENTS.to_csv("events.csv", index=False)
    result = run("study=advise data=events.csv site=h summary={n:total,events:deaths}")
    site = result.table.iloc[2]
    assert 0 < site["estimate_low"] < site["estimate"] < site["estimate_high"]
    assert "counts as the event" in result.out and run().table.equals(result.table)


def test_estimates_with_standard_errors(run):
    Path("b.csv").write_text("h,b,s\na,-0.9,0.2\nb,-0.1,0.1\nc,-1.4,0.5\nd,0.3,0.3\n")
    result = run("study=advise data=b.csv site=h summary={estimate:b,se:s}")
    table, sigma2 = result.table, result.summary["sigma2"]
    assert round(sigma2, 4) == 0.4098 and result.summary["r"] is None
    assert list(table["local_error"]) == pytest.approx(np.array([0.2, 0.1, 0.5, 0.3]) ** 2)


def test_the_interval_of_r_holds_its_estimate():
    rng = np.random.default_rng(0)
    frame = draw(rng, [200] * 12 + [3] * 20, 0.05)
    frame["y"] += np.where(frame["site"] < 12, 0, rng.normal(0, 2, 32)[frame["site"]])
    found = sim.estimate(frame, "site", "y")
    least, most = fit_sites(gather(frame, make_layout("site", "y"))).model.interval
    assert not least <= 1 / found.r <= most
    assert found.r_interval[0] <= found.r <= found.r_interval[1]


def test_reml_and_the_blend_in_regression_are_those_of_the_model_written_out_in_full():
    rng = np.random.default_rng(1)
    frame = draw(rng, [2, 9, 20, 14, 1], 2, 1)
    frame = frame.assign(ward=rng.choice(["none", "mild", "severe"], len(frame)), y=frame["y"] + 3 * frame["x0"])
    x = np.column_stack([np.ones(len(frame)), (frame["x0"] - frame["x0"].mean()) / frame["x0"].std(ddof=0)])
    fixed, y = np.column_stack([x, pd.get_dummies(frame["ward"], drop_first=True)]), frame["y"].to_numpy()
    shared = np.equal.outer(*[frame["site"].to_numpy()] * 2) * (x @ x.T)

    def solved(logs):
        inverse = np.linalg.inv(np.exp(logs[0]) * np.eye(len(y)) + np.exp(logs[1]) * shared)
        beta = np.linalg.solve(fixed.T @ inverse @ fixed, fixed.T @ inverse @ y)
        gaps = y - fixed @ beta
        deviance = (
            np.linalg.slogdet(fixed.T @ inverse @ fixed)[1] - np.linalg.slogdet(inverse)[1] + gaps @ inverse @ gaps
        )
        return deviance, beta[1] + np.exp(logs[1]) * np.bincount(frame["site"], x[:, 1] * (inverse @ gaps))

    best = minimize(lambda logs: solved(logs)[0], [0, 0], method="Nelder-Mead", tol=1e-10).x
    fits = fit_sites(gather(frame, make_layout("site", "y", features=["x0"], adjust=["ward"])))
    model = fits.model
    assert [model.mu_e, model.mu_e * model.ratio] == pytest.approx(np.exp(best), rel=1e-5)
    slopes = model.predict(model.ratio, fits.terms)[0][:, 1]
    np.testing.assert_allclose(slopes, solved(best)[1] / frame["x0"].std(ddof=0), rtol=1e-5)


@pytest.mark.slow
def test_with_shuffled_sites_the_interval_reaches_infinity():
    rng = np.random.default_rng(0)
    frame = draw(rng, [3, 5, 12, 20, 40, 90], 2, 2)
    shuffled = (frame.assign(site=rng.permutation(frame["site"])) for _ in range(100))
    assert (
        sum(math.isinf(sim.estimate(each, "site", "y", features=["x0", "x1"]).r_interval[1]) for each in shuffled) >= 90
    )
    assert math.isfinite(sim.estimate(frame, "site", "y", features=["x0", "x1"]).r_interval[1])
