"""Any scikit-learn estimator as a model of a cohort, behind an encoding that is fitted on its training rows alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sim.learning.fit.catalogue import seeded
from sim.sites.heldout.cohort import Cohort
from sim.support import plugins
from sim.support.checks import InputError
from sim.support.identity import stored_as
from sim.support.numeric import Floats, Ints

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# Each has a regressor and a classifier, where there is one.
_SHORT_NAMES = {
    "default": ("linear_model.LinearRegression", "linear_model.LogisticRegression"),
    "linear": ("linear_model.LinearRegression", "linear_model.LogisticRegression"),
    "logistic": (None, "linear_model.LogisticRegression"),
    "ridge": ("linear_model.Ridge", None),
    "lasso": ("linear_model.Lasso", None),
    "huber": ("linear_model.HuberRegressor", None),
    "tree": ("tree.DecisionTreeRegressor", "tree.DecisionTreeClassifier"),
    "forest": ("ensemble.RandomForestRegressor", "ensemble.RandomForestClassifier"),
    "boosting": ("ensemble.HistGradientBoostingRegressor", "ensemble.HistGradientBoostingClassifier"),
    "neighbours": ("neighbors.KNeighborsRegressor", "neighbors.KNeighborsClassifier"),
}
_ALIASES = {"random_forest": "forest", "knn": "neighbours", "neighbors": "neighbours"}

# Predictions [row, class], or [row, 1] for a number.
Predict = Callable[[Ints], Floats]


@stored_as("Model")
@dataclass(frozen=True)
class SiteModel:
    """`code` is an unfitted estimator. A Pipeline gets the columns as they are; only a short name has them `scaled`."""

    code: "BaseEstimator"
    name: str
    scaled: bool

    def fit(self, cohort: Cohort, rows: Ints) -> Predict:
        from sklearn.base import clone

        encode = cohort.frame if hasattr(self.code, "steps") else _encoder(cohort, rows, self.scaled)
        y = cohort.y[rows] if cohort.classes is None else cohort.y[rows].astype(int)
        fitted = clone(self.code).fit(encode(rows), y)

        def predict(at: Ints) -> Floats:
            if cohort.classes is None:
                return np.asarray(fitted.predict(encode(at)), dtype=float).reshape(len(at), 1)
            chances = np.zeros((len(at), len(cohort.classes)))
            if hasattr(fitted, "predict_proba"):
                chances[:, fitted.classes_] = fitted.predict_proba(encode(at))
            else:
                chances[np.arange(len(at)), fitted.predict(encode(at))] = 1
            return chances

        return predict


def constant_guess(cohort: Cohort, rows: Ints) -> Predict:
    """The training rows' mean, or their share of each class."""
    y = cohort.y[rows]
    if cohort.classes is None:
        guess = np.array([y.mean()])
    else:
        guess = np.bincount(y.astype(int), minlength=len(cohort.classes)) / len(y)
    return lambda at: np.tile(guess, (len(at), 1))


def _encoder(cohort: Cohort, rows: Ints, scaled: bool) -> Callable[[Ints], Floats]:
    """A missing number becomes the training mean, and a category one column for each level seen in training."""
    categories = [cohort.features.index(name) for name in cohort.levels]
    numbers = [k for k in range(len(cohort.features)) if k not in categories]
    x = cohort.x[rows]
    known = ~np.isnan(x[:, numbers])
    mean = np.where(known, x[:, numbers], 0).sum(axis=0) / known.sum(axis=0).clip(1)
    spread = np.where(known, x[:, numbers], mean).std(axis=0)
    spread[spread <= 1e-12 * abs(mean)] = 1
    seen = [(k, np.unique(x[~np.isnan(x[:, k]), k])) for k in categories]

    def encode(at: Ints) -> Floats:
        part = cohort.x[at]
        filled = np.where(np.isnan(part[:, numbers]), mean, part[:, numbers])
        return np.hstack(
            [(filled - mean) / spread if scaled else filled, *(part[:, [k]] == levels for k, levels in seen)]
        )

    return encode


def wants_classes(learner: object) -> bool | None:
    """Whether the learner is a classifier; None for a short name that may be either."""
    name, _ = plugins.split(learner)
    if isinstance(name, str) and (pair := _SHORT_NAMES.get(_ALIASES.get(name, name))):
        return None if all(pair) else pair[0] is None
    from sklearn.base import is_classifier

    return bool(is_classifier(resolve_model(learner, False).code))


def resolve_model(learner: object, classify: bool) -> SiteModel:
    from sklearn.base import clone, is_classifier, is_regressor

    given, params = plugins.split(learner)
    pair = _SHORT_NAMES.get(_ALIASES.get(given, given)) if isinstance(given, str) else None
    if pair:
        regressor, classifier = pair
        given = f"sklearn.{classifier if classify else regressor}"
    if isinstance(given, str) and plugins.is_place(given):
        given = plugins.load("learner", given)
    # A class may need some of its parameters to be made at all.
    code = plugins.resolve("learner", given, _SHORT_NAMES, params if isinstance(given, type) else None)
    name = plugins.name_of(code)
    if not hasattr(code, "__sklearn_tags__") or not (is_classifier(code) or is_regressor(code)):
        raise InputError(f"learner {name} is not a scikit-learn regressor, classifier, or Pipeline that ends in one")
    try:
        return SiteModel(seeded(clone(code).set_params(**params)), name, pair is not None)
    except (ValueError, TypeError) as error:
        raise InputError(f"learner {name} could not be set up: {error}") from None
