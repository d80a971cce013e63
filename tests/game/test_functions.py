"""A game from a user's loss; and claims, searches and proofs about a user's own loss or method."""

import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import sim
from examples.ditto import ditto
from sim.game.base import game_probe
from sim.game.concepts.answers import NOTIONS
from sim.game.errors.function import resolve_loss
from sim.game.game import PlainFunctionGame
from sim.model.partition import all_coalitions, all_partitions
from tests.game.brute import BruteTable
from tests.sites.test_estimation import SHARED

EXAMPLE = Path(__file__).parents[2] / "examples" / "fedcollab.py"


def uniform(coalition, sizes, r):
    n = sizes[list(coalition)]
    return (r + (n * n).sum() / n.sum() - 2 * n) / n.sum() + 1


def test_the_papers_game_as_a_function_has_its_ties():
    for sizes in ([10, 10, 10], [1, 8, 15]):
        ours, papers = sim.Game.from_function(uniform, sizes, 10), sim.Game(sizes, 10)
        for notion in NOTIONS:
            assert ours.prices(notion) == papers.prices(notion)


@pytest.mark.parametrize("seed", range(24))
def test_random_losses_rich_in_ties_agree_with_brute_force(seed):
    rng = random.Random(seed)
    players = 2 + seed % 4
    levels = [Fraction(k - seed % 3 * 2, 3) + (seed % 5 == 0) * Fraction(k % 2, 10**30) for k in range(1, 5)]
    table = {coalition: rng.choices(levels, k=len(coalition)) for coalition in all_coalitions(players)}
    sizes = rng.choices([1, 2], k=players)
    as_floats = seed % 2 and seed % 5
    game = sim.Game.from_function(lambda coalition: np.array(table[coalition], float if as_floats else object), sizes)

    def losses(partition):
        return {i: loss for coalition in partition for i, loss in zip(coalition, table[coalition], strict=True)}

    partitions = list(all_partitions(players))
    costs = {each: sum(sizes[i] * loss for i, loss in losses(each).items()) for each in partitions}
    assert game.optimal() == min(partitions, key=costs.get)
    plain = PlainFunctionGame(resolve_loss(table.get), tuple(sizes), None)
    oracle = BruteTable(sizes, table, lambda player, errors: errors[player])
    for notion in NOTIONS:
        stable = [each for each in partitions if oracle.is_stable(each, notion)]
        assert list(game.stable(notion)) == stable
        assert [game.deviation(each, notion) for each in partitions] == [
            plain.deviation(each, notion) for each in partitions
        ]
        prices = game.prices(notion)
        if stable and min(costs.values()) > 0:
            assert prices.anarchy == max(map(costs.get, stable)) / min(costs.values())
        if stable and min(costs.values()) < 0:
            assert (prices.anarchy, game.price_of_stability(notion), prices.worst) == (
                None,
                None,
                max(stable, key=costs.get),
            )
            assert "below 0" in prices.reason


def test_losses_that_cancel_still_give_the_exact_optimum():
    big = 10**17
    table = {(0,): [big], (1,): [-big], (2,): [3], (0, 1): [big + 1, -big], (0, 1, 2): [big - 7, 9 - big, 0]}
    assert sim.Game.from_function(lambda c: table.get(c, [big] * len(c)), [1, 1, 1]).optimal() == ((0, 1, 2),)


@pytest.mark.parametrize(
    ("loss", "keys", "message"),
    [
        (
            lambda coalition: 1 / (2 - len(coalition)) * np.ones(len(coalition)),
            {},
            r"for \(0, 1\), raised ZeroDivision",
        ),
        (lambda coalition: [np.nan] * len(coalition), {}, "returned NaN"),
        (lambda coalition: [1], {}, r"for \(0, 1\), returned 1 numbers; it must return 2"),
        (lambda coalition: 1, {}, "must return a list"),
        (lambda coalition, c=1: [c], {"traits": {"c": 2}}, "trait c shadows the setting c"),
        (lambda coalition: [1], {"d": 2}, "argument 'd'"),
        (lambda coalition: [1], {"r": 2}, "r does not apply"),
        (uniform, {}, "give r"),
    ],
)
def test_a_bad_loss_is_named(loss, keys, message):
    with pytest.raises(sim.InputError, match=message):
        sim.Game.from_function(loss, [1, 2, 3], **keys).optimal()


def test_a_losss_settings_are_swept(run):
    result = run(f"study=game loss={EXAMPLE}:loss loss.c=[0.1,10,400] sizes=[900,900,40,40,40,40] cost=unweighted")
    assert list(result.table["loss.c"]) == [0.1, 10, 400]
    assert list(result.table["optimal"].iloc[[0, 2]].str.count(r"\[")) == [7, 2]
    assert run().table.equals(result.table)
    assert "nan" not in result.out


