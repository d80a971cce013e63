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
    rows = _some_rows(cohort)
    y = cohort.y[rows]
    with fitting():
        model, concessions = fitting_model(model, cohort, rows)
        if cohort.classes:
            model, metric = _matched(model, metric, cohort, rows)
        metric = metric or LOSSES["squared_error"]
        metric.check(cohort, y, model.fit(cohort, rows)(rows))
        _check_direction(metric, model.response, cohort, y)
        perfect = model.response.from_chances(targets(y, cohort.width))
        perfect_loss = float(metric.losses(cohort, y, perfect[None])[0]) if metric.sign < 0 else 0.0
    return TriedModel(model, metric, perfect_loss, concessions)


def _matched(model: SiteModel, metric: Metric | None, cohort: Cohort, rows: Ints) -> tuple[SiteModel, Metric]:
    """A classifier and a metric, set to the first response that the one has and the other asks for."""
    offered = model.offers(cohort, rows)
    if metric is None and Response.CHANCES not in offered:
        metric = LOSSES["error_rate"]
    elif metric is None or metric is LOSSES["squared_error"]:
        metric = LOSSES["brier"]
    response = next((response for response in metric.responses if response in offered), None)
    if response is None:
        raise InputError(
            f"metric {metric.name} needs a classifier's {' or '.join(metric.responses)}, which {model.name} lacks. "
            "Take a metric of the predicted classes, such as error_rate, or wrap it in CalibratedClassifierCV"
        )
    if response is not model.response:
        model = replace(model, asked=response)
    if response is Response.VOTES and Response.CHANCES in offered:
        chances = replace(model, asked=Response.CHANCES).fit(cohort, rows)(rows)
        votes = model.fit(cohort, rows)(rows)
        model = replace(model, votes_softly=np.allclose((chances * votes).sum(axis=1), chances.max(axis=1)))
    return model, metric.reading(response)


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
