import functools

import numpy as np
import pytest
from scipy.stats import binom, chi2

import sim
from sim.montecarlo.statistics import histogram

SIZES = [5, 20, 80]
KEYS = {"r": 10, "methods": ["local", "uniform"], "baseline": "local", "quantiles": [0.05, 0.5, 0.95]}


def test_harm_and_quantiles_match_their_closed_forms_and_the_losses():
    table, losses = sim.simulate(SIZES, **KEYS), sim.losses(SIZES, 10, methods=KEYS["methods"])
    np.testing.assert_allclose(losses.mean(axis=2).ravel(), table["measured"], rtol=1e-12)
    gaps, uniform = losses[1] - losses[0], table[3:]
    np.testing.assert_allclose(uniform[["diff", "diff_se"]].T, [gaps.mean(axis=1), gaps.std(axis=1, ddof=1) / 10**2.5])
    for level in KEYS["quantiles"]:
        ours, point = table[f"quantile_{level}"], chi2.ppf(level, 1)
        np.testing.assert_allclose(ours, np.quantile(losses, level, axis=2).ravel(), rtol=0.01)
        se = (level * (1 - level) / 10**5) ** 0.5 / chi2.pdf(point, 1) / point
        assert (abs(ours / table["theory"] / point - 1) < 4 * se + 1 / 128).all()
    a, b = uniform["theory"].to_numpy(), table["theory"][:3].to_numpy()
    both = b * SIZES / sum(SIZES)
    chance = 0.5 + np.arcsin((a - b) / np.sqrt((a + b) ** 2 - 4 * both**2)) / np.pi
    assert round(chance[0], 3) == 0.466 and (abs(uniform["harmed"] - chance) < 4 * 0.5 / 10**2.5).all()
    assert list(table["comparison"]) == ["same"] * 3 + ["better", "worse", "worse"]


def test_pairing_finds_what_the_means_alone_cannot_and_adds_its_baseline():
    table = sim.simulate(SIZES, 10, methods=["fine"], baseline="coarse")
    assert list(table["method"]) == ["fine"] * 3 + ["coarse"] * 3 and list(table["comparison"][:3]) == ["better"] * 3
    table = sim.simulate(SIZES, 10, methods=["pooled"], baseline="uniform", replicates=5000)
    assert set(table["comparison"]) == {"same"} and not table["harmed"].any()


def test_a_true_tie_is_called_no_more_often_than_alpha():
    """Each r is a cell with draws of its own. The nearby r shows that the comparison can decide."""
    keys = {"methods": ["uniform"], "baseline": "local", "replicates": 1000, "alpha": 0.05, "jobs": 1}
    called = [
        set(sim.simulate([4, 4], 4, seed=seed, **keys)["comparison"]) - {"same", "undecided"} for seed in range(300)
    ]
    assert sum(map(bool, called)) <= binom.ppf(0.999, 300, 0.05)
    assert "better" in set(sim.simulate([4, 4], 8, **keys)["comparison"])


def test_statistics_top_up_to_the_same_bits_and_change_no_other_column(run):
    words, more = "sizes=[5,20] r=[1,10] methods=[local,fine]", "baseline=local quantiles=[0.5]"
    plain = run(f"{words} replicates=40000", "plain").table
    run(f"{words} replicates=20000"), run(f"{words} {more} replicates=17000")
    result = run(f"{words} {more} replicates=40000")
    assert result.table.equals(run(f"{words} {more} replicates=40000 jobs=1", "fresh").table)
    assert result.table[plain.columns].equals(plain) and "is harmed in" in result.out
    assert (result.folder / "figures" / "gain_vs_r.csv").exists()


def test_quantiles_merge_exactly_over_any_range_and_sign():
    values = np.random.default_rng(0).standard_cauchy((2, 5000)) ** 9
    values[0, :2000], values[1, :10] = 0, np.nan
    whole, levels = histogram.summarise(values), [0.01, 0.3, 0.5, 0.99]
    first, *others = (histogram.summarise(part.copy()) for part in np.hsplit(values, [77, 80, 3000, 3001]))
    merged = functools.reduce(histogram.merge, others, histogram.stored(first))
    assert histogram.stored(merged).tobytes() == histogram.stored(whole).tobytes()
    assert histogram.stored(whole).nbytes < 3 * values.size
    np.testing.assert_allclose(
        histogram.quantiles(whole, 2, levels)[:, :, 0], np.nanquantile(values, levels, axis=1).T, rtol=1 / 128
    )


def test_losses_past_the_limit_are_refused():
    with pytest.raises(sim.InputError, match="GB of memory"):
        sim.losses(SIZES, 10, replicates=1e9)


def test_fedprox_at_zero_is_fedavg_and_otherwise_holds_the_members_back():
    methods = [sim.FedAvg(2, 5, start=3), {"name": "fedavg", "rounds": 2, "local_steps": 5, "start": 3, "proximal": 0}]
    plain, held = sim.losses([9, 30], methods=[*methods, sim.FedAvg(2, 5, start=3, proximal=1)], replicates=200)
    assert held.mean() > plain.mean()
    # With one round from 0, k steps on the mean give (1 − (1 − rate·(1 + μ))ᵏ)/(1 + μ) of the pooled mean.
    share = (1 - (1 - 0.3 * 1.5) ** 4) / 1.5
    methods = [
        sim.FedAvg(1, 4, start=0, proximal=0.5),
        lambda m: share * np.average(m.estimates, 1, m.sizes, keepdims=True) + 0 * m.estimates,
    ]
    np.testing.assert_allclose(*sim.losses([9, 30], methods=methods, replicates=200), rtol=1e-8)


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ({"sigma2": 2, "mu_e": 7}, 3),
        ({"sigma2": 1, "mu_e": 3, "task": "regression", "offsets": [1, 5]}, 5),
        ({"r": 10, "task": sim.Logistic(theta_mean=-2)}, (1 + np.pi**2 / 3) ** 0.5 - 2),
    ],
)
def test_fedavg_starts_one_records_deviation_from_the_mean(keys, start):
    usual, given = sim.losses([9, 30], methods=[sim.FedAvg(1), sim.FedAvg(1, start=start)], replicates=64, **keys)[:2]
    np.testing.assert_allclose(usual, given)


def test_the_lassos_alpha_is_a_tenth_however_it_is_named():
    keys = {"sizes": [9, 20], "r": 10, "task": "regression", "methods": ["local"], "replicates": 64, "jobs": 1}
    expected = sim.simulate(learner={"name": "lasso", "alpha": 0.1}, **keys)["measured"]
    assert list(sim.simulate(learner="lasso", **keys)["measured"]) == list(expected)
    assert list(sim.run(learner="lasso", **keys).table["measured"]) == list(expected)
    in_sklearn = sim.simulate(learner={"name": "lasso", "tol": 1e-12}, **keys)["measured"]
    np.testing.assert_allclose(in_sklearn, expected, rtol=1e-6)
