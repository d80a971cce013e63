"""What a classifier is asked for, and how predictions [..., row, class] are scored on a site's test rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.sites.heldout.cohort import Cohort
from sim.support import plugins
from sim.support.checks import UsersFunction
from sim.support.identity import holds_users_code, stored_as
from sim.support.labels import Word
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# A chance of 0 has no logarithm.
LEAST_CHANCE = 1e-6


class Response(Word):
    """The value is the estimator's method. A vote is 1 for the predicted class. Two classes have the margins ∓m/2.

    Each response has the shape [row, class], so any of them can be averaged.
    """

    CHANCES = "predict_proba"
    MARGINS = "decision_function"
    VOTES = "predict"

    def of(self, estimator: "BaseEstimator", x: Floats | pd.DataFrame, labels: NDArray[Any]) -> Floats:
        """With a column for each of `labels`. A class that the estimator has not seen comes last in every row."""
        given = np.asarray(getattr(estimator, self.value)(x))
        if self is Response.VOTES:
            return np.asarray(given.reshape(-1, 1) == labels, dtype=float)
        response = np.zeros((len(x), len(labels)))
        if self is Response.MARGINS:
            given = np.outer(given, [-0.5, 0.5]) if given.ndim == 1 else given
            response += given.min(axis=1, keepdims=True) + np.log(LEAST_CHANCE)
        response[:, [labels.tolist().index(label) for label in estimator.classes_]] = given
        return response

    def from_chances(self, chances: Floats) -> Floats:
        return np.log(chances.clip(LEAST_CHANCE)) if self is Response.MARGINS else chances

    def as_chances(self, response: Floats) -> Floats:
        from scipy.special import softmax

        return np.asarray(softmax(response, axis=-1)) if self is Response.MARGINS else response


def targets(y: Floats, width: int) -> Floats:
    """The outcomes in the shape of a prediction."""
    return y[:, None] if width == 1 else (y[:, None] == np.arange(width)).astype(float)


@stored_as("metrics", "squared_error")
def squared_error(y: Floats, predicted: Floats) -> Floats:
    """For classes it is Brier's score: summed over them, and halved if there are two."""
    width = predicted.shape[-1]
    error: Floats = ((predicted - targets(y, width)) ** 2).sum(axis=-1).mean(axis=-1)
    return error / 2 if width == 2 else error


@stored_as("metrics", "log_loss")
def log_loss(y: Floats, predicted: Floats) -> Floats:
    chances = predicted[..., np.arange(len(y)), y.astype(int)]
    return np.asarray(-np.log(chances.clip(LEAST_CHANCE)).mean(axis=-1))


@stored_as("metrics", "error_rate")
def error_rate(y: Floats, predicted: Floats) -> Floats:
    return np.asarray((predicted.argmax(axis=-1) != y).mean(axis=-1))


def if_defined(measure: Callable[[Floats], float], predicted: Floats) -> float:
    """The measure, or NaN where its arithmetic breaks down. Any other fault of a user's code ends the run."""
    try:
        value = measure(predicted)
    except plugins.PluginError as error:
        if isinstance(error.__cause__, ValueError | ArithmeticError):
            return math.nan
        raise
    return value if math.isfinite(value) else math.nan


class Metric(ABC):
    """It gives losses, so that less is better. A user sees them times `sign`, which is −1 for a score."""

    name: str
    sign: ClassVar[int] = 1

    @abstractmethod
    def losses(self, cohort: Cohort, y: Floats, predicted: Floats) -> Floats:
        """One for each of several predictions [k, row, class], or NaN where the metric is undefined."""

    def check(self, cohort: Cohort, y: Floats, predicted: Floats) -> None:  # noqa: B027
        """Refuse a metric that fails on one model's predictions for rows of every class."""

    @property
    def is_users(self) -> bool:
        """Whether it runs code that is neither sharesim's nor scikit-learn's."""
        return holds_users_code(self)

    @property
    def needs_classes(self) -> bool | None:
        """Whether it scores classes alone; None if that is not known."""
        return None

    @property
    def responses(self) -> list[Response]:
        """Those of a classifier that it can score, the preferred one first."""
        return [Response.CHANCES]

    def reading(self, response: Response) -> "Metric":
        """The metric for predictions that are this one of its `responses`."""
        return self


@stored_as("BuiltInLoss")
@dataclass(frozen=True)
class BuiltInLoss(Metric):
    code: Callable[[Floats, Floats], Floats]
    name: str
    for_classes: bool = True

    def losses(self, cohort: Cohort, y: Floats, predicted: Floats) -> Floats:
        return self.code(y, predicted)

    @property
    def needs_classes(self) -> bool:
        return self.for_classes

    @property
    def responses(self) -> list[Response]:
        return [Response.VOTES if self.code is error_rate else Response.CHANCES]


@stored_as("OwnLoss")
@dataclass(frozen=True)
class OwnLoss(Metric):
    """A user's function gets a number for each row, the event's chance, or a row of chances."""

    code: UsersFunction
    name: str

    def losses(self, cohort: Cohort, y: Floats, predicted: Floats) -> Floats:
        return np.array([if_defined(partial(self._loss, y), each) for each in predicted])

    def check(self, cohort: Cohort, y: Floats, predicted: Floats) -> None:
        self._mean(y, self._call(y, predicted))

    def _loss(self, y: Floats, predicted: Floats) -> float:
        returned = self._call(y, predicted)
        return self._mean(y, returned) if np.isfinite(returned).all() else math.nan

    def _call(self, y: Floats, predicted: Floats) -> Any:
        width = predicted.shape[1]
        outcomes = y.copy() if width == 1 else y.astype(int)
        scores = predicted[:, -1] if width <= 2 else predicted
        return plugins.invoke(f"metric {self.name}", self.code, outcomes, scores.copy())

    def _mean(self, y: Floats, returned: Any) -> float:
        return float(plugins.checked(f"metric {self.name}", (len(y),) if np.ndim(returned) else (), returned).mean())


LOSSES = {
    "squared_error": BuiltInLoss(squared_error, "squared error", for_classes=False),
    "brier": BuiltInLoss(squared_error, "Brier score"),
    "log_loss": BuiltInLoss(log_loss, "log loss"),
    "error_rate": BuiltInLoss(error_rate, "error rate"),
}
