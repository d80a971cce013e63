"""scikit-learn's scorers as metrics, and the choice of a metric by what a user gave."""

import functools
import inspect
import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.metrics import LOSSES, Metric, OwnLoss
from sim.sites.heldout.models import reason
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, shown, suggestion
from sim.support.identity import stored_as
from sim.support.numeric import Floats

# These divide by the outcomes' spread. Where there is none, scikit-learn puts 0 or 1 in place of the quotient.
_NEED_SPREAD = ("r2", "explained_variance", "d2_")


class _KnownNumbers(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scorer asks an estimator for predictions. This one's features are its predictions."""

    def predict(self, predicted: Floats) -> Floats:
        return predicted[:, 0]


class _KnownChances(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The same for classes, which scikit-learn wants in the order of their labels."""

    def __init__(self, labels: NDArray[Any]) -> None:
        self.labels = labels
        self.classes_ = np.sort(labels)
        self.was_asked_for_chances = False

    def predict(self, chances: Floats) -> NDArray[Any]:
        return np.asarray(self.labels[chances.argmax(axis=1)])

    def predict_proba(self, chances: Floats) -> Floats:
        self.was_asked_for_chances = True
        # An average of chances may stray past 1 by rounding.
        return chances[:, np.argsort(self.labels)].clip(0, 1)


@stored_as("Scorer")
@dataclass(frozen=True)
class Scorer(Metric):
    """More is better. It sees the classes as 0, 1, … with the event as 1, unless it takes the user's own `labels`."""

    code: UsersFunction
    name: str
    labels: bool = False
    sign = -1

    def losses(self, cohort: Cohort, y: Floats, predicted: Floats) -> Floats:
        return -np.array([self._score_if_defined(cohort, y, each) for each in predicted])

    def check(self, cohort: Cohort, y: Floats, predicted: Floats) -> None:
        try:
            self._score(self._stand_in(cohort), y, predicted)
        except plugins.FAULTS as error:
            kind = f"has {cohort.width} classes" if cohort.classes else "is a number"
            raise InputError(f"metric {self.name} fails on this outcome, which {kind}: {reason(error)}") from error

    def reads_chances(self, cohort: Cohort) -> bool:
        stand_in = self._stand_in(cohort)
        self._score(stand_in, np.arange(cohort.width, dtype=float), np.eye(cohort.width))
        return bool(stand_in.was_asked_for_chances)

    def _stand_in(self, cohort: Cohort) -> BaseEstimator:
        if cohort.classes is None:
            return _KnownNumbers()
        return _KnownChances(cohort.labels if self.labels else np.arange(cohort.width))

    def _score(self, stand_in: BaseEstimator, y: Floats, predicted: Floats) -> float:
        outcomes = y if predicted.shape[1] == 1 else stand_in.labels[y.astype(int)]
        try:
            return float(self.code(stand_in, predicted, outcomes))
        except SystemExit as error:
            raise InputError(f"metric {self.name} raised SystemExit: {error}") from error

    def _score_if_defined(self, cohort: Cohort, y: Floats, predicted: Floats) -> float:
        never_varies = np.ptp(y) == 0
        if never_varies and self.name.startswith(_NEED_SPREAD):
            return math.nan
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                score = self._score(self._stand_in(cohort), y, predicted)
            except InputError:
                raise
            except ValueError:
                return math.nan
        # On rows of one class, some metrics say only with a plain warning that they made a value up.
        undefined = UserWarning if never_varies else UndefinedMetricWarning
        is_undefined = any(issubclass(warning.category, undefined) for warning in caught)
        return math.nan if is_undefined or not math.isfinite(score) else score


def resolve_metric(given: object) -> Metric:
    """One of our losses, a scorer by its name or as an object, one of scikit-learn's scores, or a user's own loss."""
    if isinstance(given, str) and not plugins.is_place(given):
        if given in LOSSES:
            return LOSSES[given]
        if given in get_scorer_names():
            return Scorer(get_scorer(given), given)
        raise InputError(
            f"metric must be one of {', '.join(LOSSES)}, the name of one of scikit-learn's scorers such as roc_auc, "
            f"or your own function; not {shown(given)}.{suggestion(given, [*LOSSES, *get_scorer_names()])}"
        )
    code = plugins.resolve("metric", given, LOSSES)
    if not callable(code):
        raise InputError(f"metric must be a name, a scorer or a function (y, prediction); not {shown(given)}")
    if isinstance(code, type(get_scorer("r2"))):
        return Scorer(code, repr(code).removeprefix("make_scorer(").partition(",")[0].rstrip(")"), labels=True)
    return _scorer_of(code) or OwnLoss(code, plugins.name_of(code))


def _scorer_of(code: UsersFunction) -> Scorer | None:
    """For a function of scikit-learn's that is better when higher, such as `roc_auc_score`."""
    function, keywords = (code.func, code.keywords) if isinstance(code, functools.partial) else (code, {})
    name = plugins.name_of(function)
    is_sklearns = getattr(function, "__module__", "").startswith("sklearn.metrics")
    if not is_sklearns or not name.endswith(("_score", "_corrcoef")):
        return None
    short = name.removesuffix("_score")
    if short in get_scorer_names() and not keywords:
        return Scorer(get_scorer(short), short)
    _, second, *_ = inspect.signature(function).parameters
    response = "predict_proba" if second.startswith(("y_score", "y_prob")) else "predict"
    scorer = make_scorer(function, response_method=response, **keywords)
    return Scorer(scorer, short, labels="pos_label" in keywords or "labels" in keywords)
