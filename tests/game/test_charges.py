import itertools
import random
from fractions import Fraction

import pytest

import sim
from tests.game.brute import Brute


def test_the_smallest_of_1_8_15_gets_the_whole_saving():
    charges = sim.Game([8, 1, 15], 10).charges()
    assert list(charges.shares) == [0, Fraction(74, 9), 0]
    assert charges.saving == Fraction(74, 9)
    assert charges.partition == ((0, 1), (2,))
    assert sum(charges.payments) == 0


@pytest.mark.parametrize("seed", range(12))
def test_no_set_pays_more_than_a_brute_force_finds_it_needs(seed):
    rng = random.Random(seed)
    sizes = rng.choices([1, 2, 3, 5, 9, 10, 11, 40], k=5)
    amounts = sim.Game(sizes, 10).charges().amounts
    for count in range(1, 6):
        for players in itertools.combinations(range(5), count):
            theirs = [sizes[i] for i in players]
            needed = Brute(theirs, 10).least_cost() * sum(theirs)
            assert sum(amounts[list(players)]) <= needed
    assert sum(amounts) == needed


def test_charges_keep_the_unit_of_the_errors():
    amounts = sim.Game([1, 8, 15], 10).charges().amounts
    assert list(sim.Game([1, 8, 15], 10, sigma2=3).charges().amounts) == list(3 * amounts)
    assert list(sim.Game([1, 8, 15], mu_e=2, sigma2=0).charges().amounts) == [0, 0, 2]


def test_thousands_of_players_get_exact_charges():
    sizes = random.Random(0).sample(range(1, 10**5), 3000)
    game = sim.Game(sizes, 50_000)
    charges = game.charges()
    assert {type(amount) for amount in charges.amounts} == {Fraction}
    assert charges.saving == (game.cost("local", exact=True) - game.cost(game.optimal(), exact=True)) * sum(sizes)
    assert min(charges.shares) == 0


@pytest.mark.parametrize(
    "setting",
    [
        {"method": "fine"},
        {"task": "regression"},
        {"cost": "unweighted"},
        {"fee": 1},
        {"max_size": 2},
        {"noise_spread": 2},
    ],
    ids=str,
)
def test_charges_are_refused_where_they_are_not_proved(setting):
    with pytest.raises(sim.InputError, match="proved only for"):
        sim.Game([10, 20, 30], 10, **setting).charges()
