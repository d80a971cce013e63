"""Rates stay rates, the summaries that people have, and advice that is no surer than its checks."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import sim
from sim.sites.advice.backtest import choose_rows
from sim.sites.advice.rates import BetaBinomial, GammaPoisson
from tests.sites.test_estimation import draw

RARE = pd.DataFrame({"site": list("abcdef"), "n": [30, 80, 400, 1200, 150, 900], "k": [0, 0, 1, 3, 7, 1]})
EFFECTS = pd.DataFrame({"site": list("abcde"), "b": [-0.7, 0.6, -1.2, 1.1, 0.1], "se": [0.3, 0.25, 0.5, 0.4, 0.2]})
Z = stats.norm.ppf(0.975)
ESTIMATES = ["mean", "estimate", "estimate_low", "estimate_high", "own_low", "own_high"]


def advise(frame, **keys):
    return sim.run({"study": "advise", "data": frame, "site": "site", "replicates": 2}, **keys)


@pytest.mark.parametrize("is_binomial", [True, False])
def test_a_rates_interval_is_that_of_the_posterior_on_a_fine_grid(is_binomial):
    k, n = RARE["k"].to_numpy(float), RARE["n"].to_numpy(float)
    coordinate, share = (
        axis.reshape(-1, 1) for axis in np.meshgrid(np.linspace(-9, 3, 200), np.arange(0.001, 1, 0.002))
    )
    r = np.median(n) * share / (1 - share)
    if is_binomial:
        m = special.expit(coordinate)
        likelihood = stats.betabinom.logpmf(k, n, r * m, r * (1 - m))
        posterior = stats.beta(k + r * m, n - k + r * (1 - m))
    else:
        m = np.exp(coordinate)
        likelihood = stats.nbinom.logpmf(k, r * m, r / (r + n))
        posterior = stats.gamma(k + r * m, scale=1 / (n + r))
    weights = special.softmax(likelihood.sum(axis=1))
    ends, overall = (BetaBinomial if is_binomial else GammaPoisson)(k, n).intervals()
    for end, of_all, level in zip(ends, overall, (0.025, 0.975), strict=True):
        np.testing.assert_allclose(weights @ posterior.cdf(end), level, atol=0.002)
        assert weights @ (m[:, 0] < of_all) == pytest.approx(level, abs=0.01)


def test_rates_get_that_interval_beside_their_own_exact_one():
    found = advise(RARE, summary={"n": "n", "events": "k"})
    table = found.table
    exact = [stats.binomtest(k, n).proportion_ci() for k, n in zip(RARE["k"], RARE["n"], strict=True)]
    np.testing.assert_allclose(table[["own_low", "own_high"]], exact, atol=1e-9)
    (low, high), overall = BetaBinomial(RARE["k"].to_numpy(float), RARE["n"].to_numpy(float)).intervals()
    np.testing.assert_allclose(table[["estimate_low", "estimate_high"]].T, [low, high])
    assert found.summary["overall_interval"] == pytest.approx(overall)
    assert f"{overall[0]:.4g} to {overall[1]:.4g}" in found.text
    records = RARE.loc[RARE.index.repeat(RARE["n"])]
    records = records.assign(died=records.groupby("site").cumcount() < records["k"])
    np.testing.assert_allclose(advise(records, outcome="died").table[ESTIMATES], table[ESTIMATES], atol=1e-9)


def test_adjusted_rates_stay_between_0_and_1():
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(6), 150)
    age = rng.normal(np.where(site == 0, 85, 55), 8)
    died = (rng.random(len(site)) < special.expit((age - 72) / 4)) & (site > 0)
    found = advise(pd.DataFrame({"site": site, "age": age, "died": died}), outcome="died", adjust=["age"])
    rates = found.table[[*ESTIMATES, "adjusted_mean"]]
    assert ((rates >= 0) & (rates <= 1)).all(axis=None)
    assert "puts the rate at '0' outside 0 to 1" in " ".join(found.warnings)


def test_every_form_of_an_estimate_gives_one_answer():
    b, se = EFFECTS["b"], EFFECTS["se"]
    frame = EFFECTS.assign(v=se**2, low=b - Z * se, high=b + Z * se)
    expected = advise(frame, summary={"estimate": "b", "se": "se"})
    ends = {"low": "low", "high": "high"}
    for summary in ({"estimate": "b", "variance": "v"}, {"estimate": "b", **ends}):
        np.testing.assert_allclose(advise(frame, summary=summary).table[ESTIMATES], expected.table[ESTIMATES])
    ratios = frame.assign(**np.exp(frame[["b", "low", "high"]]))
    found = advise(ratios, summary={"ratio": "b", **ends})
    np.testing.assert_allclose(found.table[ESTIMATES], np.exp(expected.table[ESTIMATES]))
    assert found.summary["overall_interval"] == pytest.approx(np.exp(expected.summary["overall_interval"]))
    assert not found.text.startswith("Warning")
    assert "give it as ratio" in advise(ratios, summary={"estimate": "b", **ends}).text.splitlines()[0]


def test_events_over_an_exposure_are_rates_in_any_unit():
    years = advise(RARE.assign(n=RARE["n"] / 7), summary={"events": "k", "exposure": "n"}).table
    days = advise(RARE.assign(n=RARE["n"] * 365 / 7), summary={"events": "k", "exposure": "n"}).table
    assert list(years["mean"]) == pytest.approx(list(7 * RARE["k"] / RARE["n"]))
    assert list(years["own_high"]) == pytest.approx(list(stats.chi2.ppf(0.975, 2 * RARE["k"] + 2) / 2 * 7 / RARE["n"]))
    np.testing.assert_allclose(years[ESTIMATES], 365 * days[ESTIMATES], rtol=1e-5, atol=1e-9)
    assert (years["estimate"] > 0).all()


@pytest.mark.parametrize(
    ("summary", "row", "message"),
    [
        (["estimate", "variance"], [1, 0], "variance of site 'b' is 0"),
        (["estimate", "low", "high"], [1, 3, 2], "must be above the low end"),
        (["estimate", "low", "high"], [1, 2, 3], "must lie within its interval"),
        (["estimate", "low", "high"], [1, 0, None], "high end of site 'b' is missing"),
        (["ratio", "low", "high"], [1, 0, 3], "low end of site 'b' is 0"),
        (["events", "exposure"], [1, 0], "exposure of site 'b' is 0"),
        (["events", "exposure"], [1.5, 2], "whole number"),
    ],
)
def test_a_bad_summary_is_refused_by_site(summary, row, message):
    frame = pd.DataFrame([[2, 1, 4][: len(row)], row], columns=summary).assign(site=["a", "b"])
    with pytest.raises(sim.InputError, match=message):
        sim.estimate(frame, "site", summary={role: role for role in summary})


def test_a_site_too_small_to_check_never_gets_a_plain_federate():
    frame = draw(np.random.default_rng(0), [30] * 40 + [2, 2, 1], 0.3)
    frame.loc[frame["site"] == 40, "y"] += 9
    frame.loc[frame["site"] > 40, "y"] = frame["y"].mean() + np.array([-0.1, 0.1, 0])
    advice = list(advise(frame, outcome="y").table["advice"][-3:])
    assert advice == [
        "federate with care: its own data suggests a loss",
        *["federate with care: too few records to check"] * 2,
    ]


def test_equal_sites_have_no_leader():
    text = advise(draw(np.random.default_rng(0), [10] * 300, 0.3), outcome="y").text
    assert "error by about" in text
    assert "most for" not in text
    assert "most for site 0" in advise(draw(np.random.default_rng(0), [3] + [40] * 20, 0.3), outcome="y").text


def test_a_site_that_loses_is_not_told_that_it_has_little_to_gain():
    losing = 0
    for seed in range(6):
        table = advise(draw(np.random.default_rng(seed), [4, 8, 150], 1.5), outcome="y").table
        loses = table["fine_gain"] + 3 * table["fine_gain_se"] < 0
        losing += loses.sum()
        assert set(table.loc[loses, "advice"]) <= {"stay alone: it may lose"}
    assert losing


@pytest.mark.parametrize("count", [1, 5, 31])
def test_the_back_test_chooses_rows_as_numpy_does(count):
    sizes = np.array([62, 70, 5000, 63])
    ours, numpys = np.random.default_rng(0), np.random.default_rng(0)
    for _ in range(20):
        expected = [numpys.choice(size, count, replace=False) for size in sizes]
        np.testing.assert_array_equal(np.sort(choose_rows(ours, sizes, count)), np.sort(expected))
