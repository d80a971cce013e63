"""Ridge, lasso and Huber against a tightly converged scikit-learn, on the same records."""

import numpy as np
import pytest
from scipy import optimize
from sklearn import linear_model

import sim
from sim.learning.fit import linear, logistic
from sim.learning.fit.catalogue import resolve_learner
from sim.learning.fit.huber import Huber
from sim.learning.fit.linear import Lasso, Ridge
from sim.model.checked_cell import make_cell
from sim.model.fits import Records
from sim.model.scale import resolve_scale

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
CASES = [(40, 2, 0), (30, 5, 0.95), (4, 2, 0), (3, 6, 0.5), (12, 1, 0)]


def records(n, dim, correlation):
    rng = np.random.default_rng(n)
    x = (1 - correlation) ** 0.5 * rng.standard_normal((12, n, dim)) + correlation**0.5 * rng.standard_normal(
        (12, n, 1)
    )
    return Records(x, (x * rng.standard_normal((12, 1, dim))).sum(axis=2) + rng.standard_t(3, (12, n)))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_ridge_and_lasso(case):
    data = records(*case)
    for ours, twin in (
        (Ridge(0.7), linear_model.Ridge(0.7)),
        (Lasso(0.1), linear_model.Lasso(0.1, tol=1e-14, max_iter=10**6)),
    ):
        theirs = [twin.set_params(fit_intercept=False).fit(x, y).coef_.copy() for x, y in zip(*data, strict=True)]
        np.testing.assert_allclose(ours.fit(data).estimates.T, theirs, atol=1e-6)


def huber_objective(t, x, y):
    """At the best scale for these coefficients."""
    scales = np.geomspace(1e-12, 100, 20_000)[:, None]
    z = abs(y - x @ t) / scales
    return (scales * (1 + np.where(z < 1.35, z * z, 2.7 * z - 1.35**2))).sum(axis=1).min() + 1e-4 * t @ t


@pytest.mark.parametrize("case", CASES, ids=str)
def test_huber(case, monkeypatch):
    """With few records the scale tends to 0, where scikit-learn stops short; the objective then decides."""
    # Its `tol` sets only the gradient's tolerance. L-BFGS would stop sooner, on the objective's.
    minimize = optimize.minimize

    def tight(*arguments, options, **keys):
        """It ends when rounding leaves no step that helps, which scikit-learn would call a failure."""
        return optimize.OptimizeResult(minimize(*arguments, options=options | {"ftol": 0}, **keys), status=0)

    monkeypatch.setattr(optimize, "minimize", tight)
    data, twin = records(*case), linear_model.HuberRegressor(fit_intercept=False, tol=1e-12, max_iter=10_000)
    fit = Huber().fit(data)
    assert not fit.unconverged.any()
    for ours, x, y in zip(fit.estimates.T, *data, strict=True):
        assert huber_objective(ours, x, y) <= huber_objective(twin.fit(x, y).coef_, x, y) + 1e-6
        if case[0] >= 12:
            np.testing.assert_allclose(ours, twin.coef_, atol=1e-4)


def test_only_what_is_covered_is_compiled():
    task = sim.Regression()
    covered = ["ridge", linear_model.Lasso(0.3), {"name": "huber", "epsilon": 2}]
    others = [linear_model.Ridge(positive=True), linear_model.Ridge(0), {"name": "lasso", "max_iter": 5}]
    assert [resolve_learner(x, task).slow for x in covered + others] == [False] * 3 + [True] * 3
    keys = {"task": task, "methods": ["local", "pooled"], "replicates": 64}
    fast, slow = (
        sim.losses([3, 20], learner=linear_model.Ridge(2, solver=solver), **keys) for solver in ("auto", "svd")
    )
    np.testing.assert_allclose(fast, slow, rtol=1e-8)


def test_the_table_of_log_losses_matches_its_quadrature():
    variance = np.random.default_rng(0).uniform(0, 4.1, 2000) ** 4
    exact, tabled = (
        logistic.normal_averages(0 * variance, variance),
        logistic._averages(0 * variance, variance, logistic._table()),
    )
    np.testing.assert_allclose(tabled, exact, atol=1e-10, rtol=0)


@pytest.mark.parametrize("scales", [[1e9] * 6, [1e12, 1e9, 1e6, 1e3, 1, 1]])
def test_ridge_with_fewer_records_than_features_on_a_large_scale(scales):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((50, 3, 6)) * np.sqrt(scales)
    y = x.sum(axis=2) + rng.standard_normal((50, 3))
    left, singular, right = np.linalg.svd(x, full_matrices=False)
    expected = np.einsum("rkd,rk,rnk,rn->dr", right, singular / (singular**2 + 1e-6), left, y)
    np.testing.assert_allclose(linear.Ridge(1e-6).fit(Records(x, y)).estimates, expected, atol=1e-4)


def test_such_a_ridge_fit_is_not_merged_with_stored_ones():
    def edition(scale, sizes):
        return linear.Ridge(1e-3).edition(
            make_cell(sizes, resolve_scale(1e9, None, None), sim.Regression(covariance=scale * np.eye(6)))
        )

    assert [edition(1e9, [3, 9]), edition(1e9, [6, 9]), edition(1, [3, 9])] == [1, 0, 0]
