"""scikit-learn's scorers as metrics, and the choice of a metric by what a user gave."""

import functools
import inspect
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import (
    get_scorer,
    get_scorer_names,
    make_scorer,
)
from sklearn.utils.metaestimators import available_if

from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.metrics import LOSSES, Metric, OwnLoss, Response, if_defined, targets
from sim.sites.heldout.models import reason
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, shown, suggestion
from sim.support.identity import stored_as
from sim.support.numeric import Floats

# These divide by the outcomes' spread. Where there is none, scikit-learn puts 0 or 1 in place of the quotient.
_NEED_SPREAD = ("r2", "explained_variance", "d2_")
# These learn the classes from the outcomes, so a class that the test rows lack gets a row of no weight.
_NEED_EVERY_CLASS = re.compile("(neg_)?(log_loss|hinge_loss|brier_score(_loss)?|top_k_accuracy(_score)?)")


class _KnownNumbers(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scorer asks an estimator for predictions. This one's features are its predictions."""

    def predict(self, predicted: Floats) -> Floats:
        return predicted[:, 0]


class _KnownResponse(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The same for classes, which scikit-learn wants in the order of their labels. It has the one `response`."""

    def __init__(self, labels: NDArray[Any], response: Response) -> None:
        self.labels = labels
        self.response = response
        self.classes_ = np.sort(labels)

    @available_if(lambda self: self.response is Response.VOTES)  # type: ignore[untyped-decorator]
    def predict(self, votes: Floats) -> NDArray[Any]:
        return np.asarray(self.labels[votes.argmax(axis=1)])

    @available_if(lambda self: self.response is Response.CHANCES)  # type: ignore[untyped-decorator]
    def predict_proba(self, chances: Floats) -> Floats:
        # An average of chances may stray past 1 by rounding.
        return chances[:, np.argsort(self.labels)].clip(0, 1)

    @available_if(lambda self: self.response is Response.MARGINS)  # type: ignore[untyped-decorator]
    def decision_function(self, margins: Floats) -> Floats:
        ordered = margins[:, np.argsort(self.labels)]
        return ordered[:, 1] - ordered[:, 0] if len(self.labels) == 2 else ordered


@stored_as("Scorer")
@dataclass(frozen=True)
class Scorer(Metric):
    """More is better. It sees the classes as 0, 1, … with the event as 1, unless it takes the user's own `labels`."""

    code: Any
    name: str
    labels: bool = False
    response: Response | None = None
    sign = -1

    @property
    def responses(self) -> list[Response]:
        """A scorer tells them in its repr alone."""
        listing = re.findall(r"response_method=(\(.*?\)|\[.*?\]|'\w+')", repr(self.code))[0]
        asked = re.findall(r"\w+", listing)
        if unknown := set(asked) - set(Response):
            raise InputError(f"metric {self.name} asks for {unknown.pop()}, which cannot be federated")
        return list(map(Response, asked))

    @property
    def is_users(self) -> bool:
        """A scorer that was given as an object takes `labels`, and may hold any code."""
        return self.labels or self.name not in get_scorer_names()

    def reading(self, response: Response) -> "Scorer":
        return replace(self, response=response)

    def losses(self, cohort: Cohort, y: Floats, predicted: Floats) -> Floats:
        score = self._scoring(cohort, y)
        if not self._is_defined(cohort, y, score):
            return np.full(len(predicted), np.nan)
        return -np.array([if_defined(score, each) for each in predicted])

    def check(self, cohort: Cohort, y: Floats, predicted: Floats) -> None:
        try:
            self._scoring(cohort, y)(predicted)
        except plugins.FAULTS as error:
            kind = f"has {cohort.width} classes" if cohort.classes else "is a number"
            raise InputError(f"metric {self.name} fails on this outcome, which {kind}: {reason(error)}") from error

    def _scoring(self, cohort: Cohort, y: Floats) -> Callable[[Floats], float]:
        """The score of any predictions of these outcomes."""
        who = f"metric {self.name}"
        if self.response is None:
            return lambda predicted: float(plugins.invoke(who, self.code, _KnownNumbers(), predicted, y))
        stand_in = _KnownResponse(cohort.labels if self.labels else np.arange(cohort.width), self.response)
        lacking = np.setdiff1d(range(cohort.width), y) if _NEED_EVERY_CLASS.fullmatch(self.name) else np.empty(0)
        outcomes = stand_in.labels[np.append(y, lacking).astype(int)]
        rows = np.arange(len(outcomes))
        scorer = functools.partial(self.code, sample_weight=1.0 * (rows < len(y))) if len(lacking) else self.code
        return lambda predicted: float(plugins.invoke(who, scorer, stand_in, predicted[rows % len(y)], outcomes))

    def _is_defined(self, cohort: Cohort, y: Floats, score: Callable[[Floats], float]) -> bool:
        """It depends on the outcomes alone, so that all methods are scored on the same splits.

        Where a class is lacking, scikit-learn may make up a score, and say so in a warning.
        """
        if np.ptp(y) == 0 and self.name.startswith(_NEED_SPREAD):
            return False
        if self.response is None or len(np.unique(y)) == cohort.width:
            return True
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if_defined(score, self.response.from_chances(targets(y, cohort.width)))
        return not any(issubclass(warning.category, UserWarning) for warning in caught)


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
