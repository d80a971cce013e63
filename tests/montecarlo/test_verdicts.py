import numpy as np
import pytest
from scipy.stats import norm

import sim
from sim.learning.methods import mixing
from sim.montecarlo.sampling import local_fits
from sim.theory.paired import holm_bars
from tests.helpers import formula_off_by_two_percent


def test_the_default_sweep_agrees(run):
    result = run()
    table = result.table
    assert result.status == 0 and set(table["verdict"]) == {"agree"}
    assert [table[name].nunique() for name in ("task", "profile", "method")] == [2, 3, 4]
    assert table["r"].nunique() >= 5 and result.summary["verdicts"]["agree"] == len(table)


def learner_drops_a_record(patch):
    right = local_fits.draw_and_fit
    patch.setattr(local_fits, "draw_and_fit", lambda rng, sizes, *rest: right(rng, sizes - 1, *rest))


def wrong_weights(patch):
    right = mixing.coalition_shares
    patch.setattr(mixing, "coalition_shares", lambda method, n, e, b, *rest: right(method, n, e, 2 * b, *rest))


def test_one_cell_catches_a_formula_that_is_two_percent_off(run, monkeypatch):
    formula_off_by_two_percent(monkeypatch)
    result = run("sizes=[10,20,30] replicates=250000")
    assert result.status == 3
    assert "DISAGREE" in result.out


@pytest.mark.slow
@pytest.mark.parametrize("plant", [formula_off_by_two_percent, learner_drops_a_record, wrong_weights])
def test_the_default_sweep_catches_a_planted_fault(run, monkeypatch, plant):
    plant(monkeypatch)
    result = run()
    assert result.status == 3 and "DISAGREE" in result.out and result.summary["verdicts"]["disagree"]


@pytest.mark.parametrize(
    "keys",
    [
        {"replicates": 2000},
        pytest.param({"replicates": 2000, "task": "regression"}, marks=pytest.mark.slow),
        {"precision": 0.02},
    ],
    ids=["mean", "regression", "stopping at a precision"],
)
def test_z_is_standard_normal_over_seeds(keys):
    seeds = 400
    z = np.array([sim.simulate([12, 20], 10, seed=seed, jobs=1, **keys)["z"] for seed in range(seeds)])
    assert (abs(z.mean(axis=0)) < 4 / seeds**0.5).all()
    assert (abs(z.std(axis=0) - 1) < 4 / (2 * seeds) ** 0.5).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"noise": "exponential", "prior": "laplace"},
        {"noise": "student_t", "prior": "uniform", "task": "regression"},
        {"noise_variance": "exponential"},
        {"noise_spread": 10},
        {"task": sim.Regression(covariance=[[2, 1], [1, 1]], variances=[0.5, 3])},
        {"task": sim.Regression(covariance=[[2, 1], [1, 1]]), "sampler": "exact", "noise_variance": "uniform"},
        {"partition": [[0, 2], [1]], "w": [0.2, 0.4, 0.9], "v": [[0.5, 0, 0.5], [0, 1, 0], [-0.2, 0, 1.2]]},
        {"partition": "optimal", "sampler": "exact"},
    ],
    ids=str,
)
def test_the_theory_holds_wherever_it_should(keys):
    assert set(sim.simulate([12, 20, 30], 20, replicates=60_000, **keys)["verdict"]) == {"agree"}


@pytest.mark.parametrize("task", ["mean", "regression"])
def test_the_exact_sampler_has_the_distribution_of_the_records(task):
    exact, drawn = (sim.simulate([20, 30], 10, task=task, sampler=name) for name in ("exact", "records"))
    assert (abs(exact["measured"] - drawn["measured"]) < 4 * np.hypot(exact["se"], drawn["se"])).all()
    np.testing.assert_allclose(exact["se"], drawn["se"], rtol=0.05)
    assert set(exact["sampler"]) == {"exact"}


def test_a_heavy_tail_spoils_just_the_rows_that_it_touches():
    table = sim.simulate([6, 20, 30], 10, task="regression", partition=[[0, 1], [2]], methods=["local", "fine"])
    doubted = table["verdict"] == "inconclusive"
    assert list(doubted) == [True, False, False, True, True, False]
    assert table["reason"][doubted].str.contains("heavy").all()
    table = sim.simulate([10, 20], 10, prior="student_t", prior_df=4, methods=["local", "uniform"])
    assert list(table["verdict"]) == ["agree"] * 2 + ["inconclusive"] * 2


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"replicates": 999}, "fewer than 1,000"),
        ({"replicates": 2000, "tolerance": 0.01}, "se is over 0.01"),
        ({"noise": "student_t", "noise_df": 4}, "too heavy a tail"),
    ],
)
def test_inconclusive_rows_say_why(keys, reason):
    table = sim.simulate([10, 20], 10, **keys)
    assert set(table["verdict"]) == {"inconclusive"} and table["reason"].str.contains(reason).all()


def test_correlated_parameters_have_a_verdict():
    table = sim.simulate([10, 10], 10, clusters=1, correlation=0.5, methods=["uniform"])
    assert set(table["verdict"]) == {"agree"}
    # Half of the variance is shared, so half of the bias is left.
    assert list(table["theory"]) == pytest.approx([0.5 + 0.25] * 2)
    assert list(table["standard"]) == pytest.approx([0.5 + 0.5] * 2)


def test_broken_assumptions_have_no_theory_and_show_the_gap(run):
    result = run("sizes=[20,20] task=regression feature_spread=9 feature_shift=1 replicates=2000")
    assert set(result.table["verdict"]) == {"no_theory"}
    assert result.table["standard"].notna().all()
    assert "off it" in result.out


def test_holm_steps_down():
    z = norm.isf(np.array([0.04, 0.01, 0.019, 0.3]) / 2)
    assert list(z > holm_bars(z, 0.06)) == [False, True, True, False]


def test_a_sample_that_misses_a_skewed_tail_is_not_called_a_disagreement():
    keys = {"noise": "exponential", "noise_variance": "exponential", "methods": ["local"], "replicates": 1000}
    table = sim.simulate([1] * 1000, 1, seed=1, **keys)
    suspects = table[table["reason"].str.contains("does not confirm")]
    assert len(suspects) and (suspects["z"] < -5).all() and set(table["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize(
    "keys",
    [
        {"task": sim.Regression(covariance=[[1e30, 0], [0, 1]])},
        {"task": sim.Regression(variances=[1e30, 1])},
        {"task": sim.Regression(variances=[1e8, 1]), "feature_spread": [1e6, 1]},
        {"r": 1e-9, "noise_spread": [1e-6, 1]},
    ],
    ids=str,
)
def test_noise_that_rounding_would_hide_is_refused(keys):
    with pytest.raises(sim.InputError, match="rounding would hide the noise"):
        sim.simulate([10, 20], **{"r": 10} | keys)


def test_features_of_different_scales_have_a_closed_form():
    table = sim.simulate([12, 20, 30], 20, task="regression", feature_spread=9, noise_spread=2, replicates=60_000)
    assert set(table["verdict"]) == {"agree"} and (abs(table["theory"] / table["standard"] - 1) > 0.2).any()
