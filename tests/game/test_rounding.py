"""One rule for users' numbers: floats and their fractions give the same answers."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import sim
from sim.support.exactness import Exact, Rounding

NOTIONS = ("rational", "nash", "individual", "core", "strict_core")


def constants(seed, count):
    """Small fractions, which often tie and cancel, in one of several units."""
    rng = random.Random(seed)
    unit = rng.choice([1, 1, 1000, Fraction(1, 1000)])
    return [unit * Fraction(rng.choice([-3, -2, -1, 1, 2, 3, 6]), rng.choice([10, 10, 3, 5])) for _ in range(count)]


def answers(game):
    return [(list(game.stable(notion)), game.prices(notion)) for notion in NOTIONS], game.cheapest()


@pytest.mark.parametrize("seed", range(30))
def test_a_loss_in_floats_gives_the_game_of_its_fractions(seed):
    sizes = random.Random(seed).choices([1, 2, 3], k=4)

    def game(number, size):
        a, b, c = map(number, constants(seed, 3))

        def loss(coalition, sizes):
            total = sum(size(sizes[i]) for i in coalition)
            return [a / total + b * len(coalition) - c * size(sizes[i]) + b for i in coalition]

        return sim.Game.from_function(loss, sizes)

    expected = answers(game(Fraction, int))
    assert answers(game(float, lambda n: n)) == expected
    assert answers(game(float, float)) == expected


@pytest.mark.parametrize("seed", range(60))
def test_a_strategic_loss_in_floats_gives_the_game_of_its_fractions(seed):
    def solved(number):
        a, b = map(number, constants(seed, 2))
        vast = [math.inf, 10**18, None][seed % 3]

        def loss(actions):
            if vast and sum(actions) == 6:
                return [vast] * 3
            return [a - 3 * b / sum(actions) if own else 0 for own in actions]

        game = sim.StrategicGame([[0, 1, 2]] * 3, loss)
        return game.equilibria(), game.prices()

    assert solved(float) == solved(Fraction)


@pytest.mark.parametrize(
    "losses",
    [[10**15 + 1, 10**15, math.inf], [10**30 + 1, 10**30, 0.5e31], [0.002, 0.001, 1e18], [2e-20, 1e-20, 1.0]],
)
def test_numbers_that_differ_do_not_tie(losses):
    assert sim.StrategicGame([[0, 1, 2]], lambda a: [losses[a[0]]]).equilibria() == [(1,)]


def test_roots_that_differ_by_rounding_are_one_number():
    rounding = Rounding()
    pairs = [(math.sqrt(k * 9 / 49), math.sqrt(k) / 7 * 3) for k in range(1, 3000)]
    assert any(x != y for x, y in pairs)
    assert all(rounding.read(x) == rounding.read(y) for x, y in pairs)
    assert len({rounding.read(x) for x, _ in pairs}) == len(pairs)


@pytest.mark.parametrize("operation", ["+", "-", "*", "/", "//", "%", "<", "<=", "==", "!=", ">=", ">"])
def test_an_exact_number_treats_a_literal_as_its_fraction(operation):
    apply = eval(f"lambda x, y: x {operation} y")
    for seed in range(50):
        x, y = constants(seed, 2)
        for other in (float(y), np.float64(y), y, Exact(y)):
            assert Fraction(apply(Exact(x), other) * 1) == apply(x, y)
            assert Fraction(apply(other, Exact(x)) * 1) == apply(y, x)
    assert type(Exact(1, 3) * math.pi) is float
    assert 0.9 ** Exact(10**9) == 0


@pytest.mark.parametrize("start", [lambda n: n, lambda n: n.astype(float)])
def test_a_theorem_in_floats_has_the_ties_of_uniform_federation(start):
    def method(members):
        return members.estimates

    def theory(sizes, e, b):
        w = start(sizes) / sizes.sum()
        each = w**2 * (e + b)
        return w**2 * e + b * (1.0 - w) ** 2 + each.sum() - each

    method.theory = theory
    assert answers(sim.Game([7] * 4, 7, method=method)) == answers(sim.Game([7] * 4, 7))


def test_a_preference_and_a_cost_in_floats_keep_ties():
    def mixed(player, errors):
        return 0.7 * errors[player] + 0.3 * sum(errors.values()) / len(errors)

    def mean(errors, sizes):
        return (errors * 0.1 * sizes).sum() / sizes.sum() * 10

    assert answers(sim.Game([7] * 5, 7, preference=mixed, cost=mean)) == answers(sim.Game([7] * 5, 7))


def local_cost(game):
    return game.r / sum(game.sizes) * len(game.sizes)


@pytest.mark.parametrize(
    "check",
    [
        lambda game: (local_cost(game), game.cost("local")),
        lambda game: game.cost("local") == local_cost(game),
        lambda game: (abs(game.cost("local") - local_cost(game)), 0),
        lambda game: (np.sqrt(game.cost("local")) ** 2 / local_cost(game) - 1.0, 0),
    ],
)
def test_rounding_refutes_no_claim(check):
    assert sim.check_claims(sim.Claim("mine.equal", check), games=100, jobs=1)[0].status == "holds"


def test_a_fraction_over_its_bound_refutes_a_claim_however_near():
    claim = sim.Claim("mine.near", lambda game: (game.exact_r + Fraction(1, 10**40), game.exact_r))
    assert sim.check_claims(claim, games=5, jobs=1)[0].status == "refuted"


@pytest.mark.parametrize(
    "premise",
    [lambda game: [game.r > 5, game.r < 50], [lambda game: game.r > 5, lambda game: game.r < 50]],
)
def test_a_premise_may_be_a_list(premise):
    claim = sim.Claim("mine.within", lambda game: 5 < game.r < 50, premise)
    assert sim.check_claims(claim, games=50, jobs=1)[0].status == "holds"
