"""Any estimator as its user built it, and any of scikit-learn's scorers."""

import dataclasses
import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import sim
from sim.learning.methods.weighted import Local
from sim.sites.heldout.cohort import draw_rows
from sim.sites.heldout.evaluation import Evaluation, try_model
from sim.sites.heldout.metrics import Response
from sim.sites.heldout.models import resolve_model
from sim.sites.heldout.scorers import resolve_metric
from sim.sites.heldout.scores import _score_splits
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


def by_hand(frame, estimator, scorer, outcome="died", **keys):
    """The first site's mean score alone."""
    x, y = frame[["age", "lab"]], frame[outcome]
    splits = [draw_rows(cohort(frame, outcome, **keys), 0.2, 0, number)[0] for number in range(3)]
    return np.mean([scorer(estimator.fit(x.loc[train], y[train]), x.loc[test], y[test]) for train, test in splits])


ESTIMATORS = [
    LogisticRegression(solver="newton-cholesky"),
    FixedThresholdClassifier(GaussianNB(), threshold=0.1),
    RidgeClassifier(),
    SGDClassifier(loss="log_loss", max_iter=5, tol=None, random_state=0),
    make_pipeline(StandardScaler(), SVC()),
    KNeighborsClassifier(4),
    QuadraticDiscriminantAnalysis(),
    GaussianNB(),
    DecisionTreeClassifier(max_depth=2, random_state=0),
    LinearRegression(),
    PoissonRegressor(solver="newton-cholesky"),
    KNeighborsRegressor(),
]
# One for each response, and for each way in which a scorer treats the classes.
SOME_SCORERS = ["recall", "precision_macro", "roc_auc", "neg_log_loss", "top_k_accuracy", "r2"]
OF_NUMBERS = ("r2", "explained_variance", "d2_absolute", "neg_max", "neg_mean", "neg_median", "neg_root")


