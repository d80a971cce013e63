"""Coarse and fine federation have the best weights for the model as given."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import sim
from sim.learning.methods.weighted import Coarse, Fine, Local, Uniform
from sim.model.checked_cell import make_cell
from sim.model.partition import all_together
from sim.model.scale import resolve_scale
from sim.model.traits import Particulars
from sim.montecarlo.prediction import formula_basis
from sim.montecarlo.sampling.weighing import Weighing
from sim.theory.errors import errors_with_empty, matrix_errors
from sim.theory.related import ShiftedFeatures

METHODS = [Local(), Uniform(), Coarse(), Fine()]


def fractions(values, over=1):
    return np.array([Fraction(int(value), over) for value in values], dtype=object)


def random_model(rng):
    """n, e, b and the particulars, in fractions. Each departure is there or not."""
    players = int(rng.integers(2, 7))
    n = fractions(rng.integers(1, 60, players))
    e = int(rng.integers(1, 100)) / n
    departures = [
        {"sent": fractions(rng.integers(0, 4, players), 2)},
        {"offsets": fractions(rng.integers(-5, 6, players)), "offset_unit": Fraction(int(rng.integers(1, 5)), 2)},
        {"clusters": rng.integers(0, 3, players), "correlation": Fraction(int(rng.integers(1, 11)), 10)},
        {"actual": e / fractions(rng.integers(1, 20, players), 4)},
    ]
    given = Particulars(**{key: value for keys in departures if rng.random() < 0.6 for key, value in keys.items()})
    return n, e, Fraction(int(rng.integers(0, 4))), given


def in_floats(n, e, b, given):
    arrays = {name: getattr(given, name) for name in ("sent", "offsets", "actual")}
    rounded = {name: values.astype(float) for name, values in arrays.items() if values is not None}
    given = replace(given, offset_unit=float(given.offset_unit), correlation=float(given.correlation), **rounded)
    return n.astype(float), e.astype(float), float(b), given


def dense_weights(n, e, b, given):
    """The coarse and the fine matrix, from H = G + diag(a) for each player."""
    eye = np.eye(len(n))
    g = b * eye
    if given.clusters is not None:
        g = g + b * given.correlation * (np.equal.outer(given.clusters, given.clusters) - eye)
    if given.offsets is not None:
        g = g + given.offset_unit * np.outer(given.offsets, given.offsets)
    coarse, fine = [], []
    for u in eye:
        a = (e if given.actual is None else given.actual) + (0 if given.sent is None else given.sent * (1 - u))
        h = g + np.diag(a)
        delta = n / n.sum() - u
        coarse.append(u - (a * u) @ delta / (delta @ h @ delta) * delta)
        pull, level = np.linalg.solve(h, g @ u), np.linalg.solve(h, np.ones(len(n)))
        fine.append(pull + (1 - pull.sum()) / level.sum() * level)
    return np.array(coarse), np.array(fine)


def test_in_any_model_they_match_a_dense_solve_and_fine_beats_coarse_beats_the_rest():
    rng = np.random.default_rng(0)
    for _ in range(150):
        model = random_model(rng)
        players = len(model[0])
        together = all_together(players)
        local, uniform, coarse, fine = (method.errors(together, *model) for method in METHODS)
        assert {type(error) for error in (*coarse, *fine)} == {Fraction}
        assert all(fine <= coarse)
        assert all(coarse <= np.minimum(local, uniform))
        rounded = in_floats(*model)
        for method, exactly, matrix in zip(METHODS[2:], (coarse, fine), dense_weights(*rounded), strict=True):
            np.testing.assert_allclose(exactly.astype(float), matrix_errors(matrix, *rounded[1:]), rtol=1e-9)
            weights = method.weights(together, *rounded)
            np.testing.assert_allclose(weights.apply(np.eye(players)[:, :, None])[:, :, 0], matrix, atol=1e-9)
            np.testing.assert_allclose([weights.row(j) for j in range(players)], matrix, atol=1e-9)


def test_floats_lose_no_digits_beside_a_giant():
    rng = np.random.default_rng(1)
    for _ in range(40):
        n, _, b, given = random_model(rng)
        n[rng.integers(len(n))] *= 10**9
        model = n, 10 / n, b, replace(given, actual=None)
        for method in METHODS:
            exactly = method.errors(all_together(len(n)), *model).astype(float)
            np.testing.assert_allclose(method.errors(all_together(len(n)), *in_floats(*model)), exactly, rtol=1e-9)


@pytest.mark.parametrize("method", METHODS[2:], ids=["coarse", "fine"])
def test_a_player_without_records_is_the_limit_of_one_with_few(method):
    n = fractions([0, 4, 9, 0, 2])
    given = Particulars(offsets=fractions([1, 0, 3, -2, 5]), offset_unit=Fraction(1), sent=fractions([1, 0, 2, 0, 1]))
    few = np.where(n == 0, Fraction(1, 10**15), n)
    expected = method.errors(all_together(5), few, 10 / few, Fraction(1), given).astype(float)
    np.testing.assert_allclose(errors_with_empty(method.rule, n, 10 / few, Fraction(1), given).astype(float), expected)


@pytest.mark.parametrize(
    ("sizes", "keys", "fine", "coarse"),
    [
        ([10, 50], {"mu_e": 1, "sigma2": 0, "offsets": [0, 1]}, "51/560 11/560", "51/560 11/560"),
        (
            [10, 20, 30],
            {"r": 100, "offsets": [0, 0, 10]},
            "22090/5519 18945/5519 17830/5519",
            "4940/619 2415/523 4720/1461",
        ),
        (
            [10, 20, 30],
            {"r": 10, "clusters": [0, 0, 1], "correlation": 0.9},
            "487/1337 837/2674 389/1337",
            "1/2 57/154 103/354",
        ),
    ],
)
def test_the_worked_errors(sizes, keys, fine, coarse):
    for method, printed in (("fine", fine), ("coarse", coarse)):
        expected = list(map(Fraction, printed.split()))
        table = sim.simulate(sizes, methods=[method], replicates=20_000, jobs=1, **keys)
        assert list(table["theory"]) == pytest.approx(expected)
        assert set(table["verdict"]) == {"agree"}
        drawn = sim.measure_game(sizes, method=method, replicates=20_000, jobs=1, **keys).errors("grand")
        np.testing.assert_allclose((drawn - table["theory"]) / table["se"], 0, atol=4)
        if "offsets" in keys:
            assert list(sim.expected_errors(sizes, method=method, exact=True, **keys)) == expected
            assert list(sim.Game(sizes, method=method, **keys).errors("grand", exact=True)) == expected


@pytest.mark.parametrize("errors", ["exact", "measured"])
def test_a_strategic_game_has_the_same_weights(errors):
    keys = {"mu_e": 1, "sigma2": 0, "offsets": [0, 1], "method": "fine", "errors": errors, "jobs": 1}
    table = sim.run(study="strategy", sizes=[10, 50], actions=[0, 10, 50], effort=0, questions=["given"], **keys).table
    assert table["given_cost"][0] == pytest.approx(31 / 560, rel=0.02 if errors == "measured" else 1e-12)


@pytest.mark.parametrize(
    "keys",
    [
        {"task": "regression", "learner": "lasso", "offsets": [5, 5, 6], "privacy": [0, 0, 1]},
        {"task": "regression", "learner": "ridge", "clusters": [0, 0, 1], "correlation": 1},
        {"task": "regression", "learner": "ridge", "feature_spread": [0.05, 1, 20]},
        {"task": "regression", "feature_shift": [-4, 0, 4]},
        {"task": "logistic", "offsets": [0, 0, -3]},
    ],
    ids=["offsets", "correlation", "scales", "shifts", "logistic"],
)
def test_where_no_formula_judges_them_the_order_is_measured(keys):
    methods = ["local", "uniform", "coarse", "fine"]
    keys = {"sigma2": 0.1, "mu_e": 10, "replicates": 2000, "jobs": 1} | keys
    table = sim.simulate([15, 20, 30], methods=methods, baseline="coarse", **keys)
    z = (table["diff"] / table["diff_se"]).groupby(table["method"])
    assert z.min()[["local", "uniform"]].min() > -3
    assert z.max()["fine"] < 3


def test_the_weights_under_shifted_features_solve_the_drawn_problem():
    """Each fit's covariance is measured on drawn features, and each player's weights are solved for densely."""
    rng = np.random.default_rng(2)
    sizes, scales, shifts, offsets = [12, 20, 15], [0.5, 1, 3], [2, 0, -0.4], np.array([0, 1, -0.5])
    task = sim.Regression(covariance=[[2, 0.5], [0.5, 1]])
    sigma, u = np.array(task.covariance), np.sqrt([2, 1])
    covariances = []
    for n, c, s in zip(sizes, scales, shifts, strict=True):
        x = np.sqrt(c) * rng.standard_normal((40_000, n, 2)) @ task.factor.T + s * u
        covariances.append(10 * np.linalg.inv(x.transpose(0, 2, 1) @ x).mean(axis=0))
    keys = {"feature_spread": scales, "feature_shift": shifts, "offsets": offsets, "privacy": 0.3}
    cell = make_cell(sizes, resolve_scale(10), task, **keys)
    weights = Weighing(cell, formula_basis(cell)).weights(Fine(), all_together(3))
    for j, (c, s) in enumerate(zip(scales, shifts, strict=True)):
        metric = c * sigma + s * s * np.outer(u, u)
        e = np.array([np.trace(metric @ covariance) for covariance in covariances])
        given = Particulars(sent=np.full(3, 0.3 * metric.trace()), offsets=offsets, offset_unit=metric.sum())
        _, fine = dense_weights(np.array(sizes, dtype=float), e, metric.trace(), given)
        np.testing.assert_allclose(weights.row(j), fine[j], atol=0.003)


def test_the_shrinkage_of_a_vast_site_is_its_limit():
    n, shifts = (grid.ravel() for grid in np.meshgrid([1e5, 1e7, 1e9], [0, 1e-3, 0.5, 1, 100]))
    features = ShiftedFeatures.of(n, np.ones(len(n)), shifts, np.eye(1))
    np.testing.assert_allclose(features.shrinkage, 1 / (1 + shifts**2), rtol=1e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {"noise_spread": [30, 30, 30]},
        {"clusters": [0, 1, 0], "correlation": 1},
        {"task": "regression", "feature_spread": [0.01, 0.01, 0.02]},
    ],
    ids=["noise", "correlation", "features"],
)
def test_the_optimal_partition_is_that_of_the_simulated_model(keys):
    def cost(partition):
        table = sim.simulate([10, 20, 30], 2, methods=["uniform"], partition=partition, replicates=2, jobs=1, **keys)
        return np.average(table["theory"], weights=table["n"])

    others = ["grand", [[0, 1], [2]], [[0, 2], [1]], [[0], [1, 2]]]
    assert cost("optimal") == min(map(cost, others)) < cost("local")


@pytest.mark.parametrize(("key", "value"), [("learner", "ridge"), ("feature_shift", 1)])
def test_an_optimal_partition_that_no_formula_gives_is_refused(key, value):
    with pytest.raises(sim.InputError, match=f"partition=optimal needs a closed form, and none covers {key}"):
        sim.simulate([10, 20], 10, task="regression", partition="optimal", **{key: value})
