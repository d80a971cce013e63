import numpy as np
import pytest

from sim.model.distributions import resolve_distribution


@pytest.mark.parametrize(
    ("name", "df", "skew", "kurtosis"),
    [
        ("normal", None, 0, 3),
        ("uniform", None, 0, 1.8),
        ("laplace", None, 0, 6),
        ("exponential", None, 2, 9),
        ("student_t", 12, 0, 3.75),
    ],
)
def test_moments_are_within_four_standard_errors(name, df, skew, kurtosis):
    draws = resolve_distribution("noise", name, df).draw(np.random.default_rng(0), (10**6,))
    for power, target in enumerate((0, 1, skew, kurtosis), 1):
        values = draws**power
        assert abs(values.mean() - target) < 4 * values.std() / 1000
    assert abs(values.mean() - 1.2 * kurtosis) > 4 * values.std() / 1000
