"""Strategic games from a user's function."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import sim
from sim.game.strategy.space import ChoiceSpace


def brute_equilibria(actions, loss):
    def is_best(choice, player):
        others = (loss((*choice[:player], action, *choice[player + 1 :]))[player] for action in actions[player])
        return loss(choice)[player] <= min(others)

    return [c for c in itertools.product(*actions) if all(is_best(c, player) for player in range(len(actions)))]


def contribution(n):
    return [1 / sum(n) + 0.01 * own if sum(n) else math.inf for own in n]


LEVELS = {
    "whole": [1, 2, 3],
    "floats": [0.5, 0.7, math.inf],
    "finer than floats": [1, 1 + Fraction(1, 10**30), 2],
    "large": [10**17, 10**17 + 1, 10**18],
    "negative": [-2, -1, 0],
}


@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize("alike", [False, True])
def test_random_games_rich_in_ties_agree_with_brute_force(levels, alike):
    without_equilibrium = 0
    for seed in range(25):
        rng = random.Random(seed)
        players = 1 + seed % 4
        actions = [rng.sample("abcd", 3)] * players if alike else [range(rng.randint(1, 4)) for _ in range(players)]
        table = {}

        def loss(choice, table=table, rng=rng):
            keys = [(action, *sorted(choice)) if alike else (i, choice) for i, action in enumerate(choice)]
            return [table.setdefault(key, rng.choice(LEVELS[levels])) for key in keys]

        def cost(choice, loss=loss):
            return math.inf if math.inf in loss(choice) else sum(Fraction(str(each)) for each in loss(choice))

        expected = brute_equilibria(actions, loss)
        everything = list(itertools.product(*actions))
        game = sim.StrategicGame(actions, loss, alike)
        assert game.equilibria() == expected
        assert [choice for choice in everything if game.deviation(choice) is None] == expected
        assert game.optimal() == min(everything, key=cost)
        prices = game.prices()
        assert prices.count == len(expected)
        assert prices.worst == max(expected, key=cost, default=None)
        assert prices.best == min(expected, key=cost, default=None)
        if expected and 0 < cost(prices.optimal) < math.inf:
            assert prices.anarchy == cost(prices.worst) / cost(prices.optimal)
        if expected and cost(prices.optimal) < 0:
            assert prices.anarchy is None
            assert "below 0" in prices.reason
        without_equilibrium += not expected
    assert without_equilibrium < 10


def test_groups_of_alike_players_are_enumerated_once_and_cover_every_choice():
    space = ChoiceSpace([3, 2, 3, 2, 3, 4], "ababac")
    choices = space.enumerate()
    assert len(choices) == space.size == 10 * 3 * 4
    orderings = [each for choice in choices.tolist() for each in space.orderings(choice)]
    assert sorted(orderings) == list(itertools.product(*map(range, space.counts)))
    assert space.count_orderings(choices) == len(orderings)
    pairs = 0
    for rows, players in space.lines():
        pairs += len(rows) * math.comb(rows.shape[1], 2)
        for own_rows, own_players in zip(rows, players, strict=True):
            line, movers = space.line(choices[own_rows[0]], own_players[0])
            assert (line == choices[own_rows]).all()
            assert (movers == own_players).all()
    assert pairs == space.comparisons


@pytest.mark.parametrize("alike", [False, True])
def test_the_contribution_game_in_floats_has_its_exact_price(alike):
    game = sim.StrategicGame([range(13)] * 4, contribution, alike)
    assert len(game.equilibria()) == 286
    assert set(map(sum, game.equilibria())) == {10}
    assert sum(game.optimal()) == 20
    assert game.prices().anarchy == Fraction(5, 4)
    assert str(game.deviation([5, 5, 5, 5])) == "player 0 would change from 5 to 0 (loss 0.1 to 0.0666667)"
    assert game.dynamics([5, 5, 5, 5]).path == ((5, 5, 5, 5), (0, 5, 5, 5), (0, 0, 5, 5))


def test_floats_that_differ_by_rounding_tie():
    assert len(sim.StrategicGame([[0.3, 0.1 + 0.2, 0.3 + 1e-13]], list).equilibria()) == 2


def test_matching_pennies_has_no_equilibrium_and_cycles():
    game = sim.StrategicGame([["H", "T"]] * 2, lambda c: [int(c[0] != c[1]), int(c[0] == c[1])])
    assert game.equilibria() == []
    assert game.prices().anarchy is None
    dynamics = game.dynamics(["H", "H"])
    assert (dynamics.outcome, len(dynamics.moves)) == ("cycle", 4)
    assert [array.tolist() for array in game.to_arrays()] == [[[0, -1], [-1, 0]], [[-1, 0], [0, -1]]]


def test_a_function_may_fill_one_array_again_and_again():
    buffer = np.empty(2)

    def loss(choice):
        buffer[:] = choice
        return buffer

    assert sim.StrategicGame([[2, 1, 3]] * 2, loss).equilibria() == [(1, 1)]


@pytest.mark.parametrize(
    ("actions", "loss", "message"),
    [
        ([[1, 2], []], list, r"actions\[1\] is an empty list"),
        ([[1, 2, 1]], list, r"actions\[0\] repeats the action 1"),
        ([1, 2], list, r"actions\[0\] must be a list"),
        ([[1, 2]], 3, "loss must be a function"),
        ([[1, 0]], lambda c: [1 / c[0]], r"for \(0,\), raised ZeroDivisionError"),
        ([[1, 2]], lambda c: [1] * c[0], r"for \(2,\), returned 2 numbers"),
        ([[1, math.nan]], list, "returned NaN"),
        ([[1, -math.inf]], list, "returned -inf"),
        ([[1, "2"]], list, "not a number"),
    ],
)
def test_bad_input_is_named(actions, loss, message):
    with pytest.raises(sim.InputError, match=message):
        sim.StrategicGame(actions, loss).equilibria()


def test_players_who_are_not_alike_are_found_out():
    with pytest.raises(sim.InputError, match="alike is not true"):
        sim.StrategicGame([range(3)] * 3, lambda c: [c[0], c[1], 2 * c[2]], alike=True)


def test_past_the_limit_single_choices_can_still_be_examined():
    game = sim.StrategicGame([range(20)] * 30, contribution)
    with pytest.raises(sim.LimitError, match="Still within reach: deviation"):
        game.equilibria()
    assert sum(game.dynamics([1] * 30).path[-1]) == 10
