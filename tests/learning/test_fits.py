"""The compiled learners against NumPy and scikit-learn, on the same records."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

import sim
from sim.learning.fit.logistic import excess_log_loss
from sim.learning.tasks.catalogue import resolve_task
from sim.model.checked_cell import make_cell
from sim.model.fits import Consumes
from sim.model.scale import resolve_scale
from sim.montecarlo.sampling.local_fits import local_fits

COVARIANCE = [[2, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 0.5]]


def fits_of(task, needs, count=70, sizes=(9, 31), **data):
    cell = make_cell(sizes, resolve_scale(4), resolve_task(task), **data)
    return local_fits(np.random.Generator(np.random.SFC64(0)), cell, cell.task.learner, needs, 0, count)


@pytest.mark.parametrize("task", ["mean", sim.Regression(1), sim.Regression(6), sim.Regression(3, COVARIANCE)])
def test_the_fast_path_fits_the_records_that_the_general_path_keeps(task):
    fast, kept = (fits_of(task, needs)[1] for needs in (Consumes.ESTIMATES, Consumes.RECORDS))
    assert np.array_equal(fast.estimates, kept.estimates)
    for estimates, (x, y) in zip(fast.estimates, kept.records, strict=True):
        theirs = [LinearRegression(fit_intercept=False).fit(a, b).coef_ for a, b in zip(x, y, strict=True)]
        np.testing.assert_allclose(estimates.T, theirs, rtol=1e-8, atol=1e-10)
        if task == "mean":
            np.testing.assert_allclose(estimates[0], y.mean(axis=1), rtol=1e-12)


def test_features_have_the_stated_covariance():
    x = fits_of(sim.Regression(3, COVARIANCE), Consumes.RECORDS, 500, [200])[1].records[0].x.reshape(-1, 3)
    products = x[:, :, None] * x[:, None]
    assert (abs(products.mean(axis=0) - COVARIANCE) < 4 * products.std(axis=0) / len(x) ** 0.5).all()


def test_logistic_fits_match_scikit_learn():
    fits = fits_of(sim.Logistic(2, penalty=0.5), Consumes.RECORDS, 20, [40])[1]
    model = LogisticRegression(C=2, fit_intercept=False, tol=1e-10, solver="newton-cholesky")
    theirs = [model.fit(x, y).coef_[0].copy() for x, y in zip(*fits.records[0], strict=True)]
    np.testing.assert_allclose(fits.estimates[0].T, theirs, atol=1e-6)


def test_excess_log_loss_matches_an_average_over_drawn_features():
    model, theta, mean = np.array([0.3, 2.0]), np.array([1.0, 1.2]), np.array([0.5, -1.0])
    factor = np.linalg.cholesky([[2, 0.8], [0.8, 1]])
    x = mean + np.random.default_rng(0).standard_normal((10**6, 2)) @ factor.T
    a, c = x @ theta, x @ model
    losses = np.logaddexp(0, c) - np.logaddexp(0, a) - expit(a) * (c - a)
    ours = excess_log_loss(model[:, None], theta[:, None], factor, mean)[0]
    assert abs(ours - losses.mean()) < 4 * losses.std() / 1000 < 0.01 * ours
