"""Find the learner that a user names: compiled where that covers it, and otherwise as it was given."""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any, Protocol

from sim.learning.fit.estimators import OwnLearner
from sim.learning.fit.huber import Huber
from sim.learning.fit.linear import Lasso, Ridge
from sim.model.learner import Learner
from sim.model.task import Task
from sim.support import plugins
from sim.support.checks import Code, InputError


class Estimator(Protocol):
    def fit(self, x: Any, y: Any, /) -> Any: ...


LearnerSpec = Code | Estimator | Mapping[str, Any]
_TWINS: dict[str, tuple[Any, str]] = {
    "ridge": (Ridge, "Ridge"),
    "lasso": (Lasso, "Lasso"),
    "huber": (Huber, "HuberRegressor"),
}
# Nearer to no penalty than this, n < D has no well-determined fit, and scikit-learn's choice stands.
_LEAST = {"alpha": 1e-6, "epsilon": 1.0}


def resolve_learner(learner: Any, task: Task) -> Learner | None:
    """None stands for the task's own."""
    if learner is None or isinstance(learner, Learner):
        return learner
    learner, params = plugins.split(learner)
    short = learner if isinstance(learner, str) and learner in ("default", *_TWINS) else None
    if short == "default":
        if params:
            raise InputError(f"learner.{min(params)} needs a learner that takes it, such as learner=ridge")
        return None
    if short and (found := _compiled(short, short, params, task)):
        return found
    reference = f"sklearn.linear_model.{_TWINS[short][1]}" if short else learner
    code = plugins.resolve("learner", reference, dict.fromkeys(["default", *_TWINS]), params)
    name = short or plugins.name_of(code)
    if hasattr(code, "get_params"):
        code = _linear_estimator(code, name, task, params)
        if found := _compiled_twin(code, name, task):
            return found
    elif not callable(code) and not hasattr(code, "fit"):
        raise InputError(f"learner {name} is neither an estimator with `fit` nor a function (x, y)")
    own = OwnLearner(code, f"learner {name}", name)
    if (trial := task.trial_data()) is not None:
        own.try_on(*trial)
    return own


def _has_labels(task: Task) -> bool | None:
    trial = task.trial_data()
    return None if trial is None else set(trial[1]) == {0, 1}


def _compiled(short: str, name: str, params: dict[str, Any], task: Task) -> Learner | None:
    kind = _TWINS[short][0]
    covered = all(
        key in kind.__dataclass_fields__ and isinstance(value, numbers.Real) and _LEAST[key] <= float(value) < 1e50
        for key, value in params.items()
    )
    if not covered or _has_labels(task):
        return None
    found: Learner = kind(**{key: float(value) for key, value in params.items()})
    object.__setattr__(found, "name", name)
    return found


def _compiled_twin(estimator: Any, name: str, task: Task) -> Learner | None:
    from sklearn import linear_model

    for short, (kind, twin) in _TWINS.items():
        if type(estimator) is getattr(linear_model, twin):
            usual = type(estimator)(fit_intercept=False).get_params()
            changed = {key: value for key, value in estimator.get_params().items() if repr(value) != repr(usual[key])}
            changed.pop("random_state", None)
            taken = {field.name: getattr(estimator, field.name) for field in dataclasses.fields(kind)}
            return _compiled(short, name, changed | taken, task)
    return None


def _linear_estimator(estimator: Any, name: str, task: Task, params: dict[str, Any]) -> Any:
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


def seeded(estimator: Any) -> Any:
    """The estimator with a fixed seed wherever it, or a part of it, has none."""
    unseeded = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    return estimator.set_params(**dict.fromkeys(unseeded, 0))
