"""Means over the players, the uncertainty of shares and quantiles, and the columns of methods' settings."""

import numpy as np
import pytest
from scipy import stats

import sim

GAME = {"sizes": [10, 20, 30], "r": 10, "jobs": 1}


def test_the_social_costs_have_their_theory():
    table = sim.simulate(**GAME, methods=["uniform"], aggregate=["weighted", "unweighted"], replicates=20_000)
    assert list(table["aggregate"]) == ["weighted", "unweighted"]
    assert list(table["theory"]) == pytest.approx([7 / 9, 8 / 9])
    assert set(table["verdict"]) == {"agree"}
    assert "player" not in table


def test_an_aggregate_is_the_mean_of_its_players_losses_in_each_replicate():
    keys = GAME | {"methods": ["local", "fine"], "replicates": 3000, "traits": {"kept": [0, 1, 3]}}
    table = sim.simulate(**keys, aggregate=["kept", "weighted"], baseline="local", quantiles=[0.9])
    shares = np.array([[0, 1 / 4, 3 / 4], [1 / 6, 2 / 6, 3 / 6]])
    local, fine = shares @ sim.losses(**keys)
    rows = table[table["method"] == "fine"]
    np.testing.assert_allclose(rows["measured"], fine.mean(axis=1))
    np.testing.assert_allclose(rows["se"], stats.sem(fine, axis=1))
    np.testing.assert_allclose(rows["diff_se"], stats.sem(fine - local, axis=1))
    np.testing.assert_allclose(rows["harmed_se"], stats.sem(fine > local, axis=1, ddof=0))
    np.testing.assert_allclose(rows["quantile_0.9"], np.quantile(fine, 0.9, axis=1), rtol=0.008)
    assert list(rows["players"]) == [2, 3]


def test_z_is_calibrated_where_all_players_losses_are_one():
    keys = {"mu_e": 1, "sigma2": 0, "methods": ["uniform"], "replicates": 1000, "sampler": "exact", "jobs": 1}
    z = sim.simulate([[n] * 50 for n in range(1, 201)], aggregate="weighted", **keys)["z"]
    # The spread of 200 standard normals has a standard error of 0.05.
    assert abs(z.std() - 1) < 0.2


def test_precision_aims_at_the_aggregate():
    keys = {"sizes": [10] * 20, "r": 10, "methods": ["local"], "precision": 0.01, "jobs": 1}
    (row,) = sim.simulate(**keys, aggregate="unweighted").itertuples()
    assert row.precise and row.replicates < 3000


@pytest.mark.parametrize(("name", "message"), [("mean", "must be weighted"), ("odd", "none may be negative")])
def test_a_bad_aggregate_is_named(name, message):
    with pytest.raises(sim.InputError, match=message):
        sim.simulate(**GAME, traits={"odd": [1, -1, 1]}, aggregate=name)


def test_a_quantiles_interval_is_that_of_the_order_statistics():
    keys = GAME | {"methods": ["local"], "replicates": 400}
    table = sim.simulate(**keys, quantiles=[0.5, 0.99, 0.999])
    for row, losses in zip(table.to_dict("records"), sim.losses(**keys)[0], strict=True):
        for level in (0.5, 0.99):
            low, high = stats.quantile_test(losses, p=level).confidence_interval()
            assert low * 0.984 <= row[f"quantile_{level}_low"] <= low
            assert high <= row[f"quantile_{level}_high"] <= high * 1.016
    assert table["quantile_0.999"].isna().all()
    assert set(table["quantile_reason"]) == {"quantile_0.999 needs 3,688 replicates."}


def test_each_setting_of_a_method_is_a_column_with_its_default():
    def blend(members, keep=0.5, kind="plain"):
        return keep * members.estimates

    methods = ["local", blend, {"name": blend, "keep": 1}, sim.FedAvg(rounds=2)]
    table = sim.simulate([5], mu_e=3, sigma2=1, methods=methods, replicates=10, jobs=1)
    np.testing.assert_array_equal(table["blend.keep"], [np.nan, 0.5, 1, np.nan])
    assert table["blend.kind"][1] == "plain"
    assert table.loc[3, ["fedavg.rounds", "fedavg.learning_rate", "fedavg.start"]].tolist() == [2, 0.3, 2]
