"""Any scikit-learn estimator as a model of a cohort, behind an encoding that is fitted on its training rows alone."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.learning.fit.catalogue import DEFAULT_PARAMS, seeded
from sim.learning.fit.estimators import WARNINGS
from sim.sites.heldout.cohort import Cohort, Encode, FeatureForm, encoder
from sim.sites.heldout.metrics import Response
from sim.support import plugins
from sim.support.checks import InputError, shown
from sim.support.identity import stored_as
from sim.support.numeric import Floats, Ints

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from threadpoolctl import ThreadpoolController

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
_LONGEST_REASON = 300

# Predictions [row, class], or [row, 1] for a number.
Predict = Callable[[Ints], Floats]


@stored_as("Model")
@dataclass(frozen=True)
class SiteModel:
    """`code` is an unfitted estimator. With `numbered` it gets the classes as 0, 1, … in place of their labels.

    A classifier gives the response that is `asked`, or else its chances, or failing those its votes. One that is seen
    to predict its likeliest class `votes_softly`: by its chances, in every row where they pick the class that it does.
    """

    code: "BaseEstimator"
    name: str
    form: FeatureForm
    numbered: bool = False
    asked: Response | None = None
    votes_softly: bool = False

    @property
    def response(self) -> Response:
        """A regressor's numbers are treated as chances are."""
        from sklearn.base import is_classifier

        only_votes = is_classifier(self.code) and not hasattr(self.code, "predict_proba")
        return self.asked or (Response.VOTES if only_votes else Response.CHANCES)

    def offers(self, cohort: Cohort, rows: Ints) -> list[Response]:
        """Its responses. Some estimators know them only once they are fitted."""
        estimator = self._fitted(cohort, rows, encoder(cohort, rows, self.form))
        return [response for response in Response if hasattr(estimator, response.value)]

    def _labels(self, cohort: Cohort) -> NDArray[Any]:
        return np.arange(cohort.width) if self.numbered or cohort.classes is None else cohort.labels

    def _fitted(self, cohort: Cohort, rows: Ints, encode: Encode) -> "BaseEstimator":
        from sklearn.base import clone

        y = cohort.y[rows] if cohort.classes is None else self._labels(cohort)[cohort.y[rows].astype(int)]
        estimator = clone(self.code)
        if cohort.patients is not None:
            keep_patients_together(estimator, cohort.people[rows], y)
        estimator.fit(encode(rows), y)
        return estimator

    def fit(self, cohort: Cohort, rows: Ints) -> Predict:
        encode = encoder(cohort, rows, self.form)
        estimator = self._fitted(cohort, rows, encode)
        labels = self._labels(cohort)
        response = self.response

        def predict(at: Ints) -> Floats:
            x = encode(at)
            if cohort.classes is None:
                return np.asarray(estimator.predict(x), dtype=float).reshape(len(at), 1)
            given = response.of(estimator, x, labels)
            if not self.votes_softly:
                return given
            chances = Response.CHANCES.of(estimator, x, labels)
            agree = chances.argmax(axis=1) == given.argmax(axis=1)
            return np.where(agree[:, None], chances, given)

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


@contextmanager
def fitting() -> Iterator[list[warnings.WarningMessage]]:
    """Collect the fits' warnings, and have them repeat: on one thread, with NumPy's global generator seeded."""
    with _thread_pools().limit(limits=1), WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        users_state = np.random.get_state()  # noqa: NPY002
        np.random.seed(0)  # noqa: NPY002
        try:
            yield caught
        finally:
            np.random.set_state(users_state)  # noqa: NPY002


@cache
def _thread_pools() -> "ThreadpoolController":
    import sklearn.linear_model  # noqa: F401 (its libraries must be loaded before they are looked for)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def constant_guess(cohort: Cohort, rows: Ints, response: Response) -> Predict:
    """The training rows' mean, or their share of each class."""
    y = cohort.y[rows]
    if cohort.classes is None:
        guess = np.array([y.mean()])
    else:
        guess = response.from_chances(np.bincount(y.astype(int), minlength=cohort.width) / len(y))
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
    if isinstance(name, str) and (pair := _SHORT_NAMES.get(name)):
        return None if all(pair) else pair[0] is None
    from sklearn.base import is_classifier

    return bool(is_classifier(resolve_model(learner, False).code))


def resolve_model(learner: object, classify: bool) -> SiteModel:
    from sklearn.base import clone, is_classifier, is_regressor

    given, params = plugins.split(learner)
    pair = _SHORT_NAMES.get(given) if isinstance(given, str) else None
    if pair:
        params = DEFAULT_PARAMS.get(str(given), {}) | params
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
