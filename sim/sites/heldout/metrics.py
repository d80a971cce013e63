"""Losses of predictions [..., row, class] on a site's test rows. Lower is better."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError, shown
from sim.support.identity import stored_as
from sim.support.numeric import Floats

# A chance of 0 would make the log loss infinite.
LEAST_CHANCE = 1e-6


def targets(y: Floats, width: int) -> Floats:
    """The outcomes in the shape of a prediction."""
    return y[:, None] if width == 1 else 1.0 * (y[:, None] == np.arange(width))


@stored_as("sim.sites.heldout.metrics", "squared_error")
def squared_error(y: Floats, predicted: Floats) -> Any:
    """For classes it is Brier's score: summed over them, and halved if there are two."""
    width = predicted.shape[-1]
    return ((predicted - targets(y, width)) ** 2).sum(axis=-1).mean(axis=-1) / (2 if width == 2 else 1)


@stored_as("sim.sites.heldout.metrics", "log_loss")
def log_loss(y: Floats, predicted: Floats) -> Any:
    return -np.log(predicted[..., np.arange(len(y)), y.astype(int)].clip(LEAST_CHANCE)).mean(axis=-1)


@stored_as("sim.sites.heldout.metrics", "error_rate")
def error_rate(y: Floats, predicted: Floats) -> Any:
    return (predicted.argmax(axis=-1) != y).mean(axis=-1)


METRICS = {"squared_error": squared_error, "brier": squared_error, "log_loss": log_loss, "error_rate": error_rate}
_WORDS = {"squared_error": "squared error", "brier": "Brier score", "log_loss": "log loss", "error_rate": "error rate"}


@stored_as("Metric")
@dataclass(frozen=True)
class Metric:
    code: Any
    name: str

    def __call__(self, y: Floats, predicted: Floats) -> Floats:
        """One loss for each of several predictions [k, row, class]."""
        if self.code in METRICS.values():
            return np.asarray(self.code(y, predicted))
        return np.array([self._own(y, each) for each in predicted])

    def _own(self, y: Floats, predicted: Floats) -> float:
        """A user's function gets a number for each row, the event's chance, or a row of chances."""
        who, width = f"metric {self.name}", predicted.shape[1]
        found = plugins.invoke(
            who,
            self.code,
            y.copy() if width == 1 else y.astype(int),
            predicted[:, -1].copy() if width <= 2 else predicted.copy(),
        )
        return float(plugins.checked(who, (len(y),) if np.ndim(found) else (), found).mean())


def needs_classes(metric: Any) -> bool | None:
    return metric != "squared_error" if isinstance(metric, str) and metric in METRICS else None


def resolve_metric(metric: Any, classify: bool) -> Metric:
    metric = ("brier" if classify else "squared_error") if metric is None else metric
    code = plugins.resolve("metric", metric, METRICS)
    if not callable(code):
        raise InputError(
            f"metric must be one of {', '.join(METRICS)}, or a function (y, prediction); not {shown(metric)}"
        )
    built_in = isinstance(metric, str) and metric in METRICS
    return Metric(
        code,
        _WORDS["brier" if classify and metric == "squared_error" else metric] if built_in else plugins.name_of(code),
    )
