"""Learners other than a task's own: scikit-learn estimators and users' functions."""

from dataclasses import dataclass
from typing import Any

from sim.model import plugins
from sim.model.checks import InputError
from sim.model.tasks import Logistic, Mean, Regression, Task

_SHORT_NAMES = {
    "ridge": "sklearn.linear_model.Ridge",
    "lasso": "sklearn.linear_model.Lasso",
    "huber": "sklearn.linear_model.HuberRegressor",
}


@dataclass(frozen=True)
class Learner:
    """An estimator with `fit` and `coef_`, or a function (x, y) -> coefficients."""

    code: Any
    name: str


def resolve_learner(learner: Any, task: Task, params: dict[str, Any] | None = None) -> Learner | None:
    """The learner to fit one data set at a time, or None for the task's own."""
    if isinstance(learner, Learner):
        return learner
    if learner is None or learner == "default":
        if params:
            raise InputError(f"learner.{min(params)} needs a learner that takes it, such as learner=ridge")
        return None
    short = learner if isinstance(learner, str) and learner in _SHORT_NAMES else None
    reference = _SHORT_NAMES[short] if short else learner
    code = plugins.resolve("learner", reference, dict.fromkeys(["default", *_SHORT_NAMES]), params)
    name = short or plugins.name_of(code)
    if hasattr(code, "get_params"):
        code = _linear_estimator(code, name, task, params or {})
    elif not callable(code) and not hasattr(code, "fit"):
        raise InputError(f"learner {name} is neither an estimator with `fit` nor a function (x, y)")
    return Learner(code, name)


def _linear_estimator(estimator: Any, name: str, task: Task, params: dict[str, Any]) -> Any:
    """A copy with no intercept, since the model has none, and a fixed seed, so that runs repeat."""
    from sklearn.base import clone, is_classifier

    if isinstance(task, Mean | Regression | Logistic):
        classifies = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
        if classifies != isinstance(task, Logistic):
            kind = "a regressor" if classifies else "a classifier, such as sklearn.linear_model.LogisticRegression"
            raise InputError(f"learner {name} does not fit task={task.name}, which needs {kind}")
    if params.get("fit_intercept"):
        raise InputError(f"learner {name}: fit_intercept must be false, as the model has no intercept")
    copy = clone(estimator)
    settings = copy.get_params(deep=False)
    if "fit_intercept" in settings:
        copy.set_params(fit_intercept=False)
    if settings.get("random_state", 0) is None:
        copy.set_params(random_state=0)
    return copy
