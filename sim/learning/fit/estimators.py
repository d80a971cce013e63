"""A scikit-learn estimator or a user's function, fitted to one data set at a time."""

import copy
import threading
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sim.model.cell import Learner
from sim.model.fits import Fit, Records
from sim.support import plugins
from sim.support.checks import InputError
from sim.support.identity import stored_as
from sim.support.numeric import Floats

# Catching warnings changes state that all threads share.
WARNINGS = threading.Lock()
_TRIAL_SCALES = (1, 0, -1, 10)


@stored_as("OwnLearner")
@dataclass(frozen=True)
class OwnLearner(Learner):
    """An estimator with `fit` and `coef_`, or a function (x, y) -> coefficients. `who` names it in messages."""

    code: Any
    who: str
    name: str = "default"
    slow: ClassVar[bool] = True
    is_users: ClassVar[bool] = True
    effort: ClassVar[int] = 30

    @property
    def settings(self) -> dict[str, object]:
        return self.code.get_params() if hasattr(self.code, "get_params") else plugins.settings_of(self.code)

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
                    if _is_failed_fit(error):
                        continue
                    error.replicate = k
                    raise
                unconverged[k] = any(issubclass(w.category, ConvergenceWarning) for w in caught)
        return Fit(estimates, unconverged)

    def try_on(self, x: Floats, y: Floats) -> None:
        """Fit easy records, so that a wrong parameter is refused before any work and not counted as failures.

        A fit may fail on some records and not on others, so it is refused only if it fails on each of several.
        """
        failures = []
        with WARNINGS, warnings.catch_warnings(action="ignore"):
            for scale in _TRIAL_SCALES:
                try:
                    plugins.call(self.who, x.shape[1:], self._coefficients, x, scale * y)
                    return
                except plugins.PluginError as error:
                    if not _is_failed_fit(error):
                        raise
                    failures.append(error)
        raise failures[0]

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


@stored_as("BatchedLearner")
@dataclass(frozen=True)
class BatchedLearner(OwnLearner):
    """A function, or an object's `fit`, that takes x (R, n, D) and y (R, n) and returns (R, D)."""

    slow: ClassVar[bool] = False
    effort: ClassVar[int] = 3

    def fit(self, records: Records) -> Fit:
        """After a numerical error the replicates are fitted one by one, so that only those at fault are lost."""
        replicates, _, dim = records.x.shape
        try:
            estimates = plugins.call(self.who, (replicates, dim), self._of_many, *map(_read_only, records))
        except plugins.PluginError as error:
            if isinstance(error.__cause__, ValueError | ArithmeticError):
                return super().fit(records)
            raise
        return Fit(estimates.T, np.zeros(replicates))

    def _of_many(self, x: Floats, y: Floats) -> object:
        result = getattr(self.code, "fit", self.code)(x, y)
        is_one_each = x.shape[2] == 1 and np.shape(result) == (len(x),)
        return np.reshape(result, (-1, 1)) if is_one_each else result

    def _coefficients(self, x: Floats, y: Floats) -> object:
        return plugins.checked(self.who, (1, x.shape[1]), self._of_many(x[None], y[None]))[0]


def _is_failed_fit(error: plugins.PluginError) -> bool:
    return isinstance(error.__cause__, ValueError | ArithmeticError) and not isinstance(error.__cause__, InputError)


def is_batched(code: object) -> bool:
    return plugins.flag_of(code, "batched")


def _read_only(values: Floats) -> Floats:
    """Code that writes to it raises a ValueError, and is then handed copies."""
    view = values.view()
    view.flags.writeable = False
    return view
