import numpy as np

from sim.learning.draw.normal import fill_normal


def test_the_compiled_normals_are_numpys_in_both_tails_and_leave_the_stream_where_numpy_does():
    ours, theirs = (np.random.Generator(np.random.SFC64(1)) for _ in range(2))
    draws = np.empty(10**6)
    for part in np.array_split(draws, 7):
        fill_normal(ours, part)
    assert np.array_equal(draws, theirs.standard_normal(len(draws)))
    assert draws.min() < -4 and draws.max() > 4
    assert ours.random() == theirs.random()
