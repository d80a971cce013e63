"""FedAvg's rounds, with all or some of the members taking part."""

import itertools

import numpy as np
import pytest

import sim
from sim.learning.fit.kernels import mean_gradient
from sim.model.checked_cell import make_cell
from sim.model.method import joint_effort
from sim.model.scale import resolve_scale
from tests.helpers import same_bits

GAME = {"sizes": [10, 20, 30, 60], "r": 10, "task": "regression", "jobs": 1}


def plain(members, count=2):
    """Three rounds of two local steps, one replicate at a time."""
    models = np.empty(members.estimates.shape)
    for k, (grams, moments) in enumerate(zip(members.gram, members.moment, strict=True)):
        model = np.full(2, 3.0)
        for _ in range(3):
            chosen = members.rng.permutation(4)[:count]
            local = [model] * count
            for _ in range(2):
                pairs = zip(local, chosen, strict=True)
                local = [t - 0.3 * (grams[i] @ t - moments[i]) / members.sizes[i] for t, i in pairs]
            model = members.sizes[chosen] @ local / members.sizes[chosen].sum()
        models[k] = model
    return models


plain.consumes = "statistics"


def test_partial_participation_has_the_errors_of_a_plain_twin():
    methods = [sim.FedAvg(3, 2, start=3, participation=share) for share in (0.5, 1)]
    table = sim.simulate(**GAME, methods=[*methods, plain], baseline=plain, replicates=3000)
    half, everyone = (table["diff"] / table["diff_se"]).to_numpy().reshape(3, 4)[:2]
    assert abs(half).max() < 4 < abs(everyone).max()
    assert not table["unconverged"].any()


@pytest.mark.parametrize(("share", "count"), [(0.01, 1), (0.375, 2), (0.6, 2), (0.75, 3)])
def test_the_model_is_the_average_of_so_many_members_each_as_likely(share, count):
    """In the mean task, one step of length 1 leads a member to its own estimate."""
    groups = np.array([row for row in itertools.product([0, 1], repeat=4) if sum(row) == count])
    seen = []

    def noted(models, theta, members):
        weights = groups * members.sizes
        averages = members.estimates[:, :, 0] @ weights.T / weights.sum(axis=1)
        seen.append(abs(averages - models[:, 0]) < 1e-12)
        return models[:, :, 0]

    methods = [sim.FedAvg(rounds, 1, 1, participation=share) for rounds in (1, 2)]
    sim.simulate(**GAME | {"task": "mean"}, methods=methods, measures=noted, replicates=4000)
    first, second = seen
    assert first.any(axis=1).all() and second.any(axis=1).all()
    chance = 1 / len(groups)
    for hits in (*first.T, (first & second).any(axis=1)):
        assert abs(hits.mean() - chance) < 4 * (chance * (1 - chance) / 4000) ** 0.5


def test_who_takes_part_depends_on_neither_rounds_nor_jobs_nor_length():
    short, long = (sim.FedAvg(rounds, participation=0.5) for rounds in (2, 5))
    alone = sim.losses(**GAME, methods=[short], replicates=100)[0]
    together = sim.losses(**GAME | {"jobs": 2}, methods=[long, short], replicates=9000)[1]
    np.testing.assert_array_equal(alone, together[:, :100])


def test_full_participation_keeps_its_key_and_a_share_is_checked():
    assert sim.FedAvg(participation=1).key == sim.FedAvg().key != sim.FedAvg(participation=0.5).key
    tables = [sim.simulate(**GAME, methods=[sim.FedAvg(3, participation=p)], replicates=50) for p in (0.9, 1)]
    assert same_bits(*tables)
    for share in (0, 1.5):
        with pytest.raises(sim.InputError, match=r"fedavg\.participation"):
            sim.FedAvg(participation=share)


def test_a_few_members_that_diverge_are_reported():
    table = sim.simulate(**GAME, methods=[sim.FedAvg(learning_rate=4, participation=0.5)], replicates=100)
    assert set(table["unconverged"]) == {100}


@pytest.mark.parametrize("dim", [1, 2, 5, 10])
def test_the_compiled_gradient_is_numpys(dim):
    rng = np.random.default_rng(dim)
    gram, n = rng.standard_normal((3, dim, dim, 7)), np.array([3.0, 7, 11])
    moment, t = rng.standard_normal((2, 3, dim, 7))
    expected = ((gram * t[:, None]).sum(axis=2) - moment) / n[:, None, None]
    np.testing.assert_array_equal(mean_gradient(gram, moment, n, t), expected)


def test_a_run_costs_what_its_longest_method_does():
    cell = make_cell([10, 20], resolve_scale(10), sim.Regression(dim=4))
    short, long, other = sim.FedAvg(10), sim.FedAvg(100), sim.FedAvg(100, 2)
    assert joint_effort([long, short], cell) == 10 * joint_effort([short], cell) > 0
    assert joint_effort([short, long, other], cell) == 3 * joint_effort([long], cell)
