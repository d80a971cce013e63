"""Every form of a theorem, methods that run in rounds, and measures beside the loss."""

import itertools

import numpy as np
import pytest
from scipy import stats

import sim
from sim.montecarlo.statistics.verdicts import judge_tails
from tests.helpers import same_bits

GAME = {"sizes": [10, 20, 30], "r": 10, "jobs": 1}


def averaged(members):
    shared = np.average(members.estimates, axis=1, weights=members.sizes, keepdims=True)
    return np.broadcast_to(shared, members.estimates.shape)


def error(sizes, mu_e, sigma2):
    total = sizes.sum()
    return mu_e / total + sigma2 * ((sizes**2).sum() - sizes**2 + (total - sizes) ** 2) / total**2


def scaled(factor):
    return lambda sizes, mu_e, sigma2: factor * error(sizes, mu_e, sigma2)


def tail(factor):
    return lambda sizes, mu_e, sigma2, delta: factor * stats.chi2.isf(delta, 1) * error(sizes, mu_e, sigma2)


def method(**theorems):
    def mine(members, lam=1.0):
        return averaged(members)

    vars(mine).update(theorems)
    return mine


def verdicts(table):
    return table.groupby("judged", sort=False)["verdict"].agg(set).to_dict()


def test_each_theorem_has_its_rows_and_exact_ones_agree():
    mine = method(theory=error, bound=error, lower=error, tail=tail(1), rate=lambda sizes, mu_e: mu_e / sizes.sum())
    table = sim.simulate(**GAME, methods=[mine], delta=[0.1, 0.01], baseline="local").query("method == 'mine'")
    agree = {"agree"}
    assert verdicts(table) == {
        "equal": agree,
        "at most": agree,
        "at least": agree,
        "tail": agree,
        "rate": {"no_theory"},
    }
    tails = table[table["judged"] == "tail"]
    assert list(tails["theory"]) == [0.1] * 3 + [0.01] * 3
    assert list(tails["tail_bound"][::3] / table["theory"].iloc[0]) == pytest.approx([2.70554, 6.63490], abs=1e-5)
    losses = sim.losses(**GAME, methods=[mine])[0]
    np.testing.assert_allclose(tails["measured"][:3], (losses > tails["tail_bound"].to_numpy()[:3, None]).mean(axis=1))
    assert tails["diff"].isna().all()
    rates = table[table["judged"] == "rate"]
    assert set(rates["rate_constant"]) == {6 * rates["measured"].max()}


@pytest.mark.parametrize(
    ("theorem", "judged"),
    [({"bound": scaled(0.97)}, "at most"), ({"lower": scaled(1.03)}, "at least"), ({"tail": tail(0.9)}, "tail")],
)
def test_a_false_theorem_is_caught_beside_a_true_one(theorem, judged):
    table = sim.simulate(**GAME, methods=[method(theory=error, **theorem)], sampler="exact")
    assert verdicts(table) == {"equal": {"agree"}, judged: {"disagree"}}


def test_a_loose_or_empty_bound_agrees():
    mine = method(bound=scaled(50), lower=lambda sizes: -1.0, tail=tail(9))
    assert set(sim.simulate(**GAME, methods=[mine], replicates=2000)["verdict"]) == {"agree"}


def test_the_test_of_a_tail_is_the_binomial_one():
    above = np.arange(80.0, 160.0)
    rows = np.ones(len(above), dtype=int)
    judged = judge_tails(above, 2000 * rows, 0 * rows, 0.05 * rows, alpha=0.05)
    expected = stats.binom.sf(above - 1, 2000, 0.05) <= 0.05 / 2 / len(above)
    assert expected.any() and list(judged.verdict == "disagree") == list(expected)
    assert set(judge_tails(above[:1], rows[:1] * 1900, rows[:1] * 100, np.array([0.05]), 0.05).verdict) == {
        "inconclusive"
    }


def test_a_theorem_that_asks_by_name_is_judged_under_a_learner_and_correlation():
    def theory(mu_e, sigma2, correlation, sizes, lam):
        return lam * (mu_e / sizes.sum() + sigma2 * (1 - correlation) / 2)

    keys = {"clusters": 1, "correlation": 0.6, "learner": lambda x, y: y.mean(axis=1), "r": 10, "jobs": 1}
    keys["learner"].batched = True
    table = sim.simulate([8, 8], methods=[method(theory=theory)], **keys)
    assert set(table["verdict"]) == {"agree"}
    assert set(table["replicates"]) == {20_000}


