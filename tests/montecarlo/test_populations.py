"""Populations of one's own, SciPy's distributions, and records without noise."""

import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import stats

import sim
from sim.model.distributions import resolve_distribution
from sim.support.checks import InputError

SIZES = [10, 20, 30]
QUICK = {"replicates": 20_000, "jobs": 1}


def twins(rng, replicates, players, dim, sigma2, gap=0.0):
    """All players share one draw, and each lies `gap` above the one before."""
    shared = math.sqrt(sigma2) * rng.standard_normal((replicates, 1, dim))
    return shared + gap * np.arange(players)[:, None]


def placed(rng, replicates, players, dim, home):
    return np.broadcast_to(home[:, None], (replicates, players, dim))


def average(members):
    shared = np.average(members.estimates, axis=1, weights=members.sizes, keepdims=True)
    return np.broadcast_to(shared, members.estimates.shape)


def with_theorems(**theorems):
    def mine(members):
        return average(members)

    vars(mine).update(theorems)
    return mine


def verdicts(table):
    return table.groupby("method", sort=False)["verdict"].agg(set).to_dict()


@pytest.mark.parametrize("sampler", ["records", "exact"])
def test_a_population_keeps_only_the_formulas_that_do_not_rest_on_theta(sampler):
    table = sim.simulate(SIZES, r=10, population=twins, partition=[[0, 1], [2]], sampler=sampler, **QUICK)
    is_local = (table["method"] == "local") | (table["player"] == 2)
    assert set(table["verdict"][is_local]) == {"agree"}
    assert set(table["verdict"][~is_local]) == {"no_theory"}
    assert set(table["reason"][~is_local]) == {"no closed form covers population twins"}
    uniform = table.query("method == 'uniform' and player < 2")
    assert (abs(uniform["measured"] - 10 / 30) < 4 * uniform["se"]).all()


def test_a_theorem_is_judged_under_a_population_unless_it_rests_on_the_formulas():
    for theory, verdict in [
        (lambda sizes, mu_e: mu_e / sizes.sum(), "agree"),
        (lambda sizes, mu_e: 1.1 * mu_e / sizes.sum(), "disagree"),
        (lambda sizes, local_errors, bias: local_errors + bias, "no_theory"),
    ]:
        table = sim.simulate(SIZES, r=10, population=twins, methods=[with_theorems(theory=theory)], **QUICK)
        assert set(table["verdict"]) == {verdict}


def test_a_population_gets_what_it_names():
    seen = []

    def watched(rng, replicates, players, dim, sizes, sigma2, mu_e, r, home, k=3):
        seen.append((sizes.tolist(), sigma2, mu_e, r, home.tolist(), k))
        return np.zeros((replicates, players, dim))

    sim.losses(SIZES, 4, 2, population={"name": watched, "k": 5}, traits={"home": [1, 2, 3]}, replicates=8, jobs=1)
    assert seen[-1] == (SIZES, 2, 8, 4, [1, 2, 3], 5)


def test_the_best_weights_are_tuned_to_the_population_and_its_traits():
    """The papers' weights would borrow far too much here. With fixed θ the same model is that of offsets."""
    places = [0, 0.5, 6]
    tuned = sim.simulate(SIZES, r=10, population=placed, traits={"home": places}, methods=["coarse", "fine"], **QUICK)
    for method, rows in tuned.groupby("method"):
        best = sim.expected_errors(SIZES, sigma2=0, mu_e=10, offsets=places, method=method)
        coarse = sim.expected_errors(SIZES, sigma2=0, mu_e=10, offsets=places, method="coarse")
        assert (rows["measured"] > best - 4 * rows["se"]).all()
        assert (rows["measured"] < 1.01 * coarse + 4 * rows["se"]).all()


def test_a_measured_game_follows_the_population():
    def game(gap):
        return sim.measure_game([10, 10], r=10, population={"name": twins, "gap": gap}, **QUICK)

    assert game(0).optimal() == ((0, 1),)
    assert game(5).optimal() == ((0,), (1,))


