"""Every standard error and every use of a level, against its formula written out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sim
from sim.sites.advice.fits import fit_sites
from sim.sites.data.layout import make_layout
from sim.sites.data.records import gather
from sim.sites.heldout.comparisons import site_game
from sim.sites.heldout.evaluation import FitRole
from sim.sites.heldout.scores import Scores
from sim.sites.heldout.split import Mishap
from tests.sites.test_misleading_data import cohort, stays
from tests.sites.test_no_leaks import evaluation_of
from tests.sites.test_posterior import estimates

MEANS = pd.DataFrame({"site": list("ABC"), "n": [2, 2, 2], "mean": [-900.0, 0, 1000], "sd": 2.0})


def test_with_few_records_both_intervals_are_students():
    """The sites lie so far apart that each keeps its own mean, and the noise is pooled."""
    sites = estimates(MEANS, summary=["n", "mean", "sd"]).sites
    for name, df in (("own", 1), ("estimate", 3)):
        expected = np.transpose(stats.t.interval(0.95, df, MEANS["mean"], 2 / 2**0.5))
        np.testing.assert_allclose(sites[[f"{name}_low", f"{name}_high"]], expected, atol=0.02)


def test_a_given_estimate_has_its_normal_interval_or_the_one_given():
    sites = estimates(MEANS, summary={"estimate": "mean", "se": "sd"}).sites
    np.testing.assert_allclose(sites[["own_low", "own_high"]].T, stats.norm.interval(0.95, MEANS["mean"], 2))
    ratios = MEANS.assign(ratio=[0.1, 1, 2], low=[0.002, 0.5, 1], high=[0.7, 2, 4])
    sites = estimates(ratios, summary={role: role for role in ("ratio", "low", "high")}).sites
    np.testing.assert_array_equal(sites[["own_low", "own_high"]], ratios[["low", "high"]])


def test_for_equal_sites_the_interval_of_r_is_that_of_the_analysis_of_variance():
    frame = MEANS.assign(n=10, mean=[-3.0, 0, 4])
    f = 10 * frame["mean"].var() / 4
    expected = [10 / (f / stats.f.ppf(tail, 2, 27) - 1) for tail in (0.025, 0.975)]
    assert sim.estimate(frame, "site", summary=["n", "mean", "sd"]).r_interval == pytest.approx(expected)
    model = fit_sites(gather(frame, make_layout("site", summary={"estimate": "mean", "se": "sd"}))).model
    assert model.interval[1] == pytest.approx(2 * frame["mean"].var() / stats.chi2.ppf(0.025, 2) - 4)


def test_a_gain_has_bonferronis_interval_at_the_given_alpha():
    frame = stays().drop(range(6, 60))
    keys = {"study": "evaluate", "site": "site", "outcome": "stay", "methods": ["uniform"], "splits": 8, "alpha": 0.2}
    found = sim.run(keys, data=frame, jobs=1)
    rows = found.table.query("method == 'uniform'").reset_index()
    # Each of 4 sites has 2 comparisons. The first has fewer people than there are splits.
    reach = stats.t.isf(0.2 / 2 / 8, [5, 7, 7, 7]) * rows["diff_se"]
    np.testing.assert_allclose([rows["diff"] - rows["diff_low"], rows["diff_high"] - rows["diff"]], [reach, reach])
    bars = found.data("gains")
    np.testing.assert_allclose(bars["high"] - bars["low"], 2 * reach)
    share = (reach / found.table.query("method == 'local'")["measured"].to_numpy())[1]
    shown = found.data("rows").query("method == 'uniform'")["its interval"].iloc[1]
    ends = [float(end.replace("−", "-").rstrip("%")) for end in shown.split(" to ")]
    assert ends[1] - ends[0] == pytest.approx(200 * share, rel=0.05)


@pytest.mark.parametrize(("z", "is_shown"), [(1.5, False), (4, True)])
def test_the_game_allows_for_reused_records_and_for_every_coalition(z, is_shown):
    """Site A gains z corrected standard errors by sharing, and B nothing."""
    evaluation = evaluation_of(cohort(stays()[:120]), "ridge")
    noise = stats.zscore(np.random.default_rng(0).normal(size=40), ddof=1)
    se = (1 / 40 + 12 / 48) ** 0.5
    losses = np.full((2, 2, 40), 10.0)
    losses[0, evaluation.coalitions[0].index((0, 1))] += noise - z * se
    scores = Scores(np.full((4, 2, 40), 10.0), None, np.zeros((len(Mishap), len(FitRole), 2, 40)), losses)
    game = site_game(evaluation, scores, 0.05)
    assert game.is_alone_a_rival != is_shown
    assert game.in_best.reach[0] == pytest.approx(stats.t.isf(0.05 / 2 / 4, 39) * se)
