"""Every answer of the exact game equals the brute force's, on games rich in ties."""

import random
from fractions import Fraction

import pytest

import sim
from sim.game.concepts.answers import NOTIONS
from sim.model.partition import tie_order
from tests.game.brute import Brute, partitions


def tied_game(seed):
    rng = random.Random(seed)
    r, dim = rng.choice([2, 4, 6, 10, 12, Fraction(15, 2), 60]), rng.choice([None, None, None, 1, 2])
    pool = [1, 2, 3, int(r), int(r), max(int(r) // 2, 1), int(2 * r), rng.randint(1, 40), rng.randint(1, 400)]
    sizes = [rng.choice(pool) + (dim + 1 if dim else 0) for _ in range(rng.randint(1, 6))]
    if rng.random() < 0.2:
        r += Fraction(rng.choice([-1, 1]), 10**17)
    method = rng.choice(["uniform"] * 5 + ["coarse", "coarse", "fine", "local"])
    cost = rng.choice(["weighted", "weighted", "unweighted", "worst_off"])
    task = sim.Regression(dim) if dim else "mean"
    sigma2 = rng.choice([1, 1e-8, 1e8])
    return (sim.Game(sizes, r, sigma2, method=method, task=task, cost=cost), Brute(sizes, r, method, dim, cost), sigma2)


@pytest.mark.parametrize("seeds", [range(k, k + 50) for k in range(0, 300, 50)], ids=str)
def test_every_answer_is_the_brute_forces(seeds):
    for seed in seeds:
        game, brute, sigma2 = tied_game(seed)
        everything = sorted(partitions(brute.players), key=tie_order)
        optimal = min(everything, key=brute.cost)
        assert game.optimal() == optimal, seed
        assert game.cost(optimal, exact=True) == brute.cost(optimal) * Fraction(str(sigma2))
        for notion in NOTIONS:
            stable = [p for p in everything if brute.is_stable(p, notion)]
            assert list(game.stable(notion)) == stable, (seed, notion)
            assert [p for p in everything if game.deviation(p, notion) is None] == stable, (seed, notion)
            prices = game.prices(notion)
            assert prices.count == len(stable)
            assert prices.worst == max(stable, key=brute.cost, default=None)
            assert prices.best == min(stable, key=brute.cost, default=None)
            assert prices.anarchy == (brute.cost(prices.worst) / brute.cost(optimal) if stable else None)
            assert prices.stability == (brute.cost(prices.best) / brute.cost(optimal) if stable else None)


def test_a_witness_is_a_real_move_with_its_errors():
    witnesses = 0
    for seed in range(40):
        game, brute, sigma2 = tied_game(seed)
        for partition in list(partitions(brute.players))[:20]:
            for notion in NOTIONS:
                if move := game.deviation(partition, notion):
                    before, after = brute.errors(partition), brute.errors(move.apply(partition))
                    gains = [before[i] - after[i] for i in move.players]
                    assert min(gains) > 0 or (notion == "strict_core" and min(gains) == 0 < max(gains))
                    assert move.before == pytest.approx([before[i] * sigma2 for i in move.players], rel=1e-12, abs=0)
                    assert move.after == pytest.approx([after[i] * sigma2 for i in move.players], rel=1e-12, abs=0)
                    witnesses += 1
    assert witnesses > 500


def test_rational_prices_by_subsets_match_the_listing():
    game = sim.Game([1, 1, 2, 2, 3, 5, 5, 9, 14, 14, 30], r=6)
    costs = [game.cost(p, exact=True) for p in game.stable("rational")]
    prices = game.prices("rational")
    assert game.cost(prices.worst, exact=True) == max(costs)
    assert game.cost(prices.best, exact=True) == min(costs)


def test_a_true_tie_is_a_tie_and_the_sixteenth_digit_is_a_difference():
    assert len(list(sim.Game([10] * 4, r=10).stable("core"))) == 15
    assert list(sim.Game([10] * 4, r=10.000000000000002).stable("core")) == [((0, 1, 2, 3),)]
    assert list(sim.Game([10] * 4, r=9.999999999999998).stable("core")) == [((0,), (1,), (2,), (3,))]


def test_typed_decimals_are_exact():
    assert sim.Game([1], r=0.1).errors("local", exact=True)[0] == Fraction(1, 10)
    assert len(list(sim.Game([3] * 3, sigma2=0.1, mu_e=0.3).stable("nash"))) == 5
