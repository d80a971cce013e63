"""Fit records with whichever learner is not the compiled least squares."""

import copy
import threading
import warnings
from typing import Any

import numpy as np

from sim.learn.fits import Fit, Records
from sim.learn.logistic import fit_logistic
from sim.model import plugins
from sim.model.checks import InputError
from sim.model.learners import Learner
from sim.model.tasks import Logistic, Mean, OwnTask, Regression, Task

# Catching warnings changes state that all threads share.
_WARNINGS = threading.Lock()


def is_least_squares(task: Task, learner: Learner | None) -> bool:
    """Whether the fit is the sample mean or least squares, which sufficient statistics determine."""
    return learner is None and isinstance(task, Mean | Regression)


def fit_records(task: Task, learner: Learner | None, records: Records) -> Fit:
    if learner is not None:
        return _fit_each(f"learner {learner.name}", learner.code, records)
    if isinstance(task, OwnTask):
        return _fit_each(f"task {task.name}: fit", task.code.fit, records)
    assert isinstance(task, Logistic)
    return fit_logistic(records, task.penalty)


def _fit_each(who: str, code: Any, records: Records) -> Fit:
    """One call a replicate. A numerical error is a failed fit; any other error is a fault of the plug-in."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning

    replicates, _, dim = records.x.shape
    estimates, unconverged = np.full((dim, replicates), np.nan), np.zeros(replicates)
    with (
        _WARNINGS,
        warnings.catch_warnings(record=True) as caught,
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        warnings.simplefilter("always")
        for k in range(replicates):
            caught.clear()
            try:
                result = _coefficients(code, records.x[k].copy(), records.y[k].copy())
            except (ValueError, ArithmeticError):
                continue
            except Exception as error:
                raise InputError(f"{who} raised {type(error).__name__}: {error}") from error
            estimates[:, k] = plugins.checked(who, (dim,), result)
            unconverged[k] = any(issubclass(w.category, ConvergenceWarning) for w in caught)
    return Fit(estimates, unconverged)


def _coefficients(code: Any, x: Any, y: Any) -> Any:
    if hasattr(code, "fit"):
        # A fresh copy, so that no fit starts from the last one's result.
        estimator = copy.copy(code)
        estimator.fit(x, y)
        return np.ravel(estimator.coef_)
    result = code(x, y)
    return [result] if np.isscalar(result) else result


def try_learner(task: Task, learner: Learner) -> None:
    """Fit an easy data set, so that a wrong parameter is refused before any work and not counted as failures."""
    if isinstance(task, OwnTask):
        return
    rng = np.random.default_rng(0)
    x = np.ones((50, 1)) if isinstance(task, Mean) else rng.standard_normal((50 + 5 * task.dim, task.dim))
    y = x[:, 0] + rng.standard_normal(len(x))
    who = f"learner {learner.name}"
    with _WARNINGS, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = plugins.invoke(who, _coefficients, learner.code, x, 1.0 * (y > 0) if isinstance(task, Logistic) else y)
    plugins.checked(who, (task.dim,), result)
