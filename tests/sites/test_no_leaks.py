"""No test row, and no tested patient, reaches a fit; and the splits are not taken for independent evidence."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

import sim
from sim.sites.heldout.cohort import draw_rows
from sim.sites.heldout.comparisons import compare_methods
from sim.sites.heldout.evaluation import STANDARD_METHODS, Evaluation, FitRole
from sim.sites.heldout.metrics import LOSSES
from sim.sites.heldout.models import resolve_model
from sim.sites.heldout.scores import Scores, _score
from sim.sites.heldout.split import Mishap, Split
from tests.sites.test_misleading_data import cohort, stays, visits

FITTED = []
PREDICTED = []


class Spy(RegressorMixin, BaseEstimator):
    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, x, y):
        FITTED.append(np.column_stack([x, y]))
        self.x_ = np.asarray(x)
        return self

    def predict(self, x):
        PREDICTED.append((self.x_, np.asarray(x)))
        return np.zeros(len(x))


def evaluation_of(records, learner):
    return Evaluation(records, resolve_model(learner, False), LOSSES["squared_error"], tuple(STANDARD_METHODS), 0.2, 0)


def spied(evaluation):
    FITTED.clear()
    PREDICTED.clear()
    _score(evaluation, Split(evaluation, 0, []))
    return list(FITTED)


@pytest.mark.parametrize("patient", [None, "patient"])
@pytest.mark.parametrize("scaled", [False, True])
def test_changing_the_test_rows_changes_no_fit(patient, scaled):
    frame = visits().assign(ward=np.resize(["a", "b", "c"], 720))
    frame.loc[::7, "bmi"] = np.nan
    records = cohort(frame, "sbp", patient=patient)
    evaluation = evaluation_of(records, Spy())
    if scaled:
        model = dataclasses.replace(evaluation.model, form=resolve_model("ridge", False).form)
        evaluation = dataclasses.replace(evaluation, model=model)
    rows = draw_rows(records, 0.2, 0, 0)
    assert sorted(np.concatenate([side for site in rows for side in site])) == list(range(720))
    tested = np.concatenate([site.test for site in rows])
    x, y = records.x.copy(), records.y.copy()
    x[tested] = [1000, -1000, 3]
    y[tested] = 0
    changed = dataclasses.replace(records, x=x, y=y, levels={"ward": [*"abcd"]})
    before, after = spied(evaluation), spied(dataclasses.replace(evaluation, cohort=changed))
    assert len(before) == 4 + 1 + 4 * 3
    for first, second in zip(before, after, strict=True):
        np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("learner", [Spy(), GridSearchCV(Spy(), {"setting": [0, 1]}, cv=3)], ids=["plain", "tuned"])
def test_no_model_is_scored_or_tuned_on_a_patient_that_it_has_seen(learner):
    frame = visits().sample(frac=1, random_state=0)
    frame["age"] = pd.factorize(frame["patient"])[0] + 0.5
    spied(evaluation_of(cohort(frame, "sbp", patient="patient"), learner))
    assert len(PREDICTED) > 20
    for fitted, predicted in PREDICTED:
        assert set(fitted[:, 0]).isdisjoint(predicted[:, 0])


def test_a_patient_of_two_sites_is_on_one_side_at_both():
    frame = pd.concat(
        [visits(patients=5, each=1).assign(site=site).head(rows) for site, rows in zip("ABC", (5, 9, 20), strict=True)]
    )
    records = cohort(frame, "sbp", patient="patient")
    for number in range(100):
        train, test = map(np.concatenate, zip(*draw_rows(records, 0.2, 0, number), strict=True))
        assert set(records.people[train]).isdisjoint(records.people[test])


@pytest.mark.slow
def test_with_patient_the_reported_loss_is_that_on_new_patients():
    keys = {"study": "evaluate", "site": "site", "outcome": "sbp", "features": ["age", "bmi"], "learner": "tree"}
    new = visits(seed=100, patients=2000, each=1)
    gaps = []
    for seed in range(12):
        frame = visits(seed)
        trained = frame[frame["patient"].str[1:].astype(int) % 5 > 0].groupby("site")
        models = [DecisionTreeRegressor(random_state=0).fit(own[keys["features"]], own["sbp"]) for _, own in trained]
        predictions = np.array([model.predict(new[keys["features"]]) for model in models])
        truth = [((some - new["sbp"].to_numpy()) ** 2).mean() for some in (predictions, predictions.mean(axis=0))]
        tables = [
            sim.run(keys, data=frame, methods=["uniform"], splits=6, patient=name).table for name in ("patient", "none")
        ]
        gaps.append([table.groupby("method")["measured"].mean()[["local", "uniform"]] - truth for table in tables])
    by_patient, by_row = abs(np.mean(gaps, axis=0)) / (np.std(gaps, axis=0, ddof=1) / len(gaps) ** 0.5)
    assert (by_patient < 3).all()
    assert (by_row > 3).all()


def test_standard_errors_have_nadeau_and_bengios_correction():
    evaluation = evaluation_of(cohort(stays()), "ridge")
    losses = np.random.default_rng(0).normal(5, 1, (4, 4, 40))
    scores = Scores(losses, losses[0], np.zeros((len(Mishap), len(FitRole), 4, 40)), np.empty(0))
    uniform = compare_methods(evaluation, scores, 0.05).others[0]
    factor = 1 / 40 + 12 / 48
    np.testing.assert_allclose(uniform.difference.se**2, (losses[1] - losses[0]).var(axis=1, ddof=1) * factor)
    np.testing.assert_allclose(uniform.se**2, losses[1].var(axis=1, ddof=1) * factor)
