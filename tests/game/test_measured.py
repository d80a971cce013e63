import numpy as np
import pytest

import sim
from sim.game.concepts.answers import NOTIONS
from tests.game.brute import partitions


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_decided_is_the_exact_answer(seed):
    rng = np.random.default_rng(seed)
    sizes, keys = rng.integers(8, 40, 4), {"r": 20, "method": ["uniform", "coarse", "fine"][seed % 3]}
    keys["task"] = "regression" if seed % 2 else "mean"
    exact, drawn = sim.Game(sizes, **keys), sim.measure_game(sizes, replicates=60_000, seed=seed, **keys)
    pairs = [
        (answer is None, exact.deviation(p, notion) is None)
        for notion in NOTIONS
        for p in partitions(list(range(4)))
        if (answer := drawn.deviation(p, notion)) is not sim.UNDECIDED
    ]
    assert len(pairs) > 50 and all(ours == truth for ours, truth in pairs)
    assert drawn.optimal() in (sim.UNDECIDED, exact.optimal())
    if (price := drawn.price()) is not sim.UNDECIDED:
        assert abs(price.value - exact.price_of_anarchy()) <= 4 * price.se + 1e-12


@pytest.mark.parametrize("seed", range(5))
def test_a_true_tie_is_never_decided(seed):
    game = sim.measure_game([10, 10, 10], r=10, seed=seed)
    answers = [game.deviation("grand"), game.stable("core"), game.optimal(), game.price_of_anarchy()]
    assert answers == [sim.UNDECIDED] * 4
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(answers[0])
