"""A user's own method on real records."""

from pathlib import Path

import numpy as np
import pytest

import sim
from sim.sites.data.example import example_patients
from sim.sites.heldout import evaluation, split
from sim.sites.heldout.cohort import draw_rows

DITTO = f"{Path(__file__).parents[2]}/examples/ditto.py:ditto"
PATIENTS = example_patients()
THREE_CLASSES = PATIENTS.assign(readmitted=np.array(list("abc"))[np.arange(len(PATIENTS)) % 3])


def evaluate(methods, data=PATIENTS, outcome="readmitted", **keys):
    config = {"study": "evaluate", "data": data, "site": "hospital", "outcome": outcome, "splits": 3}
    return sim.run(config, methods=methods, **keys).table


def scores(table, method):
    return table.loc[table["method"] == method, "measured"].to_numpy()


def average(members):
    shared = np.average(members.estimates, axis=1, weights=members.sizes, keepdims=True)
    return np.broadcast_to(shared, members.estimates.shape)


@pytest.mark.parametrize(
    "records", [{}, {"outcome": "age"}, {"data": THREE_CLASSES}], ids=["binary", "numeric", "three classes"]
)
def test_an_average_by_size_scores_as_uniform_federation_does(records):
    table = evaluate(["uniform", average], **records)
    np.testing.assert_allclose(scores(table, "average"), scores(table, "uniform"), rtol=1e-12)
    assert not np.allclose(scores(table, "average"), scores(table, "local"))


def test_settings_are_swept_and_labelled(run):
    result = run(f"study=evaluate data=example splits=3 methods=[uniform,{DITTO}] ditto.lam=[0,1e12]")
    ditto = result.table.query("method == 'ditto'").groupby("method_settings")["measured"]
    np.testing.assert_allclose(ditto.get_group("lam=0"), scores(result.table, "local"), rtol=1e-12)
    np.testing.assert_allclose(ditto.get_group("lam=1000000000000"), scores(result.table, "uniform"), rtol=1e-9)
    assert "ditto lam=0" in set(sim.open_run(result.folder).data("losses")["method"])


def test_a_method_sees_test_rows_as_replicates_and_training_sizes():
    seen = set()

    def spy(members):
        seen.add((members.estimates.shape[1:], tuple(members.sizes)))
        return members.estimates

    evaluate([spy], data=THREE_CLASSES, jobs=1)
    assert seen == {((5, 3), (32, 48, 96, 320, 160))}


def test_a_run_tops_up_to_the_same_bits_and_an_edit_is_recomputed(run, tmp_path):
    source = "def mine(members):\n    return (members.estimates + members.estimates[:, :1]) / 2\n"
    (tmp_path / "mine.py").write_text(source)
    words = "study=evaluate data=example methods=[mine.py:mine] splits="
    run(words + "2")
    topped_up = run(words + "4").table
    assert topped_up.equals(run(words + "4", out="fresh").table)
    (tmp_path / "mine.py").write_text("def mine(members):\n    return members.estimates\n")
    edited = run(words + "4").table
    assert list(scores(edited, "mine")) == list(scores(edited, "local")) != list(scores(topped_up, "mine"))


READS_A_FILE = """
from pathlib import Path
from sklearn.linear_model import LinearRegression

def scale():
    return float(Path("scale.txt").read_text())

def method(members):
    return scale() * members.estimates

def metric(y, predicted):
    return scale() * abs(y - predicted)

class Learner(LinearRegression):
    def predict(self, x):
        return scale() * super().predict(x)
"""


@pytest.mark.parametrize("key", ["methods=[own.py:method]", "metric=own.py:metric", "learner=own.py:Learner"])
def test_stored_splits_are_dropped_when_a_users_code_gives_other_numbers(run, monkeypatch, key):
    Path("own.py").write_text(READS_A_FILE)
    Path("scale.txt").write_text("1")
    words = f"study=evaluate data=example outcome=age splits=3 jobs=1 {key}"
    words += "" if "methods" in key else " methods=[local]"
    before = run(words).table
    Path("scale.txt").write_text("2")
    after = run(words).table
    assert not after.equals(before)
    assert after.equals(run(words, "fresh").table)
    drawn = []
    monkeypatch.setattr(split, "draw_rows", lambda *keys: drawn.append(keys[-1]) or draw_rows(*keys))
    assert run(words).table.equals(after)
    assert set(drawn) == {0}


def doubled(members):
    return 2 * members.estimates


def undefined(members):
    return members.estimates * np.nan


def constant(members):
    return members.estimates


def from_records(members):
    return members.estimates


from_records.consumes = "records"


def from_local_errors(members):
    return members.estimates * members.local_errors[None, :, None]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("fine", "method fine needs each site's expected error"),
        ("fedavg", "method fedavg needs the sites' statistics"),
        ("coarse_estimated", "method coarse_estimated needs"),
        (from_records, "method from_records needs the sites' statistics or records"),
        (from_local_errors, "method from_local_errors"),
        (doubled, "method doubled does not give probabilities"),
        (undefined, "method undefined"),
        (constant, "bears a built-in name"),
    ],
)
def test_a_method_that_cannot_be_tried_is_refused_by_name(method, message):
    with pytest.raises(sim.InputError, match=message):
        evaluate([method])


def test_too_many_predictions_are_refused(monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_PREDICTIONS", 100)
    with pytest.raises(sim.InputError, match="method average needs every site's predictions"):
        evaluate([average])