def test_a_theorem_by_name_gives_the_exact_errors_and_game():
    mine = method(theory=error)
    assert list(sim.expected_errors([1, 8, 15], method=mine, exact=True)) == list(
        sim.expected_errors([1, 8, 15], exact=True)
    )
    assert sim.Game([1, 8, 15], method=mine).prices() == sim.Game([1, 8, 15]).prices()


@pytest.mark.parametrize(
    ("theory", "message"),
    [
        (lambda sizes, mu_e, banana: 1, "asks for banana"),
        (lambda sizes, sigma: 1, "asks for sigma.*Did you mean sigma2"),
        (lambda n, e, b, kiwi: e, "asks for kiwi"),
        (lambda sizes, round: 1, "only a method that yields"),
    ],
)
def test_a_theorem_that_names_something_unknown_is_refused(theory, message):
    with pytest.raises(sim.InputError, match=message):
        sim.simulate(**GAME, methods=[method(theory=theory)])


def halving(members, rounds=4):
    models = members.estimates.copy()
    for _ in range(rounds):
        models += (averaged(members) - models) / 2
        yield models


def after(count):
    return lambda members: list(halving(members, count))[-1]


def test_a_generator_gives_each_round_from_one_run():
    started = []

    def trained(members):
        started.append(len(members.estimates))
        yield from halving(members)

    trained.theory = lambda sizes, mu_e, sigma2, round: (
        mu_e / 10 / 2 * (1 + 4.0**-round) + sigma2 / 2 * (1 - 2.0**-round) ** 2
    )
    keys = {"sizes": [10, 10], "r": 10, "jobs": 1, "replicates": 16_000}
    table = sim.simulate(**keys, methods=[trained], quantiles=0.5, measures=[signed])
    assert started == [8, 16_000]
    assert list(table["round"]) == [1, 1, 2, 2, 3, 3, 4, 4]
    assert set(table["verdict"]) == {"agree"}
    np.testing.assert_array_equal(
        table["measured"], sim.simulate(**keys, methods=list(map(after, [1, 2, 3, 4])))["measured"]
    )


def test_several_counts_of_fedavgs_rounds_share_a_run(monkeypatch):
    keys = GAME | {"task": "regression", "replicates": 500}
    apart = [sim.simulate(**keys, methods=[sim.FedAvg(rounds)])["measured"] for rounds in (5, 1, 3)]
    runs = []
    trained = sim.FedAvg.trained
    monkeypatch.setattr(sim.FedAvg, "trained", lambda *arguments: runs.append(1) or trained(*arguments))
    together = sim.simulate(**keys, methods=[sim.FedAvg(5), "local", sim.FedAvg(1), sim.FedAvg(3)])
    np.testing.assert_array_equal(together.query("method == 'fedavg'")["measured"], np.concatenate(apart))
    assert len(runs) == 1


def never(members):
    yield from ()


def endless(members):
    yield from itertools.repeat(members.estimates)


def misshapen(members):
    yield members.estimates
    yield members.estimates[0]


def uneven(members):
    yield from halving(members, 2 if len(members.estimates) < 10 else 3)


@pytest.mark.parametrize(
    ("generator", "message"),
    [(never, "yields nothing"), (endless, "over 10,000 rounds"), (misshapen, "round 2.*shape"), (uneven, "and more")],
)
def test_a_faulty_generator_is_named(generator, message):
    with pytest.raises(sim.InputError, match=f"method {generator.__name__}.*{message}"):
        sim.simulate(**GAME, methods=[generator], replicates=100)


def signed(models, theta):
    return (models - theta).sum(axis=2)


def test_bias_and_variance_have_the_talks_values():
    table = sim.simulate(**GAME, methods=["uniform", "local"], measures=["squared_bias", "variance"])
    assert list(table["variance_theory"]) == pytest.approx([1 / 6] * 3 + [1, 1 / 2, 1 / 3])
    assert list(table["squared_bias_theory"]) == pytest.approx([19 / 18, 13 / 18, 7 / 18, 0, 0, 0])
    assert {*table["variance_verdict"], *table["squared_bias_verdict"]} == {"agree"}