def test_a_study_says_why_there_is_no_price():
    found = sim.run(
        study="game", sizes=[1, 2], loss=lambda c, gain: [-gain[i] * len(c) for i in c], traits={"gain": [1, 2]}
    )
    assert found.table["price_of_anarchy"].isna().all()
    assert "below 0" in found.table["price_reason"][0]
    assert "no price of anarchy" in found.text


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "data").exists(), reason="the public data sets are not part of the project")
@pytest.mark.parametrize(
    ("name", "large", "small", "c", "total"),
    [
        ("fmnist", 2100, 14, 10, 11.7075),
        ("rotated-cifar10", 2500, 340, 10, 3.3214),
        ("coarse-cifar100", 2500, 120, 8, 4.1101),
    ],
)
def test_fedcollabs_games(name, large, small, c, total):
    distances = np.loadtxt(SHARED / "data" / "fedcollab" / f"{name}.csv", delimiter=",")

    def loss(coalition, sizes):
        members = list(coalition)
        n = sizes[members]
        return c / np.sqrt(n.sum()) + distances[members][:, members] @ n / n.sum()

    game = sim.Game.from_function(loss, [large] * 10 + [small] * 10, cost="unweighted")
    theirs = (tuple(range(5)), tuple(range(5, 10)), tuple(range(10, 20)))
    assert game.optimal() == theirs
    assert round(20 * game.cost(theirs), 4) == total
    assert [game.deviation(theirs, notion) is None for notion in ("core", "individual", "nash")] == [
        True,
        True,
        "rotated" in name,
    ]


def test_claims_and_searches_take_a_method_or_a_loss():
    def small_price(game):
        return game.prices().anarchy, Fraction(21, 20)

    papers, of_loss = sim.check_claims(
        [sim.Claim("a", small_price), sim.Claim("b", small_price, loss=uniform)], games=150
    )
    assert (of_loss.status, of_loss.sizes, of_loss.r) == ("refuted", papers.sizes, papers.r)
    (own,) = sim.check_claims(
        sim.Claim("c", lambda game: game.fairness().rational, methods=[{"name": ditto, "lam": 2}]), games=50
    )
    assert "under ditto lam=2" in own.witness
    assert sim.search(3, loss=uniform, budget=150).exact == sim.search(3, budget=150).exact
    found = sim.search(3, method=ditto, budget=50)
    assert found.exact == sim.Game(found.sizes, found.r, method=ditto).prices().anarchy


def test_a_search_for_a_loss_can_be_replayed(run):
    Path("mine.py").write_text(
        "def loss(coalition, sizes, c=1):\n"
        "    return [c / len(coalition) + sizes[i] % 3 * len(coalition) for i in coalition]\n"
    )
    row = run("study=search players=3 budget=30 loss=mine.py:loss loss.c=[2,5]").table.iloc[1]
    assert run(row["replay"].removeprefix("sharesim "), "again").table["price_of_anarchy"][0] == row["price_of_anarchy"]


def test_a_users_theorem_is_proved_for_any_number_of_players():
    def gains(c):
        return c.error(0) <= c.alone(0)

    proved = sim.prove(gains, lambda c: 4 * c.n[0] <= c.r, method=ditto)
    assert proved.status == "proved"
    assert "any number" in proved.reason
    refuted = sim.prove(gains, method=ditto)
    assert refuted.game.errors("grand")[0] > refuted.game.errors("local")[0]

    def pooled(members):
        return members.estimates

    pooled.theory = lambda sizes, local_errors, bias: (sizes.sum() - sizes) * bias
    assert "any number" in sim.prove(lambda c: c.error(0) <= c.total + c.alone(0), method=pooled).reason
    # It is true of up to three players, and false of more.
    assert sim.prove(lambda c: c.total**2 <= 3 * c.squares, method=ditto).status == "refuted"


def test_code_that_cannot_be_followed_for_any_number_is_proved_only_for_a_stated_number():
    def counted(members):
        return members.estimates

    counted.theory = lambda sizes, local_errors, bias: local_errors * (1 if len(sizes) < 50 else 2)
    for keys in ({"method": counted}, {"loss": uniform}):
        statement = (lambda c: c.error(0) <= c.alone(0), lambda c: 2 * c.n[0] <= c.r)
        assert sim.prove(*statement, **keys).status == "unknown"
        assert "up to 3 players" in sim.prove(*statement, players=3, **keys).reason
        assert sim.prove(*statement, players=3, **keys).status == "proved"
        (claim,) = sim.check_claims(sim.Claim("mine", sim.Inequality(*statement, **keys)), games=20)
        assert claim.evidence == "sampled"
    assert sim.prove(lambda c: c.error(0) <= c.alone(0), loss=uniform).status == "refuted"


@pytest.mark.parametrize("players", [8, 12])
def test_a_probe_sees_a_change_to_any_one_pair(players):
    def probe(odd):
        return game_probe(sim.Game.from_function(lambda members: [1 + (members == odd)] * len(members), [1] * players))

    assert not any(np.array_equal(probe(()), probe((i, players - 1))) for i in range(players - 1))
