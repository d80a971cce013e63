import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sim
from sim.sites.data.example import example_patients
from sim.sites.heldout import metrics, scores
from sim.sites.heldout.models import resolve_model
from tests.sites.test_estimation import HEART, SHARED

PATIENTS = example_patients()


def evaluate(frame, **keys):
    return sim.run(
        {"study": "evaluate", "data": frame, "site": "hospital", "outcome": "readmitted", "splits": 3}, **keys
    )


@pytest.mark.skipif(not (SHARED / "data").exists(), reason="the public data sets are not part of the project")
def test_the_heart_disease_table():
    files = sorted((SHARED / "data" / "heart").iterdir())
    frame = pd.concat(
        pd.read_csv(path, names=HEART.split(), na_values="?").assign(hospital=path.stem) for path in files
    )
    frame = frame.drop(columns=["slope", "ca", "thal"]).dropna().assign(num=lambda rows: rows["num"] > 0)
    found = evaluate(frame, outcome="num", categories=["cp", "restecg"], splits=100, methods=["uniform", "pooled"])
    printed = [[0.147, 0.144, 0.152], [0.134, 0.131, 0.135], [0.028, 0.112, 0.231], [0.188, 0.172, 0.164]]
    table = found.table.pivot(index="site", columns="method")
    np.testing.assert_allclose(table["measured"][["local", "pooled", "uniform"]], printed, atol=0.02)
    assert table["comparison"]["uniform"].iloc[2] == "worse" and "one class" in " ".join(found.warnings)


def regression_sites(rng, sizes, theta, noise):
    site = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.standard_normal((len(site), theta.shape[1]))
    y = (x * theta[site]).sum(axis=1) + rng.normal(0, noise, len(site))
    return pd.DataFrame(x).add_prefix("x").assign(hospital=site, readmitted=y)


@pytest.mark.slow
def test_gains_average_to_the_closed_form():
    rng, keys = (
        np.random.default_rng(0),
        {"learner": LinearRegression(fit_intercept=False), "methods": ["uniform"], "splits": 2},
    )
    frames = (regression_sites(rng, [15, 50], rng.standard_normal((2, 2)), 60**0.5) for _ in range(400))
    diffs = np.array([evaluate(frame, **keys).table.query("method == 'uniform'")["diff"] for frame in frames])
    uniform, local = (
        sim.expected_errors([12, 40], 60, task="regression", method=name) for name in ("uniform", "local")
    )
    se = diffs.std(axis=0) / len(diffs) ** 0.5
    assert (abs(diffs.mean(axis=0) - (uniform - local)) < 4 * se).all() and abs(diffs[:, 0].mean()) > 4 * se[0]


@pytest.mark.slow
@pytest.mark.parametrize("count", [5, 200])
def test_a_true_tie_is_called_no_more_often_than_alpha(count):
    """With 40 training rows each, e = 1/38, and a gap of √(2e) between two slopes makes uniform tie with local."""
    rng, keys = np.random.default_rng(0), {"learner": LinearRegression(fit_intercept=False), "methods": ["uniform"]}
    frames = (regression_sites(rng, [50, 50], np.array([[1], [1 + (2 / 38) ** 0.5]]), 1) for _ in range(60))
    tables = (evaluate(frame, splits=count, **keys).table.query("method == 'uniform'") for frame in frames)
    assert sum((table["comparison"] != "undecided").any() for table in tables) <= binom.ppf(0.99, 60, 0.05)


def test_nothing_leaks():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"hospital": np.arange(600) % 3, "readmitted": rng.choice(["a", "b", "c"], 600), "x": rng.random(600)}
    )
    table = evaluate(frame, learner={"name": "neighbours", "n_neighbors": 1}).table.pivot(
        index="site", columns="method", values="measured"
    )
    assert (
        table.drop(columns="constant").gt(table["constant"], axis=0).all(axis=None)
        and (table["coarse"] < table["local"]).all()
    )


def test_the_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    for classes in (2, 3):
        y, chances = rng.integers(0, classes, 50), rng.dirichlet(np.ones(classes), 50)
        assert metrics.log_loss(y, chances) == pytest.approx(log_loss(y, chances))
        assert metrics.squared_error(y, chances) == pytest.approx(brier_score_loss(y, chances))


def test_a_pipeline_and_an_own_metric_get_the_columns_as_they_are():
    pipeline = make_pipeline(
        make_column_transformer((OneHotEncoder(categories=[["cardiac", "medical", "surgical"]]), ["ward"])),
        LogisticRegression(),
    )
    keys = {"methods": ["uniform"], "splits": 2}
    own = evaluate(PATIENTS, learner=pipeline, metric=lambda y, chance: (y - chance) ** 2, **keys)
    np.testing.assert_allclose(
        own.table["measured"], evaluate(PATIENTS, features=["ward"], **keys).table["measured"], rtol=1e-6
    )