@pytest.mark.parametrize(
    "keys",
    [
        {"task": "regression", "learner": {"name": "ridge", "alpha": 9}, "methods": ["uniform"]},
        {"methods": ["fine_estimated"], "aggregate": "weighted"},
        {"methods": ["fine"], "privacy": [0, 1, 2], "offsets": [0, 0, 2], "noise_spread": 3},
        {"methods": ["coarse"], "task": "regression", "feature_spread": 4},
    ],
)
def test_bias_and_variance_add_up_and_change_no_other_column(keys):
    keys = GAME | {"replicates": 20_000} | keys
    table = sim.simulate(**keys, measures=["squared_bias", "variance"])
    gap = table["squared_bias"] + table["variance"] - table["measured"]
    assert (abs(gap) < 4 * table["se"]).all()
    assert same_bits(table, sim.simulate(**keys))
    for part in ("squared_bias", "variance"):
        assert not (abs(table[part] - table[f"{part}_theory"]) > 4 * table[f"{part}_se"]).any()


def test_a_loss_that_is_not_quadratic_has_no_such_parts():
    with pytest.raises(sim.InputError, match="needs a quadratic loss"):
        sim.simulate(**GAME, task="logistic", measures="variance")


def test_nor_has_one_that_is_clipped_far_from_theta():
    class Clipped:
        dim = 1
        batched = True

        def draw(self, rng, theta, n, noise_variance):
            y = theta + np.sqrt(noise_variance)[:, None] * rng.standard_normal((len(theta), n))
            return np.ones((*y.shape, 1)), y

        def fit(self, x, y):
            return y.mean(axis=1, keepdims=True)

        def loss(self, models, theta):
            return ((models - theta) ** 2).sum(axis=1).clip(max=100)

    with pytest.raises(sim.InputError, match="needs a quadratic loss"):
        sim.simulate([1, 2], mu_e=1000, task=Clipped, measures="variance", jobs=1)


def test_a_measure_of_ones_own_has_any_sign_and_may_see_the_members():
    def pull(models, theta, members):
        return (models - members.estimates)[:, :, 0] * members.sizes

    keys = GAME | {"offsets": [0, 0, 6], "methods": ["uniform"], "replicates": 5000}
    table = sim.simulate(**keys, measures=[signed, pull])
    assert (abs(table["signed"] - [3, 3, -3]) < 4 * table["signed_se"]).all()
    assert sim.simulate(**keys, measures=pull, aggregate="unweighted")["pull"][0] == pytest.approx(0, abs=1e-9)


def test_rounds_tails_and_measures_are_stored_and_topped_up(tmp_path):
    def trained(members):
        yield from halving(members, 2)

    trained.tail = tail(3)
    trained.bound = scaled(3)
    keys = GAME | {"methods": [trained], "measures": [signed, "variance"], "report": False}
    sim.run(**keys, replicates=17_000, out=tmp_path / "run")
    topped = sim.run(**keys, replicates=18_000, out=tmp_path / "run").table
    assert topped.equals(sim.run(**keys, replicates=18_000).table)
    record = tmp_path / "run" / "run.json"
    record.write_text(record.read_text().replace('"finished": true', '"finished": false'))
    np.testing.assert_array_equal(sim.load(tmp_path / "run")["signed"], topped["signed"])


def test_a_name_that_may_mean_the_noise_is_not_handed_the_local_errors():
    with pytest.raises(sim.InputError, match="asks for mu"):
        sim.simulate(**GAME, methods=[method(theory=lambda sizes, mu, sigma2: error(sizes, mu, sigma2))])


def test_no_bound_is_judged_on_a_player_who_is_alone():
    mine = method(bound=scaled(1.5), lower=scaled(0.5), tail=tail(1.5))
    table = sim.simulate(**GAME, methods=[mine], partition=[[0], [1, 2]])
    assert set(table.query("player == 0")["verdict"]) == {"no_theory"}
    assert set(table.query("player > 0")["verdict"]) == {"agree"}


def test_a_theorem_that_does_not_name_the_round_is_about_the_last():
    def arriving(members):
        yield members.estimates
        yield averaged(members)

    arriving.bound = error
    table = sim.simulate(**GAME, methods=[arriving])
    assert table.groupby("round")["verdict"].agg(set).to_dict() == {1: {"no_theory"}, 2: {"agree"}}


def test_a_theorem_gets_the_settings_of_the_population_and_the_learner():
    def spread(rng, replicates, players, dim, k=1):
        return k * rng.standard_normal((replicates, players, dim))

    mine = method(bound=lambda sizes, k, alpha=7: 100 * k + alpha)
    keys = {"task": "regression", "learner": {"name": "ridge", "alpha": 2}, "population": {"name": spread, "k": 3}}
    assert set(sim.simulate(**GAME, **keys, methods=[mine], replicates=64)["theory"]) == {302}
