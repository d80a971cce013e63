"""The path for many features, against the narrow kernels and NumPy on the same records."""

import numpy as np
import pytest

import sim
from sim.learning.fit import linear
from sim.learning.fit.wide import mean_gradients, pooled_sums, wide_sums
from sim.learning.tasks import regression
from sim.model.fits import Records
from tests.helpers import same_bits

DIM = 40
WIDE = {"r": 2, "task": sim.Regression(dim=DIM), "jobs": 1}


def records(n, condition=1.0):
    rng = np.random.default_rng(n)
    turn = np.linalg.qr(rng.standard_normal((DIM, DIM)))[0]
    x = rng.standard_normal((3, n, DIM)) * np.geomspace(1, condition**-0.5, DIM) @ turn
    return Records(x, x.sum(axis=2) + rng.standard_normal((3, n)))


def sums_of(own):
    """In two slabs."""
    slabs = np.array_split(np.dstack(own), min(2, own.y.shape[1]), axis=1)
    return wide_sums(map(np.ascontiguousarray, slabs), own.y.shape[1], DIM)


def assert_close(found, expected, digits):
    np.testing.assert_allclose(found, expected, rtol=0, atol=10.0**-digits * abs(expected).max())


@pytest.mark.parametrize(("condition", "digits"), [(1, 10), (1e8, 5)])
@pytest.mark.parametrize("n", [1, 7, DIM - 2, DIM + 2, 200])
def test_both_paths_are_numpys_lstsq(n, condition, digits):
    own = records(n, condition)
    expected = np.array([np.linalg.lstsq(x, y)[0] for x, y in zip(*own, strict=True)]).T
    assert_close(linear.LeastSquares().fit_wide(sums_of(own)).estimates, expected, digits)
    assert_close(linear.LeastSquares().fit(own).estimates, expected, digits)


def test_a_few_features_that_dwarf_the_rest_cost_least_norm_no_digits():
    x, y = records(10)
    x[:, :, :3] *= 1e7
    expected = np.array([np.linalg.lstsq(*pair)[0] for pair in zip(x, y, strict=True)]).T
    assert_close(linear.LeastSquares().fit_wide(sums_of(Records(x, y))).estimates, expected, 7)
    assert_close(linear.LeastSquares().fit(Records(x, y)).estimates, expected, 7)


@pytest.mark.parametrize("learner", [linear.Ridge(0.5), linear.Lasso(0.3)])
@pytest.mark.parametrize("sizes", [[7], [DIM], [DIM + 1], [9, 20], [30, 30], [5, 90]])
def test_other_learners_and_pools_equal_the_narrow_ones(learner, sizes):
    parts = list(map(records, sizes))
    pooled = pooled_sums(list(map(sums_of, parts)))
    assert_close(learner.fit_wide(pooled).estimates, learner.fit(Records.joined(parts, axis=1)).estimates, 8)


def test_the_gradient_is_numpys():
    parts = [records(9), records(90)]
    models = np.random.default_rng(0).standard_normal((2, DIM, 3))
    for (x, y), model, found in zip(parts, models, mean_gradients(list(map(sums_of, parts)), models), strict=True):
        assert_close(found, (x.mT @ (x @ model.T[:, :, None] - y[:, :, None]))[:, :, 0].T / y.shape[1], 12)


def from_records(members):
    """One round of one step from 1, and the local fits, from the records; the sums must be theirs."""
    slope = 0
    for k, (x, y) in enumerate(members.records):
        np.testing.assert_allclose(members.gram[:, k], x.mT @ x, atol=1e-9)
        np.testing.assert_allclose(members.moment[:, k], (y[:, None] @ x)[:, 0], atol=1e-9)
        np.testing.assert_allclose(members.estimates[:, k], (np.linalg.pinv(x) @ y[:, :, None])[:, :, 0], atol=1e-8)
        slope += ((x.sum(axis=2) - y)[:, None] @ x) / members.sizes.sum()
    return np.broadcast_to(1 - 0.3 * slope, members.estimates.shape)


from_records.consumes = "records"


