"""Find the learner that a user names: compiled where that covers it, and otherwise as it was given."""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from sim.learning.fit.estimators import BatchedLearner, OwnLearner, is_batched
from sim.learning.fit.huber import Huber
from sim.learning.fit.linear import Lasso, Ridge
from sim.model.cell import Learner, Task
from sim.support import plugins
from sim.support.checks import Code, InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Estimator(Protocol):
    def fit(self, x: Any, y: Any, /) -> object: ...


LearnerSpec = Code | Estimator | Mapping[str, object]


class _Twin(NamedTuple):
    """A compiled learner, and the class in `sklearn.linear_model` whose fits it gives."""

    compiled: type[Ridge | Lasso | Huber]
    in_sklearn: str


_TWINS = {
    "ridge": _Twin(Ridge, "Ridge"),
    "lasso": _Twin(Lasso, "Lasso"),
    "huber": _Twin(Huber, "HuberRegressor"),
}
# Where a short name's default is not scikit-learn's. At its alpha of 1, the lasso sets most coefficients to 0.
DEFAULT_PARAMS: dict[str, dict[str, object]] = {"lasso": {"alpha": 0.1}}
_DEFAULT = "default"
# Nearer to no penalty than this, n < D has no well-determined fit, and scikit-learn's choice stands.
_LEAST = {"alpha": 1e-6, "epsilon": 1.0}


def resolve_learner(learner: object, task: Task) -> Learner | None:
    """The learner that a `LearnerSpec` stands for. None stands for the task's own."""
    if learner is None or isinstance(learner, Learner):
        return learner
    reference, params = plugins.split(learner)
    short_name = reference if isinstance(reference, str) else ""
    if short_name == _DEFAULT:
        if params:
            raise InputError(f"learner.{min(params)} needs a learner that takes it, such as learner=ridge")
        return None
    twin = _TWINS.get(short_name)
    if twin is not None:
        params = DEFAULT_PARAMS.get(short_name, {}) | params
        if compiled := _compiled(twin, short_name, params, task):
            return compiled
        reference = f"sklearn.linear_model.{twin.in_sklearn}"
    code = plugins.resolve("learner", reference, dict.fromkeys([_DEFAULT, *_TWINS]), params)
    name = short_name if twin else plugins.name_of(code)
    if hasattr(code, "get_params") and not is_batched(code):
        code = _linear_estimator(code, name, task, params)
        if compiled := _compiled_in_place_of(code, name, task):
            return compiled
    elif not callable(code) and not hasattr(code, "fit"):
        raise InputError(f"learner {name} is neither an estimator with `fit` nor a function (x, y)")
    kind = BatchedLearner if is_batched(code) else OwnLearner
    own = kind(code, f"learner {name}", name)
    easy_records = task.trial_data()
    if easy_records is not None:
        own.try_on(*easy_records)
    return own


def _has_labels(task: Task) -> bool | None:
    """Whether the task's outcomes are classes; None if that is not known."""
    easy_records = task.trial_data()
    return None if easy_records is None else set(easy_records[1]) == {0, 1}


def _compiled(twin: _Twin, name: str, params: dict[str, object], task: Task) -> Learner | None:
    """The compiled learner with these parameters, if it covers them all."""
    settings = {}
    for key, value in params.items():
        if key not in twin.compiled.__dataclass_fields__ or not isinstance(value, numbers.Real):
            return None
        settings[key] = float(value)
    if _has_labels(task) or not all(_LEAST[key] <= value < 1e50 for key, value in settings.items()):
        return None
    learner = twin.compiled(**settings)
    object.__setattr__(learner, "name", name)
    return learner


def _compiled_in_place_of(estimator: "BaseEstimator", name: str, task: Task) -> Learner | None:
    """The compiled learner that gives the same fits as one of scikit-learn's, if there is one."""
    from sklearn import linear_model

    for twin in _TWINS.values():
        if type(estimator) is getattr(linear_model, twin.in_sklearn):
            usual = type(estimator)(fit_intercept=False).get_params()
            changed = {key: value for key, value in estimator.get_params().items() if repr(value) != repr(usual[key])}
            changed.pop("random_state", None)
            taken = {field.name: getattr(estimator, field.name) for field in dataclasses.fields(twin.compiled)}
            return _compiled(twin, name, changed | taken, task)
    return None


def _linear_estimator(estimator: "BaseEstimator", name: str, task: Task, params: dict[str, object]) -> "BaseEstimator":
    """A copy with no intercept, since the model has none, and a fixed seed, so that runs repeat."""
    from sklearn.base import clone, is_classifier

    classifies = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    if _has_labels(task) not in (None, classifies):
        kind = "a regressor" if classifies else "a classifier, such as sklearn.linear_model.LogisticRegression"
        raise InputError(f"learner {name} does not fit task={task.name}, which needs {kind}")
    if params.get("fit_intercept"):
        raise InputError(f"learner {name}: fit_intercept must be false, as the model has no intercept")
    copy = seeded(clone(estimator))
    return copy.set_params(fit_intercept=False) if "fit_intercept" in copy.get_params(deep=False) else copy


def seeded(estimator: "BaseEstimator") -> "BaseEstimator":
    """The estimator with a fixed seed wherever it, or a part of it, has none. It is changed in place."""
    params = estimator.get_params()
    for value in params.values():
        _seed_hidden(value)
    unseeded = [key for key, value in params.items() if key.endswith("random_state") and value is None]
    return estimator.set_params(**dict.fromkeys(unseeded, 0))


def _seed_hidden(value: Any) -> None:
    """`get_params` shows neither a splitter's seed, nor those of the estimators among which a search chooses."""
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _seed_hidden(item)
    elif isinstance(value, type):
        return
    elif hasattr(value, "get_params"):
        seeded(value)
    elif (
        hasattr(value, "get_n_splits") and getattr(value, "shuffle", True) and getattr(value, "random_state", 0) is None
    ):
        value.random_state = 0
