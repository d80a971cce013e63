from pathlib import Path

import numpy as np
import pytest

import sim
from tests.helpers import measured, same_bits

BROKEN = """
import numpy as np
def wide(*arguments): return np.zeros(7)
def nan_fit(x, y): return [np.nan]
def nan_method(members): return members.estimates * np.nan
def nan_number(errors, sizes): return np.nan
def shifted(rng, size): return 1 + rng.standard_normal(size)
class Half: dim = 1
"""


@pytest.mark.parametrize(
    ("words", "name", "cause"),
    [
        ("learner=nowhere.py:fit", "nowhere.py:fit", "cannot be imported"),
        ("learner=broken.py:absent", "absent", "cannot be imported"),
        ("learner=broken.py:wide", "wide", "shape"),
        ("learner=broken.py:nan_fit", "nan_fit", "NaN"),
        ("methods=[broken.py:wide]", "wide", "shape"),
        ("methods=[broken.py:nan_method]", "nan_method", "NaN"),
        ("noise=broken.py:wide", "wide", "shape"),
        ("prior=broken.py:shifted", "shifted", "mean 0"),
        ("task=broken.py:Half", "Half", "draw"),
        ("study=game cost=broken.py:nan_number", "nan_number", "NaN"),
        ("study=game fairness=broken.py:wide", "wide", "shape"),
        ("learner=ridge learner.alfa=1", "Ridge", "alfa"),
    ],
)
def test_a_broken_plug_in_is_named(run, words, name, cause):
    Path("broken.py").write_text(BROKEN)
    result = run(f"sizes=[5,6] {words}")
    assert result.status == 2 and name in result.err and cause in result.err


def test_a_method_from_python_meets_the_formula_for_its_weights():
    def halves(members):
        return np.broadcast_to(members.estimates.mean(axis=1, keepdims=True), members.estimates.shape)

    table = sim.simulate([5, 50], 10, methods=[halves, "fine"], v=[[0.5, 0.5]] * 2, replicates=5000)
    np.testing.assert_allclose(measured(table, "halves"), measured(table, "fine"), rtol=1e-12)


def test_an_edited_plug_in_does_not_resume_from_the_old_ones_work(run, plugins):
    words = f"sizes=[5,9] learner={plugins}:median methods=[local] replicates=600"
    first = run(words).table
    assert "600 are already stored" in run(f"{words} --dry-run").out
    plugins.write_text(plugins.read_text(encoding="utf-8").replace("np.median", "np.max"), encoding="utf-8")
    assert not same_bits(first, run(words).table)


def test_the_example_cost_is_the_built_in_one(plugins):
    own, ours = (sim.Game([1, 8, 15, 40], 10, cost=cost) for cost in (f"{plugins}:worst_off", "worst_off"))
    assert own.prices() == ours.prices() and own.optimal() != sim.Game([1, 8, 15, 40], 10).optimal()
