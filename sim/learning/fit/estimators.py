"""A scikit-learn estimator or a user's function, fitted to one data set at a time."""

import copy
import threading
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sim.model.fits import Fit, Records
from sim.model.learner import Learner
from sim.support import plugins
from sim.support.checks import InputError
from sim.support.identity import stored_as
from sim.support.numeric import Floats

# Catching warnings changes state that all threads share.
WARNINGS = threading.Lock()


@stored_as("OwnLearner")
@dataclass(frozen=True)
class OwnLearner(Learner):
    """An estimator with `fit` and `coef_`, or a function (x, y) -> coefficients. `who` names it in messages."""

    code: Any
    who: str
    name: str = "default"
    slow: ClassVar[bool] = True
    effort: ClassVar[int] = 30

    def fit(self, records: Records) -> Fit:
        """One call a replicate. A numerical error is a failed fit; any other error is a fault of the plug-in."""
        from sklearn import config_context
        from sklearn.exceptions import ConvergenceWarning

        replicates, _, dim = records.x.shape
        estimates = np.full((dim, replicates), np.nan)
        unconverged = np.zeros(replicates)
        with (
            WARNINGS,
            warnings.catch_warnings(record=True) as caught,
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            warnings.simplefilter("always")
            for k in range(replicates):
                caught.clear()
                try:
                    estimates[:, k] = plugins.call(
                        self.who, (dim,), self._coefficients, records.x[k].copy(), records.y[k].copy()
                    )
                except plugins.PluginError as error:
                    cause = error.__cause__
                    if isinstance(cause, ValueError | ArithmeticError) and not isinstance(cause, InputError):
                        continue
                    error.replicate = k
                    raise
                unconverged[k] = any(issubclass(w.category, ConvergenceWarning) for w in caught)
        return Fit(estimates, unconverged)

    def try_on(self, x: Floats, y: Floats) -> None:
        """Fit easy records, so that a wrong parameter is refused before any work and not counted as failures."""
        with WARNINGS, warnings.catch_warnings(action="ignore"):
            plugins.call(self.who, x.shape[1:], self._coefficients, x, y)

    def _coefficients(self, x: Floats, y: Floats) -> object:
        if not hasattr(self.code, "fit"):
            result = self.code(x, y)
            return [result] if np.isscalar(result) else result
        # A deep copy, so that no fit starts from the last one's result or from its random state.
        estimator = copy.deepcopy(self.code)
        estimator.fit(x, y)
        if np.any(getattr(estimator, "intercept_", 0)):
            raise InputError(
                "it fits an intercept that cannot be switched off, and the model has none. Take an estimator with "
                "fit_intercept, such as sklearn.svm.LinearSVR in place of SVR"
            )
        return np.ravel(estimator.coef_)
