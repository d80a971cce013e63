from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from sim.claims.published import published, task_of
from tests.game.brute import Brute

METHODS = ["local", "uniform", "coarse", "fine"]


@pytest.mark.parametrize("entry", published()["errors"], ids=lambda entry: entry["source"])
def test_published_errors(entry):
    weights = {key: entry.get(key) for key in ("w", "v")}
    ours = sim.expected_errors(entry["sizes"], entry["r"], method=entry["method"], task=task_of(entry), **weights)
    assert ours == pytest.approx(entry["errors"], rel=5e-6)


@given(
    st.lists(st.sampled_from([1, 2, 7, 30, 1000, 10**9]), min_size=1, max_size=5),
    st.sampled_from([Fraction(1, 1000), 1, 10, 10**9]),
    st.sampled_from(METHODS),
    st.sampled_from([None, 3]),
)
def test_floats_match_fractions_derived_from_the_weights(sizes, r, method, dim):
    sizes = [n + 4 for n in sizes] if dim else sizes
    truth = Brute(sizes, r, method, dim).errors([tuple(range(len(sizes)))])
    keys = {"method": method, "task": sim.Regression(dim) if dim else "mean"}
    assert list(sim.expected_errors(sizes, r, exact=True, **keys)) == truth
    np.testing.assert_allclose(sim.expected_errors(sizes, r, **keys), np.array(truth, dtype=float), rtol=1e-12)


@pytest.mark.parametrize("method", METHODS[1:])
def test_identical_hospitals_get_the_pooled_mean(method):
    assert sim.expected_errors([5, 20, 75], r=np.inf, mu_e=3, method=method) == pytest.approx([0.03] * 3)


def test_any_two_of_the_scales_fix_the_third():
    ways = [{"r": 4, "sigma2": 2}, {"r": 4, "mu_e": 8}, {"sigma2": 2, "mu_e": 8}]
    assert [list(sim.expected_errors([2, 4], method="local", **way)) for way in ways] == [[4, 2]] * 3
