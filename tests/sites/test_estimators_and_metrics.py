"""Any estimator as its user built it, and any of scikit-learn's scorers."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import sim
from sim.sites.heldout.rows import draw_rows
from tests.sites.test_misleading_data import DIED, STAYS, cohort

WORDS = DIED.assign(died=np.where(DIED["died"], "dead", "home"))


def evaluate(frame, outcome="died", **keys):
    usual = {
        "study": "evaluate",
        "data": frame,
        "site": "site",
        "outcome": outcome,
        "splits": 3,
        "methods": ["uniform"],
    }
    return sim.run(usual, **keys)


def local(found):
    return found.table.query("method == 'local'").set_index("site")["measured"]


def by_hand(frame, estimator, scorer, outcome="died"):
    """The first site's mean score alone."""
    x, y = frame[["age", "lab"]], frame[outcome]
    splits = [draw_rows(cohort(frame, outcome), 0.2, 0, number)[0] for number in range(3)]
    return np.mean([scorer(estimator.fit(x.loc[train], y[train]), x.loc[test], y[test]) for train, test in splits])


@pytest.mark.parametrize(
    ("metric", "scorer"),
    [
        ("roc_auc", "roc_auc"),
        ("sklearn.metrics.roc_auc_score", "roc_auc"),
        (metrics.get_scorer("accuracy"), "accuracy"),
        ("neg_log_loss", "neg_log_loss"),
        (metrics.matthews_corrcoef, "matthews_corrcoef"),
        (partial(metrics.fbeta_score, beta=2), metrics.make_scorer(metrics.fbeta_score, beta=2)),
    ],
)
def test_a_scorers_own_values_are_reported(metric, scorer):
    found = evaluate(DIED, learner=LogisticRegression(), metric=metric, methods=["local"])
    assert local(found)["A"] == pytest.approx(by_hand(DIED, LogisticRegression(), metrics.get_scorer(scorer)))


@pytest.mark.parametrize(("frame", "outcome", "metric"), [(DIED, "died", "roc_auc"), (STAYS, "stay", metrics.r2_score)])
def test_more_is_better_for_a_score(frame, outcome, metric):
    frame = pd.concat([frame.assign(age=frame["age"] + k / 7, lab=frame["lab"] + k / 70) for k in range(6)])
    found = evaluate(frame, outcome, metric=metric, splits=8)
    constant = found.table.query("method == 'constant'")
    assert set(constant["comparison"]) == {"worse"}
    assert (constant[["diff", "diff_high", "gain"]] < 0).all(axis=None)
    assert found.summary["partition"]


def test_a_users_function_stays_a_loss_and_is_warned_of_if_it_is_none():
    assert (local(evaluate(STAYS, "stay", metric=metrics.mean_absolute_error)) > 0).all()
    assert "reversed" in evaluate(DIED, metric=lambda y, chance: metrics.roc_auc_score(y, chance)).text.splitlines()[0]


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", lambda y, chance: chance[y == 1].min()])
def test_a_split_on_which_the_metric_is_undefined_is_counted_and_left_out(metric):
    frame = DIED.assign(died=DIED["died"].where(DIED["site"] != "A", DIED.index < 3).astype(int))
    records = cohort(frame, "died")
    without_event = sum(not records.y[draw_rows(records, 0.2, 0, number)[0].test].any() for number in range(12))
    found = evaluate(frame, metric=metric, splits=12)
    row = found.table.iloc[1]
    assert 0 < without_event == row["undefined"] == 12 - row["splits"]
    assert np.isfinite(row[["measured", "diff"]].astype(float)).all()
    assert "undefined on up to" in " ".join(found.warnings)


def test_a_scorer_that_does_not_fit_the_outcome_is_refused():
    with pytest.raises(sim.InputError, match="metric roc_auc fails on this outcome, which is a number"):
        evaluate(STAYS, "stay", metric="roc_auc")
    with pytest.raises(sim.InputError, match="Did you mean roc_auc"):
        evaluate(DIED, metric="rocauc")


