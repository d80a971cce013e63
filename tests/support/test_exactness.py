import math

import pytest

import sim


@pytest.mark.parametrize("rate", [0.05, 1])
def test_floats_that_are_small_without_cancelling_do_not_tie(rate):
    def loss(coalition, sizes):
        return [math.exp(-rate * sizes[list(coalition)].sum())] * len(coalition)

    game = sim.Game.from_function(loss, [5, 90, 200, 300])
    assert list(game.stable()) == [((0, 1, 2, 3),)]


@pytest.mark.parametrize("rest", [lambda m: 0.1 * m - 0.3 * m / 3, lambda m: abs(0.1 * m - 0.3 * m / 3)])
def test_a_loss_that_is_nothing_but_rounding_ties_everywhere(rest):
    game = sim.Game.from_function(lambda coalition: [rest(len(coalition))] * len(coalition), [1, 1, 1])
    assert len(list(game.stable())) == 5
