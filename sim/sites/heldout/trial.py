"""A first try of the model and the metric, so that a fault is refused before any work."""

import warnings
from typing import NamedTuple

import numpy as np

from sim.learning.fit.estimators import WARNINGS
from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.metrics import LOSSES, Metric
from sim.sites.heldout.models import SiteModel, constant_guess, fitting_model
from sim.support.numeric import Ints

_ROWS_TRIED = 500


class TriedModel(NamedTuple):
    """The model in the form that fits, the metric, and what there is to say of them."""

    model: SiteModel
    metric: Metric
    perfect_loss: float
    warnings: list[str]
    misleading: list[str]


def try_model(cohort: Cohort, model: SiteModel, metric: Metric | None) -> TriedModel:
    if metric is None and model.only_votes:
        metric = LOSSES["error_rate"]
    elif metric is None or metric is LOSSES["squared_error"]:
        metric = LOSSES["brier" if cohort.classes else "squared_error"]
    rows = _some_rows(cohort)
    y = cohort.y[rows]
    misleading = []
    with WARNINGS, warnings.catch_warnings(action="ignore"):
        model, notes = fitting_model(model, cohort, rows)
        metric.check(cohort, y, model.fit(cohort, rows)(rows))
        perfect = metric.perfect_loss(cohort, y)
        if perfect > metric.losses(cohort, y, constant_guess(cohort, rows)(rows)[None])[0]:
            misleading.append(
                f"the metric {metric.name} is taken as a loss, but it is higher for perfect predictions than for a "
                "constant guess. If more is better, every verdict below is reversed: negate it, or give a scorer."
            )
        if model.only_votes and metric.reads_chances(cohort):
            misleading.append(
                f"{model.name} gives no probabilities, so its votes count as 0 or 1. An average of votes then beats "
                f"a single one in {metric.name}, even where the sites have nothing to gain. Use metric=error_rate."
            )
    return TriedModel(model, metric, perfect if metric.sign < 0 else 0.0, notes, misleading)


def _some_rows(cohort: Cohort) -> Ints:
    rows = np.random.default_rng(0).permutation(len(cohort.y))[:_ROWS_TRIED]
    if cohort.classes is None:
        return rows
    # A rare class needs a few rows for each fold of an estimator that cross-validates.
    of_each_class = [np.flatnonzero(cohort.y == number)[:10] for number in range(cohort.width)]
    return np.union1d(rows, np.concatenate(of_each_class))