def test_every_method_and_learner_sees_the_same_records():
    keys = WIDE | {"sizes": [10, 70], "replicates": 70}
    fedavg, plain, uniform = sim.losses(**keys, methods=[sim.FedAvg(1, start=1), from_records, "uniform"])
    np.testing.assert_allclose(fedavg, plain, rtol=1e-10)
    np.testing.assert_array_equal(uniform, sim.losses(**keys, methods=["uniform"])[0])
    own = sim.losses(**keys, methods=["uniform"], learner=lambda x, y: np.linalg.lstsq(x, y)[0])[0]
    np.testing.assert_allclose(uniform, own, rtol=1e-9)


def test_a_slow_learners_later_steps_see_the_same_records():
    keys = WIDE | {"sizes": [3] * 8, "replicates": 70, "methods": ["local"]}
    own = sim.losses(**keys, learner=lambda x, y: x.T @ np.linalg.solve(x @ x.T, y))
    np.testing.assert_allclose(own, sim.losses(**keys), rtol=1e-9)


COVARIANCE = 0.7 ** abs(np.arange(DIM)[:, None] - np.arange(DIM))


@pytest.mark.parametrize(
    "keys",
    [
        {"noise": "laplace", "noise_spread": 4, "feature_spread": 3},
        {"task": sim.Regression(covariance=COVARIANCE)},
        {"task": sim.Regression(covariance=COVARIANCE), "sampler": "exact"},
    ],
)
def test_the_papers_formulas_hold(keys):
    table = sim.simulate([60, 100], **WIDE | keys, replicates=2000)
    assert set(table["verdict"]) == {"agree"}


def test_a_site_of_many_slabs_has_the_formulas_error():
    table = sim.simulate([7000], **WIDE, methods=["local"], replicates=30)
    assert abs(table["measured"] - table["theory"])[0] < 4 * table["se"][0]


def test_bits_depend_on_neither_jobs_nor_a_top_up(tmp_path):
    keys = WIDE | {"task": sim.Regression(dim=150), "sizes": [140, 400], "methods": ["uniform", "pooled", "fedavg"]}
    sim.run(**keys, replicates=19, out=tmp_path, report=False)
    topped = sim.run(**keys | {"jobs": 2, "backend": "threads"}, replicates=40, out=tmp_path, report=False)
    assert same_bits(topped.table, sim.simulate(**keys, replicates=40))


def test_what_the_narrow_path_stored_is_not_merged_with_the_wide_ones(tmp_path, monkeypatch):
    keys = WIDE | {"sizes": [50, 60], "methods": ["local"], "replicates": 20, "report": False}
    with monkeypatch.context() as patch:
        patch.setattr(regression, "_WIDE_FROM", 201)
        narrow = sim.run(**keys, out=tmp_path).table
    assert same_bits(sim.load(tmp_path), narrow)
    wide = sim.run(**keys, out=tmp_path).table
    assert same_bits(wide, sim.run(**keys).table) and not same_bits(wide, narrow)


class Shifted:
    """Each record is θ plus noise."""

    dim = 2000
    batched = True

    def draw(self, rng, theta, n, noise_variance):
        noise = np.sqrt(noise_variance)[:, None, None] * rng.standard_normal((len(theta), n, self.dim))
        return theta[:, None] + noise, np.zeros((len(theta), n))

    def fit(self, x, y):
        return x.mean(axis=1)

    def loss(self, models, theta):
        return ((models - theta) ** 2).mean(axis=1)


@pytest.mark.parametrize(
    ("task", "expected"), [(Shifted, [1, 0.5]), (sim.Regression(dim=2000), [1998 + 4 / 1997, 1996 + 8 / 1995])]
)
def test_two_thousand_features(task, expected):
    table = sim.simulate([2, 4], r=2, task=task, methods=["local"], replicates=50, jobs=1)
    assert (abs(table["measured"] - expected) < 4 * table["se"]).all()


def test_past_a_limit_comes_a_refusal():
    for task, dim in ((sim.Regression, 2001), (sim.Logistic, 201)):
        with pytest.raises(sim.InputError, match=r"task\.dim"):
            task(dim=dim)
    for sizes, method in (([2] * 60, from_records), ([3000] * 60, "fedavg")):
        with pytest.raises(sim.InputError, match="needs every player's XᵀX"):
            sim.simulate(sizes, r=2, task=sim.Regression(dim=2000), methods=[method])
