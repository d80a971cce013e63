"""Fewer records than features."""

from fractions import Fraction

import numpy as np
import pytest

import sim
from sim.learning.fit.linear import LeastSquares

CELL = {"sizes": [5, 12, 40], "r": 2, "task": sim.Regression(dim=20)}
SMALL = {"r": 2, "task": sim.Regression(dim=8), "jobs": 1, "replicates": 1000}


def by_definition(v):
    n = np.array(CELL["sizes"])
    spanned = np.minimum(n / 20, 1)
    noise = np.where(n < 20, 2 * n / (19 - n), 40 / (n - 21))
    return v**2 @ (20 * spanned + noise) - 40 * v.diagonal() * spanned + 20


def test_the_closed_forms():
    local = sim.expected_errors(**CELL, method="local", exact=True)
    assert list(local) == [Fraction(110, 7), Fraction(80, 7), Fraction(40, 19)]
    assert list(sim.expected_errors(**CELL)) == pytest.approx([30.73653, 26.56109, 3.54355], abs=1e-5)
    v = np.array([[0.5, 0.75, -0.25], [0, 1, 0], [0.25, 0.25, 0.5]])
    assert sim.expected_errors(**CELL, method="fine", v=v) == pytest.approx(by_definition(v))
    coarse = 0.25 * np.eye(3) + 0.75 * np.array(CELL["sizes"]) / 57
    assert sim.expected_errors(**CELL, method="coarse", w=0.25) == pytest.approx(by_definition(coarse))


def test_coarse_and_fine_weights_are_the_best():
    from scipy.optimize import minimize

    uniform = np.array(CELL["sizes"]) / 57
    coarse = minimize(lambda w: by_definition(np.diag(w) + np.outer(1 - w, uniform)).sum(), np.zeros(3))
    fine = minimize(lambda v: by_definition(np.c_[v[:3], v[3:], 1 - v[:3] - v[3:]]).sum(), np.zeros(6))
    assert sim.expected_errors(**CELL, method="coarse").sum() == pytest.approx(coarse.fun)
    assert sim.expected_errors(**CELL, method="fine").sum() == pytest.approx(fine.fun)


@pytest.mark.parametrize(
    "cell", [CELL, CELL | {"sizes": [5, 20, 60], "task": sim.Regression(variances=np.linspace(0, 2, 32))}]
)
def test_measured_errors_and_their_parts_agree(cell):
    table = sim.simulate(**cell, replicates=4000, measures=["squared_bias", "variance"], jobs=1)
    assert {*table["verdict"], *table["variance_verdict"], *table["squared_bias_verdict"]} == {"agree"}


def test_heavy_tails_on_both_sides_are_inconclusive():
    table = sim.simulate([3, 4, 6, 10, 12, 13], **SMALL | {"replicates": 30_000}, methods=["local"])
    assert list(table["verdict"]) == ["agree", *["inconclusive"] * 4, "agree"]
    for sizes, is_decided in (([5, 5], False), ([8, 8], True)):
        table = sim.simulate(sizes, **SMALL, methods=["pooled"], baseline=sim.FedAvg(1))
        assert ("better" in set(table["comparison"])) == is_decided


def one_step(members):
    shared = members.moment.sum(axis=1, keepdims=True) / members.sizes.sum()
    return np.broadcast_to(shared, members.estimates.shape)


def peeking(members):
    return members.estimates


one_step.consumes = peeking.consumes = "statistics"


@pytest.mark.parametrize(
    "keys",
    [
        {"methods": ["pooled", "fedavg", one_step]},
        {"methods": ["fine"], "v": [[0, 1], [0, 1]]},
        {"methods": ["uniform"], "learner": "ridge"},
    ],
)
def test_a_size_with_infinite_error_is_taken_where_nothing_uses_its_fit(keys):
    table = sim.simulate([8, 30], **SMALL, **keys)
    assert not table["failed"].any() and table["measured"].max() < 50


@pytest.mark.parametrize(
    ("sizes", "keys"),
    [
        *(([n, 30], {"methods": ["pooled", "local"]}) for n in (7, 8, 9)),
        ([4, 5], {"methods": ["pooled"]}),
        ([8, 30, 30], {"methods": ["fedavg"], "partition": [[0], [1, 2]]}),
        ([8, 30, 30], {"methods": [one_step], "partition": [[0], [1, 2]]}),
        ([8, 30], {"methods": [lambda members: members.estimates]}),
        ([8, 30], {"methods": [peeking]}),
        ([4, 30], {"sampler": "exact"}),
    ],
)
def test_a_fit_with_infinite_error_is_refused(sizes, keys):
    with pytest.raises(sim.InputError, match="infinite error"):
        sim.simulate(sizes, **SMALL, **keys)


def test_fits_that_nothing_uses_are_not_made(monkeypatch):
    made = []
    fit_wide = LeastSquares.fit_wide
    monkeypatch.setattr(LeastSquares, "fit_wide", lambda self, sums: made.append(sums.n) or fit_wide(self, sums))
    keys = {"task": sim.Regression(dim=32), "partition": [[0, 1], [2]], "replicates": 4, "jobs": 1}
    sim.simulate([10, 50, 70], r=2, methods=["pooled", "fedavg"], **keys)
    assert sorted(made) == [60, 70]


@pytest.mark.parametrize(
    "keys", [{"task": sim.Regression(covariance=np.diag(np.arange(1, 9)))}, {"offsets": [0, 2]}, {"noise_spread": 9}]
)
def test_where_no_formula_holds_none_is_claimed_and_weights_are_tuned(keys):
    table = sim.simulate([3, 20], **SMALL | keys, methods=["local", "uniform", "fine"])
    assert set(table["verdict"]) == {"no_theory"}
    local, uniform, fine = table["measured"].to_numpy().reshape(3, 2)
    assert (fine < np.minimum(local, uniform) + 2 * table["se"].to_numpy()[4:]).all()


def test_the_papers_games_and_theorems_in_their_terms_need_enough_records():
    def mine(members):
        return members.estimates

    mine.theory = lambda sizes, local_errors, bias: local_errors
    assert set(sim.simulate([3, 20], **SMALL, methods=[mine])["verdict"]) == {"no_theory"}
    for call in (sim.Game, sim.measure_game):
        with pytest.raises(sim.InputError, match="at least 22"):
            call(**CELL)
    for keys in ({"method": mine}, {"privacy": 1}):
        with pytest.raises(sim.InputError, match="fewer records than features"):
            sim.expected_errors(**CELL, **keys)


def test_fine_weights_beat_learning_alone_under_a_learner_that_shrinks():
    keys = {"task": sim.Regression(dim=20), "learner": "ridge", "methods": ["fine"], "baseline": "local"}
    table = sim.simulate([5, 12, 40], r=10, **keys, replicates=4000, jobs=1)
    assert table.query("method == 'fine' and player == 0")["comparison"].item() == "better"


def test_a_learner_with_no_penalty_gets_no_verdict_where_least_squares_has_infinite_error():
    def own(members):
        return members.estimates

    own.bound = lambda sizes: 1e5
    keys = {"task": sim.Regression(dim=10), "learner": {"name": "ridge", "alpha": 0}, "methods": [own]}
    assert set(sim.simulate([11, 40], r=10, **keys, replicates=2000, jobs=1)["verdict"]) == {"inconclusive"}
