"""An estimator's own cross-validation, with each patient's rows kept in one fold."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.support.numeric import Ints

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def _tuner(estimator: "BaseEstimator") -> "BaseEstimator | None":
    """The estimator itself, or a Pipeline's last step, if it has a `cv`. It gets the rows in their order."""
    while hasattr(estimator, "steps"):
        estimator = estimator.steps[-1][1]
    params = estimator.get_params(deep=False)
    return estimator if "cv" in params and not isinstance(params["cv"], str) else None


def folds_out_of_reach(estimator: "BaseEstimator") -> list[str]:
    """The `cv` parameters of parts that lie deeper, whose rows are not known here."""
    tuner = _tuner(estimator)
    params = estimator.get_params()
    return [key for key in params if key.endswith("__cv") and params[key.removesuffix("__cv")] is not tuner]


def keep_patients_together(estimator: "BaseEstimator", people: Ints, y: NDArray[Any]) -> None:
    """Have the estimator's splitter divide the people, each with their first outcome, in place of the rows."""
    from sklearn.base import is_classifier
    from sklearn.model_selection import check_cv

    tuner = _tuner(estimator)
    if tuner is None:
        return
    person = pd.factorize(people)[0]
    everyone, first_rows = np.unique(person, return_index=True)
    splitter = check_cv(tuner.cv, y[first_rows], classifier=is_classifier(estimator))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        folds = list(splitter.split(everyone, y[first_rows], everyone))
    tuner.set_params(cv=[tuple(np.flatnonzero(np.isin(person, side)) for side in fold) for fold in folds])
