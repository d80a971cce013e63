"""A first try of the model and the metric, so that a fault is refused before any work."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sim.sites.heldout.cohort import Cohort
from sim.sites.heldout.metrics import LOSSES, Metric, targets
from sim.sites.heldout.models import SiteModel, fitting, fitting_model
from sim.sites.heldout.responses import Response
from sim.support.checks import InputError
from sim.support.numeric import Floats, Ints
from sim.theory.paired import ROUNDING

_ROWS_TRIED = 500


class TriedModel(NamedTuple):
    """The model in the form that fits, and its metric. The `concessions` that were made may quote a record."""

    model: SiteModel
    metric: Metric
    perfect_loss: float
    concessions: list[str]


def try_model(cohort: Cohort, model: SiteModel, metric: Metric | None) -> TriedModel:
    if metric is None and model.response is Response.VOTES:
        metric = LOSSES["error_rate"]
    elif metric is None or metric is LOSSES["squared_error"]:
        metric = LOSSES["brier" if cohort.classes else "squared_error"]
    rows = _some_rows(cohort)
    y = cohort.y[rows]
    with fitting():
        model, concessions = fitting_model(model, cohort, rows)
        if cohort.classes:
            model = _answering(metric, model, cohort, rows)
            metric = metric.reading(model.response)
        metric.check(cohort, y, model.fit(cohort, rows)(rows))
        _check_direction(metric, model.response, cohort, y)
        perfect = model.response.from_chances(targets(y, cohort.width))
        perfect_loss = float(metric.losses(cohort, y, perfect[None])[0]) if metric.sign < 0 else 0.0
    return TriedModel(model, metric, perfect_loss, concessions)


def _answering(metric: Metric, model: SiteModel, cohort: Cohort, rows: Ints) -> SiteModel:
    """The model, set to give the first response that the metric asks for and that it has."""
    offered = [response for response in metric.responses if hasattr(model.code, response.value)]
    if not offered:
        raise InputError(
            f"metric {metric.name} needs a classifier's {' or '.join(metric.responses)}, which {model.name} lacks. "
            "Take a metric of the predicted classes, such as error_rate, or wrap it in CalibratedClassifierCV"
        )
    if offered[0] is model.response:
        return model
    answering = replace(model, asked=offered[0])
    if answering.response is not Response.VOTES:
        return answering
    chances = model.fit(cohort, rows)(rows)
    votes = answering.fit(cohort, rows)(rows)
    return replace(answering, votes_softly=np.allclose((chances * votes).sum(axis=1), chances.max(axis=1)))


def _check_direction(metric: Metric, response: Response, cohort: Cohort, y: Floats) -> None:
    """Nearly right predictions must not lose to a constant guess, nor tie with it and lose to wrong ones."""
    truth = targets(y, cohort.width)
    guess = np.tile(truth.mean(axis=0), (len(y), 1))
    right = 0.99 * truth + 0.01 * guess
    wrong = np.roll(right, 1, axis=1) if cohort.classes else right + y.std()
    losses = metric.losses(cohort, y, response.from_chances(np.array([right, guess, wrong])))
    excesses = losses[0] - losses[1:]
    clear = excesses[abs(excesses) > ROUNDING * np.nan_to_num(abs(losses)).max()]
    if len(clear) and clear[0] > 0:
        remedy = "Negate it, or give a scorer" if metric.sign > 0 else "Give make_scorer the other greater_is_better"
        raise InputError(
            f"metric {metric.name} runs backwards: {'less' if metric.sign > 0 else 'more'} is taken to be better, but "
            f"then right predictions do worse than poor ones. {remedy}"
        )


def _some_rows(cohort: Cohort) -> Ints:
    rows = np.random.default_rng(0).permutation(len(cohort.y))[:_ROWS_TRIED]
    if cohort.classes is None:
        return rows
    # A rare class needs a few rows for each fold of an estimator that cross-validates.
    of_each_class = [np.flatnonzero(cohort.y == number)[:10] for number in range(cohort.width)]
    return np.union1d(rows, np.concatenate(of_each_class))
