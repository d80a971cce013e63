"""Any scikit-learn estimator as a model of a cohort, behind an encoding that is fitted on its training rows alone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sim.learning.fit.catalogue import seeded
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.encoding import FeatureForm, encoder
from sim.sites.heldout.tuning import folds_out_of_reach, keep_patients_together
from sim.support import plugins
from sim.support.checks import InputError, shown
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
_LONGEST_REASON = 300

# Predictions [row, class], or [row, 1] for a number.
Predict = Callable[[Ints], Floats]


@stored_as("Model")
@dataclass(frozen=True)
class SiteModel:
    """`code` is an unfitted estimator. With `numbered` it gets the classes as 0, 1, … in place of their labels."""

    code: "BaseEstimator"
    name: str
    form: FeatureForm
    numbered: bool = False

    @property
    def only_votes(self) -> bool:
        """Whether it is a classifier that gives no probabilities."""
        from sklearn.base import is_classifier

        return is_classifier(self.code) and not hasattr(self.code, "predict_proba")

    def fit(self, cohort: Cohort, rows: Ints) -> Predict:
        from sklearn.base import clone

        encode = encoder(cohort, rows, self.form)
        labels = np.arange(cohort.width) if self.numbered or cohort.classes is None else cohort.labels
        y = cohort.y[rows] if cohort.classes is None else labels[cohort.y[rows].astype(int)]
        estimator = clone(self.code)
        if cohort.patients is not None:
            keep_patients_together(estimator, cohort.people[rows], y)
        estimator.fit(encode(rows), y)
        number_of = {label: number for number, label in enumerate(labels.tolist())}

        def predict(at: Ints) -> Floats:
            x = encode(at)
            if cohort.classes is None:
                return np.asarray(estimator.predict(x), dtype=float).reshape(len(at), 1)
            chances = np.zeros((len(at), cohort.width))
            if hasattr(estimator, "predict_proba"):
                chances[:, [number_of[label] for label in estimator.classes_]] = estimator.predict_proba(x)
            else:
                chances[np.arange(len(at)), [number_of[label] for label in estimator.predict(x)]] = 1
            return chances

        return predict

    def ways_to_fit(self) -> Iterator["SiteModel"]:
        """Itself, and then itself with other inputs, for an estimator that needs arrays or numbered classes."""
        forms = [self.form]
        if self.form is FeatureForm.NAMED:
            forms += [FeatureForm.ARRAY, FeatureForm.AS_WRITTEN]
        elif self.form is FeatureForm.AS_WRITTEN and not hasattr(self.code, "steps"):
            forms.append(FeatureForm.ARRAY)
        for numbered in (False, True):
            for form in forms:
                yield replace(self, form=form, numbered=numbered)


def constant_guess(cohort: Cohort, rows: Ints) -> Predict:
    """The training rows' mean, or their share of each class."""
    y = cohort.y[rows]
    if cohort.classes is None:
        guess = np.array([y.mean()])
    else:
        guess = np.bincount(y.astype(int), minlength=len(cohort.classes)) / len(y)
    return lambda at: np.tile(guess, (len(at), 1))


def fitting_model(model: SiteModel, cohort: Cohort, rows: Ints) -> tuple[SiteModel, list[str]]:
    """The first of its ways that can be fitted to these rows, with any warnings. If none can, it is refused."""
    errors: list[BaseException] = []
    for way in model.ways_to_fit():
        try:
            way.fit(cohort, rows)(rows)
        except plugins.FAULTS as error:
            errors.append(error)
        else:
            return way, list(_concessions(model, way, cohort, errors))
    raise InputError(f"learner {model.name} cannot be fitted to these records: {reason(errors[0])}") from errors[0]


def _concessions(model: SiteModel, way: SiteModel, cohort: Cohort, errors: list[BaseException]) -> Iterator[str]:
    if way.numbered and cohort.classes:
        numbers = ", ".join(f"{number} for {shown(name)}" for number, name in enumerate(cohort.classes[:5]))
        yield f"{model.name} failed on the labels as they are ({reason(errors[0])}), so it was given {numbers}."
    if model.form is FeatureForm.AS_WRITTEN and way.form is not model.form:
        yield (
            f"{model.name} failed on the columns as they are ({reason(errors[0])}), so it was given an array, "
            "with gaps filled in and categories one-hot encoded."
        )
    if cohort.patients is not None and (keys := folds_out_of_reach(model.code)):
        yield f"the folds of {keys[0]} lie too deep inside {model.name} to keep a patient's rows together."


def reason(error: BaseException) -> str:
    """An error in one line. A search's own message lists its fits' errors last."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if "Traceback" in str(error):
        lines = [line for line in lines if re.match(r"[\w.]+(Error|Exception)\b", line)] or lines[-1:]
        return lines[0][:_LONGEST_REASON]
    return ": ".join([type(error).__name__, *lines[:1]])[:_LONGEST_REASON]


def _usual_form(estimator: "BaseEstimator") -> FeatureForm:
    """An estimator that prepares its own columns gets them as they are."""
    parts = [estimator, *estimator.get_params().values()]
    return FeatureForm.AS_WRITTEN if any(hasattr(part, "steps") for part in parts) else FeatureForm.NAMED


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
        # The second clone copies the parameters too, so that the user's own objects stay unseeded.
        estimator = seeded(clone(clone(code).set_params(**params)))
    except (ValueError, TypeError) as error:
        raise InputError(f"learner {name} could not be set up: {error}") from None
    return SiteModel(estimator, name, FeatureForm.SCALED if pair else _usual_form(estimator))
