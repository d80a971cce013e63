"""A simulation with each learner, beside a bare scikit-learn loop over fits of the same sizes."""

from typing import Any

import numpy as np
from sklearn.linear_model import ElasticNet, HuberRegressor, Lasso, Ridge

import sim
from benchmarks.timing import header, race, row, target

SIZES, DIM, R = [20, 40, 80], 2, 10
COMPILED = [(Ridge(), 400_000, 500), (Lasso(0.1), 400_000, 200), (HuberRegressor(), 20_000, 50)]


def bare_loop(estimator: Any, replicates: int) -> Any:
    """Its data are drawn beforehand, and it scores nothing."""
    rng, twin = np.random.default_rng(0), type(estimator)(**estimator.get_params() | {"fit_intercept": False})
    xs = [rng.standard_normal((n, DIM)) for n in SIZES for _ in range(replicates)]
    data = [(x, x @ rng.standard_normal(DIM) + R**0.5 * rng.standard_normal(len(x))) for x in xs]
    return lambda: [twin.fit(x, y).coef_ for x, y in data]


def simulation(replicates: int, jobs: int = 1, **keys: Any) -> Any:
    return lambda: sim.simulate(SIZES, r=R, task="regression", replicates=replicates, jobs=jobs, **keys)


def compiled() -> None:
    print("\nReplicates a second, on one thread, under four methods.")
    header("Learner", "sharesim", "Bare loop", "Ratio", "Target")
    for estimator, count, goal in COMPILED:
        ours, bare = race(simulation(count, learner=estimator), bare_loop(estimator, 100), rounds=3)
        rate, ratio = count / ours, count / ours / (100 / bare)
        cells = f"{round(rate, -2):,.0f}", f"{100 / bare:,.0f}", f"{ratio:,.0f}×"
        row(type(estimator).__name__, *cells, target(f"{goal}×", ratio >= goal))


def statistics() -> None:
    header("Least squares, 500,000 replicates", "Time", "Without", "Target")
    plain, more = race(simulation(500_000), simulation(500_000, baseline="local", quantiles=[0.5, 0.95]), rounds=5)
    measured = f"{more:.2f} s, {more / plain - 1:+.0%}"
    row("With `baseline` and two quantiles", measured, f"{plain:.2f} s", target("25%", more <= 1.25 * plain))


def through_scikit_learn() -> None:
    header("Not compiled", "Bare loop", "One core", "Two cores", "Target")
    # These two methods need no pilot, so the fits are just those of the bare loop.
    keys = {"learner": ElasticNet(0.1), "methods": ["local", "uniform"]}
    calls = bare_loop(keys["learner"], 4000), simulation(4000, **keys), simulation(4000, 2, **keys)
    bare, one, two = race(*calls, rounds=1)
    cells = f"{bare:.1f} s", f"{one:.1f} s, {one / bare:.2f}×", f"{two:.1f} s, {one / two:.2f}× faster"
    row("ElasticNet, 12,000 fits", *cells, target("1.2× and 1.7×", one <= 1.2 * bare and one / two >= 1.7))


def main() -> None:
    compiled()
    statistics()
    through_scikit_learn()