def test_a_heavy_tail_is_found_even_behind_a_part_that_all_share():
    def hidden(rng, replicates, players, dim, tail=3):
        return 100 * rng.standard_normal((replicates, 1, dim)) + rng.standard_t(tail, (replicates, players, dim))

    def table(population):
        methods = ["local", with_theorems(bound=lambda sizes: 0.01)]
        return sim.simulate(SIZES, r=10, population=population, methods=methods, **QUICK)

    assert verdicts(table(hidden)) == {"local": {"agree"}, "mine": {"inconclusive"}}
    assert verdicts(table({"name": hidden, "tail": 30}))["mine"] == {"disagree"}
    hidden.df = 4
    assert verdicts(table({"name": hidden, "tail": 30}))["mine"] == {"inconclusive"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"prior": "laplace"}, "prior does not apply: population twins"),
        ({"clusters": 2, "correlation": 0.5}, "clusters does not apply"),
        ({"offsets": [0, 1, 2]}, "offsets does not apply"),
        ({"task": sim.Regression(variances=[1, 2])}, "task.variances does not apply"),
        ({"task": sim.Logistic(theta_mean=3)}, "task.theta_mean does not apply"),
        ({"partition": "optimal"}, "none covers population twins"),
        ({"population": placed}, "asks for home, which has no value"),
        ({"population": "normal"}, "population must be a function"),
        ({"population": lambda rng, size: 0}, r"must take \(rng, replicates, players, dim\)"),
        ({"population": lambda rng, reps, m, dim, r=2: 0}, "the key r shadows the setting r"),
        ({"population": lambda rng, reps, m, dim: np.ones((m, dim))}, r"returned shape \(3, 1\)"),
        ({"population": {"name": twins, "gap": 1e15}}, "rounding would hide the noise"),
        ({"population": {"name": twins, "gaps": 1}}, "gaps"),
    ],
)
def test_what_has_no_meaning_beside_a_population_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        sim.simulate(SIZES, **{"population": twins, "replicates": 100, "jobs": 1, **keys})


def test_a_population_sweeps_on_the_command_line_and_its_stored_results_are_probed(run, monkeypatch):
    Path("mine.py").write_text(
        "import os\n"
        "def spread(rng, replicates, players, dim, k=1, unused=7):\n"
        "    return k * float(os.getenv('WIDTH')) * rng.standard_normal((replicates, players, dim))\n"
    )
    words = "sizes=[10,10] r=10 methods=[uniform] population=mine.py:spread population.k=[1,3] replicates=4000 jobs=1"
    for width in (1, 2):
        monkeypatch.setenv("WIDTH", str(width))
        table = run(words).table
        assert table["population.k"].tolist() == [1, 1, 3, 3]
        assert set(table["population.unused"]) == {7}
        expected = 0.5 + (width * table["population.k"]) ** 2 / 2
        assert (abs(table["measured"] - expected) < 4 * table["se"]).all()


def test_an_edit_of_a_population_does_not_move_its_draws():
    def first(rng, replicates, players, dim):
        return rng.standard_normal((replicates, players, dim))

    def second(rng, replicates, players, dim):
        return 1 * rng.standard_normal((replicates, players, dim))

    second.__name__ = "first"
    one, other = (sim.losses(SIZES, population=f, methods="uniform", replicates=64, jobs=1) for f in (first, second))
    assert np.array_equal(one, other)


@pytest.mark.parametrize("key", ["prior", "noise", "noise_variance"])
def test_scipys_distributions_are_scaled_to_the_stated_variances(key):
    histogram = stats.rv_histogram(([3, 1], [0, 1, 5]), density=False)
    given = [stats.beta(8, 2), stats.poisson(3, 1), histogram]
    table = sim.simulate(SIZES, sigma2=2, mu_e=20, methods=["uniform"], **{key: given}, **QUICK)
    assert table[key].unique().tolist() == ["beta(a=8 b=2)", "poisson(mu=3 loc=1)", "rv_histogram()"]
    assert set(table["verdict"]) == {"agree"}


def test_scipys_shape_is_what_is_drawn():
    draws = resolve_distribution("prior", stats.beta(8, 2)).draw(np.random.default_rng(0), (50_000,))
    assert stats.skew(draws) == pytest.approx(stats.beta(8, 2).stats("s"), abs=0.05)
    # Half of the players have no noise at all.
    losses = sim.losses([5], noise_variance=stats.bernoulli(0.5), methods="local", replicates=4000, jobs=1)
    assert np.mean(losses < 1e-20) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("key", "heavy", "light"),
    [
        ("prior", stats.t(4.5), stats.t(5)),
        ("noise", stats.lognorm(1), stats.expon()),
        ("noise", stats.invweibull(3), stats.invweibull(50)),
        ("noise_variance", stats.lognorm(1.5), stats.gamma(1)),
    ],
)
def test_the_guard_on_tails_follows_the_distributions_own_moments(key, heavy, light):
    table = sim.simulate(SIZES, methods=["uniform"], **{key: [heavy, light]}, replicates=1000, jobs=1)
    assert table["reason"].str.contains("too heavy a tail").tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"prior": stats.cauchy()}, "no finite variance"),
        ({"noise": stats.t(2)}, "no finite variance"),
        ({"noise": stats.invweibull(1.5)}, "no finite variance"),
        ({"noise_variance": stats.norm(5)}, "can be negative"),
        ({"prior": stats.multivariate_normal([0, 0])}, "of one variable"),
        ({"prior": stats.beta(-1, 2)}, "does not allow"),
        ({"prior": stats.bernoulli(1)}, "never varies"),
        ({"prior": {"name": "scipy.stats.beta", "a": 8}}, "takes prior.a, prior.b"),
        ({"prior": {"name": "laplace", "a": 8}}, "prior.a does not apply to prior=laplace"),
    ],
)
def test_a_distribution_that_the_model_cannot_have_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        sim.simulate(SIZES, **keys)


