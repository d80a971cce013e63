"""Losses of predictions [..., row, class] on a site's test rows. Lower is better."""

from dataclasses import dataclass

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, shown
from sim.support.identity import stored_as
from sim.support.numeric import Floats

# A chance of 0 would make the log loss infinite.
LEAST_CHANCE = 1e-6


def targets(y: Floats, width: int) -> Floats:
    """The outcomes in the shape of a prediction."""
    return y[:, None] if width == 1 else (y[:, None] == np.arange(width)).astype(float)


@stored_as("sim.sites.heldout.metrics", "squared_error")
def squared_error(y: Floats, predicted: Floats) -> Floats:
    """For classes it is Brier's score: summed over them, and halved if there are two."""
    width = predicted.shape[-1]
    error: Floats = ((predicted - targets(y, width)) ** 2).sum(axis=-1).mean(axis=-1)
    return error / 2 if width == 2 else error


@stored_as("sim.sites.heldout.metrics", "log_loss")
def log_loss(y: Floats, predicted: Floats) -> Floats:
    chances = predicted[..., np.arange(len(y)), y.astype(int)]
    return np.asarray(-np.log(chances.clip(LEAST_CHANCE)).mean(axis=-1))


@stored_as("sim.sites.heldout.metrics", "error_rate")
def error_rate(y: Floats, predicted: Floats) -> Floats:
    return np.asarray((predicted.argmax(axis=-1) != y).mean(axis=-1))


METRICS = {"squared_error": squared_error, "brier": squared_error, "log_loss": log_loss, "error_rate": error_rate}
_WORDS = {"squared_error": "squared error", "brier": "Brier score", "log_loss": "log loss", "error_rate": "error rate"}


@stored_as("Metric")
@dataclass(frozen=True)
class Metric:
    code: UsersFunction
    name: str

    def __call__(self, y: Floats, predicted: Floats) -> Floats:
        """One loss for each of several predictions [k, row, class]."""
        if self.code in METRICS.values():
            return np.asarray(self.code(y, predicted))
        return np.array([self._own(y, each) for each in predicted])

    def _own(self, y: Floats, predicted: Floats) -> float:
        """A user's function gets a number for each row, the event's chance, or a row of chances."""
        who = f"metric {self.name}"
        width = predicted.shape[1]
        scores = plugins.invoke(
            who,
            self.code,
            y.copy() if width == 1 else y.astype(int),
            predicted[:, -1].copy() if width <= 2 else predicted.copy(),
        )
        return float(plugins.checked(who, (len(y),) if np.ndim(scores) else (), scores).mean())


def needs_classes(metric: object) -> bool | None:
    """Whether a metric scores classes alone; None for a user's own."""
    return metric != "squared_error" if isinstance(metric, str) and metric in METRICS else None


def resolve_metric(metric: object, classify: bool) -> Metric:
    if metric is None or metric == "squared_error":
        metric = "brier" if classify else "squared_error"
    code = plugins.resolve("metric", metric, METRICS)
    if not callable(code):
        raise InputError(
            f"metric must be one of {', '.join(METRICS)}, or a function (y, prediction); not {shown(metric)}"
        )
    return Metric(code, _WORDS[metric] if isinstance(metric, str) and metric in METRICS else plugins.name_of(code))
