"""What a fitted classifier is asked for. Each response has the shape [row, class], so any of them can be averaged."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.support.labels import Word
from sim.support.numeric import Floats

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# A chance of 0 has no logarithm.
LEAST_CHANCE = 1e-6


class Response(Word):
    """The value is the estimator's method. A vote is 1 for the predicted class. Two classes have the margins ∓m/2."""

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
