"""Rates stay rates, and the summaries that people have."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import sim
from sim.sites.advice.backtest import choose_rows

RARE = pd.DataFrame({"site": list("abcdef"), "n": [30, 80, 400, 1200, 150, 900], "k": [0, 0, 1, 3, 7, 1]})
EFFECTS = pd.DataFrame({"site": list("abcde"), "b": [-0.7, 0.6, -1.2, 1.1, 0.1], "se": [0.3, 0.25, 0.5, 0.4, 0.2]})
Z = stats.norm.ppf(0.975)
ESTIMATES = ["mean", "estimate", "estimate_low", "estimate_high", "own_low", "own_high"]


def advise(frame, **keys):
    return sim.run({"study": "advise", "data": frame, "site": "site", "replicates": 2}, **keys)


def test_rates_have_their_own_exact_interval_and_one_answer_from_events_or_records():
    found = advise(RARE, summary={"n": "n", "events": "k"})
    table = found.table
    exact = [stats.binomtest(k, n).proportion_ci() for k, n in zip(RARE["k"], RARE["n"], strict=True)]
    np.testing.assert_allclose(table[["own_low", "own_high"]], exact, atol=1e-9)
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


@pytest.mark.parametrize("effects", [[0] * 6, [0.8, 0, -0.8, 0.4, 0, -0.4]])
def test_an_adjusted_rate_is_the_risk_that_all_patients_would_have_at_the_site(effects):
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(6), 3000)
    score = rng.normal(np.linspace(-1.5, 1.5, 6)[site])
    died = rng.binomial(1, special.expit(np.array(effects)[site] + 1.5 * score - 3))
    found = advise(pd.DataFrame({"site": site, "score": score, "died": died}), outcome="died", adjust=["score"])
    table = found.table
    truth = special.expit(np.array(effects)[:, None] + 1.5 * score - 3).mean(axis=1)
    se = (table["estimate_high"] - table["estimate_low"]) / (2 * Z)
    assert (abs(table["estimate"] - truth) < 3 * se).all() and (abs(table["mean"] - truth) > 3 * se).any()
    assert (found.summary["r_interval"][1] is None) == (not any(effects))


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
    with pytest.raises(sim.InputError, match="give the role ratio"):
        advise(ratios, summary={"estimate": "b", **ends})


def test_events_over_an_exposure_are_rates_in_any_unit():
    years = advise(RARE.assign(n=RARE["n"] / 7), summary={"events": "k", "exposure": "n"}).table
    days = advise(RARE.assign(n=RARE["n"] * 365 / 7), summary={"events": "k", "exposure": "n"}).table
    assert list(years["mean"]) == pytest.approx(list(7 * RARE["k"] / RARE["n"]))
    assert list(years["own_high"]) == pytest.approx(list(stats.chi2.ppf(0.975, 2 * RARE["k"] + 2) / 2 * 7 / RARE["n"]))
    lowest = np.nan_to_num(stats.chi2.ppf(0.025, 2 * RARE["k"]))
    assert list(years["own_low"]) == pytest.approx(list(lowest / 2 * 7 / RARE["n"]))
    np.testing.assert_allclose(years[ESTIMATES], 365 * days[ESTIMATES], rtol=1e-4, atol=1e-9)
    assert (years["estimate"] > 0).all()


@pytest.mark.parametrize(
    ("summary", "row", "message"),
    [
        (["estimate", "variance"], [1, 0], "variance of site 'b' is 0"),
        (["estimate", "low", "high"], [1, 3, 2], "must be above the low end"),
        (["estimate", "low", "high"], [1, 2, 3], "must lie within its interval"),
        (["ratio", "low", "high"], [1, 0, 3], "low end of site 'b' is 0"),
        (["events", "exposure"], [1, 0], "exposure of site 'b' is 0"),
        (["events", "exposure"], [1.5, 2], "whole number"),
    ],
)
def test_a_bad_summary_is_refused_by_site(summary, row, message):
    frame = pd.DataFrame([[2, 1, 4][: len(row)], row], columns=summary).assign(site=["a", "b"])
    with pytest.raises(sim.InputError, match=message):
        sim.estimate(frame, "site", summary={role: role for role in summary})


@pytest.mark.parametrize("count", [1, 5, 31])
def test_the_back_test_chooses_rows_as_numpy_does(count):
    sizes = np.array([62, 70, 5000, 63])
    ours, numpys = np.random.default_rng(0), np.random.default_rng(0)
    for _ in range(20):
        expected = [numpys.choice(size, count, replace=False) for size in sizes]
        np.testing.assert_array_equal(np.sort(choose_rows(ours, sizes, count)), np.sort(expected))
