"""A simulation with a scikit-learn learner, beside a bare loop over as many fits of the same sizes."""

from typing import Any

import numpy as np
from sklearn.linear_model import HuberRegressor, Lasso, Ridge

import sim
from benchmarks.timing import header, race, row, target

SIZES, DIM, R = [20, 40, 80], 2, 10
CASES = [(Ridge(fit_intercept=False), 8000), (Lasso(0.1, fit_intercept=False), 8000)]
CASES += [(HuberRegressor(fit_intercept=False), 1500)]


def case(estimator: Any, replicates: int) -> None:
    rng = np.random.default_rng(0)
    xs = [rng.standard_normal((n, DIM)) for n in SIZES for _ in range(replicates)]
    data = [(x, x @ rng.standard_normal(DIM) + R**0.5 * rng.standard_normal(len(x))) for x in xs]

    def simulate(jobs: int) -> None:
        # These two methods need no pilot, so the fits are just those of the bare loop.
        settings: dict[str, Any] = {"task": sim.Regression(dim=DIM), "methods": ["local", "uniform"]}
        sim.simulate(SIZES, r=R, learner=estimator, replicates=replicates, jobs=jobs, **settings)

    bare, one, two = race(
        lambda: [estimator.fit(x, y).coef_ for x, y in data], lambda: simulate(1), lambda: simulate(2), rounds=3
    )
    row(
        f"{type(estimator).__name__}, {len(data):,} fits",
        f"{bare:.1f} s",
        f"{one:.1f} s, {one / bare:.2f}×",
        f"{two:.1f} s, {one / two:.2f}× faster",
        target("1.2× and 1.7×", one <= 1.2 * bare and one / two >= 1.7),
    )


def main() -> None:
    header("Learner", "Bare loop", "One core", "Two cores", "Target")
    for estimator, replicates in CASES:
        case(estimator, replicates)