def test_a_frozen_distribution_is_stored_as_it_is_typed_and_tops_up(run):
    keys = {"prior": stats.beta(8, 2), "noise_variance": stats.gamma(2)}
    sim.run(sizes=SIZES, r=10, **keys, replicates=1000, out="run", report=False, jobs=1)
    assert yaml.safe_load(Path("run/config.yaml").read_text())["prior"] == {"name": "scipy.stats.beta", "a": 8, "b": 2}
    topped_up = run("replicates=2000 report=false").table
    typed = "prior=scipy.stats.beta prior.a=[8,2] prior.b=2 noise_variance=scipy.stats.gamma noise_variance.a=2"
    fresh = run(f"sizes=[10,20,30] r=10 {typed} replicates=2000 report=false jobs=1", out="typed").table
    assert topped_up["measured"].tolist() == fresh.loc[fresh["prior.a"] == 8, "measured"].tolist()


@pytest.mark.parametrize("task", ["mean", sim.Regression(covariance=[[1, 0.999], [0.999, 1]])])
def test_without_noise_rounding_decides_nothing(task):
    def own(members):
        return members.estimates * 3 / 3

    own.theory = own.tail = lambda sizes: 0
    own.bound = lambda sizes: 1e-40
    methods = ["local", "uniform", "coarse", "fine", own]
    table = sim.simulate(SIZES, mu_e=0, task=task, methods=methods, baseline="local", measures="variance", **QUICK)
    assert set(table["verdict"]) == {"agree"}
    assert "disagree" not in set(table["variance_verdict"])
    is_uniform = table["method"] == "uniform"
    assert set(table["comparison"][is_uniform]) == {"worse"}
    assert set(table["comparison"][~is_uniform & (table["judged"] != "tail")]) == {"same"}
    assert set(table.loc[table["method"] == "local", "theory"]) == {0}


def test_without_noise_a_false_theorem_is_still_caught():
    table = sim.simulate(SIZES, mu_e=0, methods=[with_theorems(theory=lambda sizes: 0)], **QUICK)
    assert set(table["verdict"]) == {"disagree"}


@pytest.mark.parametrize(
    "call",
    [
        lambda: sim.Game(SIZES, mu_e=0),
        lambda: sim.measure_game(SIZES, mu_e=0),
        lambda: sim.simulate(SIZES, mu_e=0, partition="optimal"),
        lambda: sim.simulate(SIZES, mu_e=0, sigma2=0),
        lambda: sim.simulate(SIZES, mu_e=0, r=10),
        lambda: sim.simulate(SIZES, mu_e=0, methods="fine_estimated"),
        lambda: sim.simulate(SIZES, mu_e=0, methods="fine", population=twins),
        lambda: sim.simulate(SIZES, mu_e=0, methods="fine", clusters=2, correlation=1),
        lambda: sim.simulate(SIZES, mu_e=0, offsets=[0, 1, 1e9]),
    ],
)
def test_what_needs_noise_is_refused_without_it(call):
    with pytest.raises(InputError, match="mu_e"):
        call()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("study=game mu_e=0", "mu_e"),
        ("study=game errors=measured mu_e=0", "mu_e"),
        ("study=strategy actions=[5,9] mu_e=0", "mu_e"),
        ("study=game population=mine.py:f", "errors=measured"),
        ("study=strategy actions=[5,9] errors=measured population=mine.py:f", "population"),
    ],
)
def test_a_game_refuses_what_it_cannot_take(run, words, cause):
    result = run(f"sizes=[5,9] {words}")
    assert result.status == 2
    assert cause in result.err