def test_votes_are_scored_by_the_error_rate_or_warned_of():
    assert evaluate(DIED, learner=LinearSVC()).summary["metric"] == "error rate"
    for metric, is_warned in (("brier", True), ("log_loss", True), ("roc_auc", True), ("accuracy", False)):
        assert ("no probabilities" in evaluate(DIED, learner=LinearSVC(), metric=metric).text) == is_warned


@pytest.mark.parametrize(("frame", "label"), [(DIED.assign(died=DIED["died"] + 1), 1), (WORDS, "dead")])
def test_an_estimator_gets_the_labels_as_they_are(frame, label):
    learner = LogisticRegression(class_weight={label: 50})
    found = evaluate(frame, learner=learner, metric="accuracy")
    assert local(found)["A"] == pytest.approx(by_hand(frame, learner, metrics.get_scorer("accuracy")))
    assert not found.warnings


def test_one_that_needs_numbered_classes_gets_them_with_a_warning():
    found = evaluate(WORDS, learner=LogisticRegression(class_weight={1: 50}))
    assert "0 for 'home', 1 for 'dead'" in found.warnings[0]
    assert list(local(found)) == pytest.approx(
        list(local(evaluate(DIED, learner=LogisticRegression(class_weight={1: 50}))))
    )


def test_an_estimator_gets_the_names_of_the_columns():
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["lab"])), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [1]}, cv=2)
    assert list(local(evaluate(DIED, learner=search))) == pytest.approx(list(local(evaluate(DIED, learner=pipeline))))
    named = HistGradientBoostingClassifier(max_iter=2, monotonic_cst={"age": 1})
    assert not evaluate(DIED, learner=named).table["failed"].any()


class WantsArrays(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.slope_ = y.mean() / x[:, 0].mean()
        return self

    def predict(self, x):
        return self.slope_ * x[:, 0]


def test_one_that_needs_arrays_gets_them():
    assert not evaluate(STAYS, "stay", learner=WantsArrays()).table["failed"].any()


def test_a_splitter_and_a_grid_of_estimators_repeat():
    splitter = KFold(3, shuffle=True)
    trees = [DecisionTreeClassifier(max_depth=depth, splitter="random") for depth in (1, 2, 4)]
    search = GridSearchCV(make_pipeline(trees[0]), {"decisiontreeclassifier": trees}, cv=splitter)
    first, second = (evaluate(DIED, learner=search, methods=["local"]).table for _ in range(2))
    assert first.equals(second)
    assert splitter.random_state is None


@pytest.mark.filterwarnings("ignore:.*failed, and gave")
@pytest.mark.parametrize("patient", [None, "patient"])
def test_a_sites_local_score_depends_on_nothing_else_in_the_run(patient):
    frame = STAYS.assign(ward=STAYS["site"] + (STAYS.index % 2).astype(str), patient=STAYS.index // 2)
    encoding = make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough")
    keys = {"learner": make_pipeline(encoding, LinearRegression()), "patient": patient}
    alone = local(evaluate(frame, "stay", methods=["local"], **keys))
    together = evaluate(frame, "stay", methods=["uniform", "coarse", "pooled"], **keys)
    assert local(together).equals(alone)
    assert not together.table.query("method == 'local'")["failed"].any()
    assert together.table.query("method == 'uniform'")["failed"].all()
    assert "unknown categories" in " ".join(together.warnings)
    assert local(evaluate(frame[frame["site"] != "A"], "stay", **keys)).equals(alone[1:])


class Silent(RegressorMixin, BaseEstimator):
    def __init__(self, least=0):
        self.least = least

    def fit(self, x, y):
        if len(y) < self.least:
            raise AssertionError
        return self

    def predict(self, x):
        return np.zeros(len(x))


def test_a_failures_reason_is_never_blank(tmp_path):
    with pytest.raises(sim.InputError, match="records: AssertionError"):
        evaluate(STAYS, "stay", learner=Silent(1000))
    with pytest.raises(sim.InputError, match=r"records: .*'C' parameter"):
        evaluate(DIED, learner=GridSearchCV(LogisticRegression(), {"C": [-1]}))
    for _ in ("fresh", "stored"):
        with pytest.warns(UserWarning, match="The first reason: AssertionError"):
            evaluate(STAYS, "stay", learner=Silent(100), out=tmp_path, report=False)
