"""Traits, methods that draw, privacy and offsets, bounds, and batched fits."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from examples.ditto import ditto, ditto_error
from examples.plugins import private
from sim.model.traits import Particulars
from sim.theory.errors import matrix_errors, particular_errors
from sim.theory.weights import UNIFORM, coalition_shares
from tests.helpers import measured, same_bits

SIZES = [10, 20, 30]
EPSILON = {"epsilon": [1, 2, 4]}


@pytest.mark.parametrize(
    ("method", "keys", "printed"),
    [
        ("uniform", {"r": 10, "privacy": 1}, "19/12 7/6 25/36"),
        ("fine", {"r": 10, "privacy": 1}, "64/93 37/90 26/89"),
        ("uniform", {"mu_e": 10, "sigma2": 0, "offsets": [0, 1, 3]}, "127/36 31/36 55/36"),
    ],
)
def test_the_worked_errors_exact_and_measured(method, keys, printed):
    expected = list(map(Fraction, printed.split()))
    assert list(sim.expected_errors(SIZES, method=method, exact=True, **keys)) == expected
    assert list(sim.Game(SIZES, method=method, **keys).errors("grand", exact=True)) == expected
    table = sim.simulate(SIZES, methods=[method], **keys)
    assert list(table["theory"]) == pytest.approx(expected)
    assert set(table["verdict"]) == {"agree"}
    drawn = sim.measure_game(SIZES, method=method, **keys).errors("grand")
    np.testing.assert_allclose(drawn, table["theory"], atol=4 * table["se"].max())


@pytest.mark.parametrize("given", [{}, {"w": [0.2, 0.5, 0.9, 0]}, {"v": np.full((4, 4), 0.25)}], ids=["best", "w", "v"])
def test_every_departure_at_once_agrees_in_regression(given):
    task = sim.Regression(covariance=[[2, 0.5], [0.5, 1]])
    keys = {"privacy": [0, 1, 0.2, 3], "offsets": [0, 1, -1, 0.5], "clusters": [0, 1, 0, 0], "correlation": 0.7}
    table = sim.simulate([12, 20, 30, 15], 10, task=task, noise_spread=3, feature_spread=2, **keys, **given)
    assert set(table["verdict"]) == {"agree"}
    assert (abs(table["measured"] - table["standard"]) > 10 * table["se"]).sum() >= 12


def test_the_linear_form_is_the_matrix_form():
    rng = np.random.default_rng(0)
    n, e, sent, offsets, actual = rng.uniform(1, 9, (5, 6))
    given = Particulars({}, sent, offsets, 1.5, np.array([0, 2, 0, 0, 2, 1]), 0.6, actual)
    shares = coalition_shares(UNIFORM, n, e, 2.0, None, sent)
    v = shares.apply(np.eye(6))
    np.testing.assert_allclose(particular_errors(UNIFORM, n, e, 2.0, given), matrix_errors(v, e, 2.0, given))


def test_players_of_one_size_are_told_apart_by_their_traits():
    assert sim.Game([5, 5, 5], 10, offsets=[0, 9, 0]).optimal() == ((0, 2), (1,))
    assert sim.Game([5, 5, 5], 10, privacy=[50, 0, 0]).optimal() == ((0,), (1, 2))


def test_traits_reach_methods_theorems_and_preferences_and_label_the_rows():
    def scaled(members):
        assert list(members.traits["epsilon"]) == [EPSILON["epsilon"][i] for i in members.players]
        return (
            members.estimates
            + members.rng.standard_normal(members.estimates.shape) / members.traits["epsilon"][:, None]
        )

    scaled.theory = lambda sizes, local_errors, bias, epsilon: local_errors + 1 / epsilon**2
    table = sim.simulate(SIZES, 10, methods=[scaled], traits=EPSILON, partition=[[0, 2], [1]])
    assert list(table["theory"]) == pytest.approx([2, 1 / 2, 1 / 3 + 1 / 16])
    scaled.alone = True
    alone = sim.simulate(SIZES, 10, methods=[scaled], traits=EPSILON, partition=[[0, 2], [1]])
    assert alone["theory"][1] == 3 / 4
    assert set(table["verdict"]) | set(alone["verdict"]) == {"agree"}
    assert list(table["epsilon"]) == [1, 2, 4]
    assert sim.Game(SIZES, 10, method=scaled, traits=EPSILON).errors("local", exact=True)[1] == Fraction(3, 4)
    game = sim.Game(
        SIZES, 1000, traits=EPSILON, preference=lambda player, errors, epsilon: (epsilon[player] - 3) * len(errors)
    )
    assert game.deviation("grand").players == (2,)


def test_a_methods_draws_repeat_and_move_no_record(run):
    keys = {"sizes": SIZES, "r": 10, "traits": EPSILON, "replicates": 40_000}
    plain = sim.simulate(SIZES, 10, methods=["fine"], replicates=40_000)
    one = sim.simulate(methods=[private], jobs=1, **keys)
    both = sim.simulate(methods=["fine", private], jobs=2, **keys)
    assert same_bits(both[:3], plain)
    assert same_bits(both[3:], one)
    sim.run(keys, methods=[private], replicates=20_001, out="run", report=False)
    assert same_bits(sim.run(keys, methods=[private], out="run", report=False).table, one)
    noisy = sim.simulate(SIZES, 10, methods=["local", "fine"], privacy=1, replicates=40_000)
    assert list(measured(noisy, "local")) == pytest.approx(
        sim.simulate(SIZES, 10, methods=["local"], replicates=40_000)["measured"]
    )
    assert "epsilon" not in plain


def test_a_method_may_draw_on_real_records():
    def jittered(members):
        return members.estimates + members.rng.standard_normal(members.estimates.shape)

    keys = {"study": "evaluate", "data": "example", "outcome": "age", "methods": [jittered], "splits": 2}
    first = sim.run(keys).table
    assert first.equals(sim.run(keys).table)
    assert first.query("method == 'jittered'")["diff"].all()


@pytest.mark.parametrize(
    ("kind", "factor", "verdict"),
    [("theory", 0.98, "disagree"), ("bound", 0.98, "disagree"), ("bound", 1, "agree"), ("bound", 3, "agree")],
)
def test_a_bound_is_judged_on_one_side(kind, factor, verdict):
    def method(members):
        return ditto(members)

    setattr(method, kind, lambda sizes, local_errors, bias: factor * ditto_error(sizes, local_errors, bias))
    found = sim.run(sizes=SIZES, r=10, methods=["local", method], replicates=400_000)
    assert list(found.table["verdict"]) == ["agree"] * 3 + [verdict] * 3
    if kind == "bound":
        assert list(found.table["judged"]) == ["equal"] * 3 + ["at most"] * 3
        assert list(found.table["tightness"][3:]) == pytest.approx([1 / factor] * 3, rel=0.01)
        assert "tightness" in found.figures
        assert (found.summary["largest_z"] < 4) == (verdict == "agree")
        with pytest.raises(sim.InputError, match="only a bound"):
            sim.Game(SIZES, 10, method=method)


def test_a_theorem_that_does_not_name_the_offsets_is_not_held_to_them():
    assert set(sim.simulate(SIZES, 10, methods=[ditto], offsets=[0, 1, 3], replicates=2000)["verdict"]) == {"no_theory"}
    with pytest.raises(sim.InputError, match="offsets, which its theorem does not name"):
        sim.Game(SIZES, 10, method=ditto, offsets=[0, 1, 3])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"traits": {"epsilon": [1, 2]}}, "traits.epsilon has 2 values for 3 players"),
        ({"traits": {"epsilon": "high"}}, "traits.epsilon must be a finite number"),
        ({"traits": {"lam": 1}, "methods": [ditto]}, "trait lam shadows the setting lam of method ditto"),
        ({"traits": {"r": 1}}, "traits.r would shadow"),
        ({"privacy": -1}, "privacy must be between 0"),
        ({"privacy": 1, "methods": ["fedavg"]}, "privacy does not apply to method fedavg"),
        ({"privacy": 1, "methods": [ditto]}, "privacy does not apply to method ditto"),
        ({"methods": [private], "traits": {"eps": 1}}, "epsilon"),
    ],
)
def test_bad_traits_are_refused_by_name(keys, message):
    with pytest.raises(sim.InputError, match=message):
        sim.simulate(SIZES, 10, replicates=10, **keys)


def test_traits_are_swept_on_the_command_line(run):
    table = run("-m sizes=[10,20] methods=[uniform] privacy=0,1 traits.age=[1,2] replicates=10").table
    assert table[["privacy", "age"]].values.tolist() == [[0, 1], [0, 2], [1, 1], [1, 2]]
    assert run().table.equals(table)


class OneByOne:
    dim = 1

    def draw(self, rng, theta, n, noise_variance):
        y = theta + np.sqrt(noise_variance)[:, None] * rng.standard_normal((len(theta), n))
        return np.ones((*y.shape, 1)), y

    def fit(self, x, y):
        if (y[..., 0] > 9).any():
            raise ValueError
        return y.mean(axis=-1, keepdims=True)

    def loss(self, models, theta):
        return ((models - theta) ** 2).sum(axis=1)


@pytest.mark.filterwarnings("ignore:.*a fit failed")
@pytest.mark.parametrize("r", [1, 10])
def test_a_batched_task_or_learner_gives_what_one_by_one_gives(r):
    def median(x, y):
        return np.median(y, axis=-1)

    def many(x, y):
        assert y.ndim == 2
        return median(x, y)

    many.batched = True
    batched = type("OneByOne", (OneByOne,), {"batched": True})
    for keys in ([{"task": OneByOne}, {"task": batched}], [{"learner": median}, {"learner": many}]):
        slow, quick = (sim.simulate(SIZES, r, methods=["uniform"], replicates=1500, **each) for each in keys)
        pd.testing.assert_frame_equal(quick[["measured", "se", "failed"]], slow[["measured", "se", "failed"]])
        assert slow["failed"].any() == (r == 10 and "task" in keys[0])


def test_the_recipes_on_privacy(run):
    result = run("experiment=privacy_personalisation replicates=20000")
    assert result.status == 0
    assert set(result.table["verdict"]) == {"agree"}
    assert list(result.table.dropna()["lam"]) == [0.5, 1.5, 9.5]
    games = run("experiment=privacy_anarchy", "games").table.query("sizes == '[1, 8, 15]'")
    assert games["optimal"].iloc[0] != games["optimal"].iloc[-1]
    assert Path("games/figures/price_vs_privacy.csv").exists()