def assert_local_is_scikit_learns(estimator, names, classes):
    y = STAYS["stay"]
    if is_classifier(estimator):
        y = pd.qcut(y, [0, 0.7, 1] if classes == 2 else 3, labels=False)
    frame = STAYS.assign(stay=y)[:120]
    records = cohort(frame, categories=["stay"] if is_classifier(estimator) else [])
    x, y = frame[["age", "lab"]], frame["stay"]
    train, test = draw_rows(records, 0.4, 0, 0)[0]
    model = resolve_model(estimator, is_classifier(estimator))
    fitted = clone(estimator).fit(x.loc[train], y[train])
    compared = 0
    for name in names:
        if name.startswith(OF_NUMBERS) == is_classifier(estimator):
            continue
        try:
            expected = metrics.get_scorer(name)(fitted, x.loc[test], y[test])
        except (ValueError, AttributeError):
            with pytest.raises(sim.InputError, match=f"metric {name}"):
                try_model(records, model, resolve_metric(name))
            continue
        tried = try_model(records, model, resolve_metric(name))
        (packed,) = _score_splits(Evaluation(records, tried.model, tried.metric, (Local(),), 0.4, 0), [0])
        assert -packed[0, 0] == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True), name
        compared += 1
    assert compared


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_local_is_scikit_learns_own_score_on_the_same_split(estimator):
    assert_local_is_scikit_learns(estimator, SOME_SCORERS, 2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_that_holds_for_every_scorer_and_for_three_classes(estimator):
    assert_local_is_scikit_learns(estimator, metrics.get_scorer_names(), 2)
    if is_classifier(estimator) and not isinstance(estimator, FixedThresholdClassifier):
        assert_local_is_scikit_learns(estimator, metrics.get_scorer_names(), 3)


@pytest.mark.parametrize(
    ("learner", "scorer"),
    [
        (KNeighborsClassifier(2), metrics.make_scorer(metrics.recall_score, pos_label="dead")),
        (RidgeClassifier(), metrics.get_scorer("roc_auc")),
    ],
)
def test_that_holds_where_the_event_comes_first_among_the_labels(learner, scorer):
    found = evaluate(WORDS, learner=learner, metric=scorer, positive="dead", methods=["local"])
    assert local(found)["A"] == pytest.approx(by_hand(WORDS, learner, scorer, positive="dead"))


@pytest.mark.parametrize(
    ("learner", "metric", "response", "cut"),
    [
        (RidgeClassifier(), "roc_auc", lambda model, x: model.decision_function(x), None),
        (GaussianNB(), "recall", lambda model, x: model.predict_proba(x)[:, 1], 0.5),
        (FixedThresholdClassifier(GaussianNB(), threshold=0.2), "recall", lambda model, x: model.predict(x), 0.5),
    ],
    ids=["margins", "chances", "votes"],
)
def test_uniform_federation_averages_the_response(learner, metric, response, cut):
    x, y = DIED[["age", "lab"]], DIED["died"]
    scores = []
    for number in range(3):
        rows = draw_rows(cohort(DIED, "died"), 0.2, 0, number)
        test = rows[0].test
        mean = np.mean([response(learner.fit(x.loc[train], y[train]), x.loc[test]) for train, _ in rows], axis=0)
        scores.append(metrics.recall_score(y[test], mean > cut) if cut else metrics.roc_auc_score(y[test], mean))
    table = evaluate(DIED, learner=learner, metric=metric, methods=["uniform", "coarse"]).table
    assert table["measured"][1] == pytest.approx(np.mean(scores))


class Noisy(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.mean_ = y.mean() + np.random.normal()  # noqa: NPY002
        return self

    def predict(self, x):
        return np.random.normal(self.mean_, size=len(x))  # noqa: NPY002


def test_draws_from_the_global_generator_repeat_and_leave_it_as_it_was():
    np.random.seed(1)  # noqa: NPY002
    alone = local(evaluate(STAYS, "stay", learner=Noisy(), methods=["local"]))
    assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002
    assert local(evaluate(STAYS, "stay", learner=Noisy(), methods=["coarse", "pooled"])).equals(alone)


@pytest.mark.parametrize(
    ("metric", "scorer"),
    [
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


@pytest.mark.parametrize(
    "metric",
    [
        lambda y, chance: metrics.roc_auc_score(y, chance),
        lambda y, chance: y * np.log(chance) + (1 - y) * np.log(1 - chance),
        lambda y, chance: metrics.recall_score(y, chance > 0.3),
        metrics.make_scorer(metrics.zero_one_loss),
    ],
)
def test_a_metric_that_runs_backwards_is_refused(metric):
    with pytest.raises(sim.InputError, match="runs backwards"):
        evaluate(DIED, metric=metric)


@pytest.mark.parametrize("metric", [metrics.mean_absolute_error, lambda y, predicted: abs((y - predicted).mean())])
def test_a_users_function_is_a_loss(metric):
    assert (local(evaluate(STAYS, "stay", metric=metric)) > 0).all()


def test_the_log_loss_is_defined_on_rows_of_one_class():
    frame = DIED.assign(died=DIED["died"].where(DIED["site"] != "A", DIED.index < 3).astype(int))
    scorer, ours = (evaluate(frame, metric=metric, splits=4) for metric in ("neg_log_loss", "log_loss"))
    assert not scorer.table["undefined"].any()
    assert local(scorer)["A"] == pytest.approx(-local(ours)["A"])


@pytest.mark.parametrize(
    ("function", "response", "classes"),
    [
        (metrics.log_loss, "predict_proba", 2),
        (metrics.log_loss, "predict_proba", 3),
        # With two classes, hinge_loss ignores `labels`.
        (metrics.hinge_loss, "decision_function", 3),
        (metrics.top_k_accuracy_score, "decision_function", 2),
        (metrics.top_k_accuracy_score, "decision_function", 3),
    ],
)
@pytest.mark.filterwarnings("ignore:'k'")
def test_a_class_that_the_test_rows_lack_is_as_if_named_in_labels(function, response, classes):
    records = cohort(STAYS.assign(stay=STAYS.index % classes), categories=["stay"])
    rng = np.random.default_rng(0)
    y = rng.integers(1, classes, 9).astype(float)
    predicted = rng.dirichlet(np.ones(classes), (1, 9))
    keys = {"k": 1} if function is metrics.top_k_accuracy_score else {}
    scorers = [
        metrics.make_scorer(function, response_method=response, **keys, **more)
        for more in ({}, {"labels": np.arange(classes)})
    ]
    ours = resolve_metric(scorers[0]).reading(Response(response))
    as_named = dataclasses.replace(ours, code=scorers[1], name="named")
    assert ours.losses(records, y, predicted) == pytest.approx(as_named.losses(records, y, predicted))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", lambda y, chance: 1 - chance[y == 1].min()])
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


def test_a_classifier_without_probabilities_is_refused_a_metric_of_them():
    assert evaluate(DIED, learner=LinearSVC()).summary["metric"] == "error rate"
    known_once_fitted = StackingClassifier([("bayes", GaussianNB())], cv=2)
    assert evaluate(DIED, learner=known_once_fitted, methods=["local"], splits=2).summary["metric"] == "Brier score"
    for metric in ("brier", "log_loss", "neg_brier_score", lambda y, chance: abs(y - chance)):
        with pytest.raises(sim.InputError, match="predict_proba, which LinearSVC lacks"):
            evaluate(DIED, learner=LinearSVC(), metric=metric)


@pytest.mark.parametrize(("frame", "label"), [(DIED.assign(died=DIED["died"] + 1), 1), (WORDS, "dead")])
def test_an_estimator_gets_the_labels_as_they_are(frame, label):
    learner = LogisticRegression(class_weight={label: 50})
    found = evaluate(frame, learner=learner, metric="accuracy", positive=label)
    assert local(found)["A"] == pytest.approx(by_hand(frame, learner, metrics.get_scorer("accuracy"), positive=label))
    assert not found.warnings


def test_one_that_needs_numbered_classes_gets_them_with_a_warning():
    with pytest.warns(UserWarning, match="0 for 'home', 1 for 'dead'"):
        found = evaluate(WORDS, learner=LogisticRegression(class_weight={1: 50}), positive="dead")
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


@pytest.mark.slow
def test_a_splitter_and_a_grid_of_estimators_repeat():
    splitter = KFold(3, shuffle=True)
    trees = [DecisionTreeClassifier(max_depth=depth, splitter="random") for depth in (1, 2, 4)]
    search = GridSearchCV(make_pipeline(trees[0]), {"decisiontreeclassifier": trees}, cv=splitter)
    first, second = (evaluate(DIED, learner=search, methods=["local"]).table for _ in range(2))
    assert first.equals(second)
    assert splitter.random_state is None


@pytest.mark.filterwarnings("ignore:some fits failed")
@pytest.mark.parametrize("patient", ["none", pytest.param("patient", marks=pytest.mark.slow)])
def test_a_sites_local_score_depends_on_nothing_else_in_the_run(patient):
    frame = STAYS.assign(ward=STAYS["site"] + (STAYS.index % 2).astype(str), patient=STAYS.index // 2)
    encoding = make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough")
    keys = {"learner": make_pipeline(encoding, LinearRegression()), "patient": patient}
    alone = local(evaluate(frame, "stay", methods=["local"], **keys))
    together = evaluate(frame, "stay", methods=["uniform", "coarse", "pooled"], **keys)
    assert local(together).equals(alone)
    assert not together.table.query("method == 'local'")["failed"].any()
    assert together.table.query("method == 'uniform'")["failed"].all()
    assert "unknown categories" in " ".join(together.alerts)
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


@pytest.mark.filterwarnings("ignore:some fits failed")
@pytest.mark.parametrize("learner", [Silent(20), KNeighborsRegressor(20)], ids=["in fit", "in predict"])
def test_nothing_is_better_or_worse_than_a_fit_that_failed(learner):
    found = evaluate(STAYS[40:], "stay", learner=learner, methods=["uniform", "pooled"])
    table = found.table.set_index(["site", "method"])
    unfounded = table.query("site == 'A' or method == 'uniform'")
    assert set(unfounded["comparison"]) == {"undecided"}
    assert unfounded[["diff", "gain"]].isna().all(axis=None)
    assert table.drop(unfounded.index)["gain"].notna().all()
    assert found.summary["partition"] is None
    assert set(found.data("each_site")["what to do"]) == {"undecided"}


class Quoting(Silent):
    def fit(self, x, y):
        if len(y) < self.least:
            raise ValueError("cannot take Zanzibar")
        return self


def test_an_estimators_error_reaches_the_terminal_and_no_file(run):
    STAYS.to_csv("stays.csv", index=False)
    keys = {"study": "evaluate", "data": "stays.csv", "site": "site", "outcome": "stay", "splits": 2}
    for name, least in (("some", 100), ("all", 1000)):
        learner = {"name": f"{__name__}.Quoting", "least": least}
        Path(f"{name}.yaml").write_text(json.dumps(keys | {"learner": learner}))
    assert run("study=collection recipes=[some.yaml,all.yaml] --dry-run").out.count("Zanzibar") == 1
    assert run("study=collection recipes=[all.yaml]").status == 2
    for out, words in (("one", "some.yaml"), ("both", "study=collection recipes=[some.yaml,all.yaml]")):
        result = run(words if "=" in words else f"experiment={words}", out)
        assert (result.out + result.err).count("Zanzibar") == words.count("yaml")
        assert not [path for path in Path(out).rglob("*.*") if b"Zanzibar" in path.read_bytes()]