class Fragile(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.mean_ = y.mean() / (len(y) > 40 or None)
        return self

    def predict(self, x):
        return np.full(len(x), self.mean_)


def test_hard_sites_follow_their_rules_and_are_reported():
    odd = pd.DataFrame({"hospital": ["pure"] * 9 + ["tiny"] * 4, "readmitted": "no", "age": 50.0, "ward": "new"})
    found = evaluate(pd.concat([PATIENTS, odd]), methods=["uniform"])
    warnings, pure = " ".join(found.warnings), found.table.query("site == 'pure' and method == 'local'").iloc[0]
    assert all(words in warnings for words in ("take no part: 'tiny'", "one class", "are missing"))
    assert (pure["one_class"], pure["measured"]) == (3, 0) and "tiny" not in set(found.table["site"])
    with pytest.warns(UserWarning, match="some fits failed"):
        found = evaluate(PATIENTS, outcome="age", learner=Fragile(), methods=["uniform"])
    assert "3 fits for Synthetic A failed" in " ".join(found.warnings)


def test_a_site_that_has_had_no_event_gets_no_verdict():
    rng = np.random.default_rng(0)
    site = np.repeat(list("ABC"), [20, 200, 200])
    frame = pd.DataFrame(
        {"hospital": site, "x": rng.normal(size=420), "readmitted": (rng.random(420) < 0.05) & (site != "A")}
    )
    found = evaluate(frame, methods=["uniform"], splits=10)
    rows = found.table.query("site == 'A'")
    assert set(rows["comparison"]) == {"undecided"} and rows["diff_low"].isna().all()
    assert "harm" not in found.text and found.summary["partition"] is None
    assert found.data("each_site")["what to do"][0] == "undecided"
    assert "all outcomes are alike at A" in " ".join(found.warnings)


def test_a_site_is_told_with_whom_to_share():
    frame = regression_sites(np.random.default_rng(0), [2000] * 4, np.array([[2], [2], [-2], [-2]]), 1)
    frame["hospital"] = np.array(list("ABCD"))[frame["hospital"]]
    found = evaluate(frame, learner={"name": "neighbours", "n_neighbors": 1}, splits=20, methods=["uniform"])
    rows = found.data("each_site")
    assert list(rows["with whom"]) == list("BADC")
    assert set(rows["harmed by"]) == {"uniform with all sites"}
    assert "helps A, sharing with B; B, sharing with A; C, sharing with D;" in found.text.splitlines()[0]


@pytest.mark.parametrize("gap", [0, 4])
def test_the_lead_and_the_table_name_the_same_losers(gap):
    slopes = np.array([[1], [1], [1 + gap / 4], [1 + gap]])
    frame = regression_sites(np.random.default_rng(0), [150] * 4, slopes, 1)
    found = evaluate(frame.assign(hospital="H" + frame["hospital"].astype(str)), methods=["uniform"], splits=10)
    rows = found.data("each_site")
    harms = " ".join(re.findall(r"harm [^.]*", found.text.splitlines()[0]))
    named = set(rows["site"]) if "every site" in harms else set(re.findall(r"H\d", harms))
    assert named == set(rows["site"][rows["harmed by"] != ""])
    assert bool(named) == bool(gap)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"age": ["old", *PATIENTS["age"][1:]]}, {}, "'old' in column 'age', which is not a number"),
        ({"readmitted": "no"}, {}, "only one class"),
        ({}, {"learner": "ridge"}, "needs a classifier"),
        ({"readmitted": PATIENTS["age"] / 7}, {"learner": LogisticRegression()}, "needs a regressor"),
        ({}, {"learner": {"name": "forest", "trees": 3}}, "trees"),
        ({}, {"learner": {"name": "linear", "C": -1}}, "cannot be fitted"),
        ({}, {"learner": "sklearn.cluster.KMeans"}, "not a scikit-learn regressor"),
        ({}, {"clients": {"count": 3}}, "takes the place of site"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_before_any_work(monkeypatch, change, keys, message):
    monkeypatch.delattr(scores, "Split")
    with pytest.raises(sim.InputError, match=message):
        evaluate(PATIENTS.assign(**change), **keys)


def test_it_says_when_an_earlier_run_still_holds_a_site_that_is_now_left_out(run):
    assert "still holds" not in run("study=evaluate data=example splits=2 methods=[local]").out
    again = run("min_size=50")
    assert "Synthetic A" not in set(again.table["site"])
    assert "replaced/1 still holds an earlier run's figures for 'Synthetic A'" in " ".join(again.summary["warnings"])


def test_the_lasso_has_the_simulators_default():
    assert resolve_model("lasso", False).code.alpha == 0.1


def test_clients_are_skewed_as_asked():
    def spread(concentration):
        table = evaluate(
            PATIENTS.drop(columns="hospital"),
            site=None,
            clients={"count": 6, "concentration": concentration},
            methods=["local"],
        ).table
        return table.query("method == 'constant'")["measured"].mean()

    # A constant guess scores the variance within its client. Without skew, that is all the variance.
    share = (PATIENTS["readmitted"] == "yes").mean()
    assert spread(0.1) < 0.9 * share * (1 - share) < spread(1000)


def test_it_resumes_with_the_same_bits_for_any_jobs_and_writes_no_record(run):
    frame, words = (
        PATIENTS.assign(age=PATIENTS["age"] + 0.1234567),
        "study=evaluate data=p.csv site=hospital outcome=readmitted",
    )
    frame.to_csv("p.csv", index=False)
    run(f"{words} splits=2")
    assert "2 are already stored" in run("splits=5 --dry-run").out
    result = run("splits=5 backend=processes jobs=2")
    assert result.table.equals(run(f"{words} splits=5 jobs=1", "fresh").table) and result.summary["partition"]
    assert not any(b".1234567" in path.read_bytes() for path in Path("run").rglob("*.*"))
    frame.assign(age=frame["age"].where(frame.index > 0, 20)).to_csv("p.csv", index=False)
    assert "0 are already stored" in run("--dry-run").out
