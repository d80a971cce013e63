"""A whole `sim.simulate` call beside compiled loops that only draw as many normals from NumPy's SFC64."""

import numba
import numpy as np
from sklearn.linear_model import LinearRegression

import sim
from benchmarks.timing import header, race, row, target
from sim.learning.draw.normal import draw_normal

R = 10.0
DRAWS = 10**8
CASES = [([10, 20, 30], 0), ([10, 20, 30], 2), ([100, 200, 300], 10)]


@numba.njit(nogil=True)
def only_draw(rng: np.random.Generator, count: int) -> float:
    """With numba's own `standard_normal`."""
    total = 0.0
    for _ in range(count):
        total += rng.standard_normal()
    return total


@numba.njit(nogil=True)
def only_draw_our_way(words: np.ndarray, count: int) -> None:
    buffer = np.empty(2048)
    for _ in range(count // len(buffer)):
        draw_normal(words, buffer)


def baseline(sizes: list[int], dim: int, replicates: int, scikit: bool) -> None:
    """What one would write by hand. It scores uniform federation alone, where sharesim scores four methods."""
    rng, batch = np.random.default_rng(0), min(replicates, 1000)
    for _ in range(replicates // batch):
        theta = rng.standard_normal((len(sizes), batch, dim or 1))
        fits = []
        for n, true in zip(sizes, theta, strict=True):
            x = rng.standard_normal((batch, n, dim)) if dim else np.ones((batch, n, 1))
            y = x @ true[:, :, None] + R**0.5 * rng.standard_normal((batch, n, 1))
            if scikit:
                fits.append([LinearRegression(fit_intercept=False).fit(*xy).coef_[0] for xy in zip(x, y, strict=True)])
            else:
                fits.append(np.linalg.solve(x.mT @ x, x.mT @ y)[:, :, 0] if dim else y.mean(axis=1))
        ((np.average(fits, axis=0, weights=sizes) - theta) ** 2).sum(axis=2).mean(axis=1)


def case(sizes: list[int], dim: int) -> None:
    draws = len(sizes) * (dim or 1) + sum(sizes) * (dim + 1)
    count, task = DRAWS // draws // 1000 * 1000, sim.Regression(dim=dim) if dim else "mean"
    rng, few = np.random.Generator(np.random.SFC64(0)), max(count // 10_000, 1) * 1000
    loop, ours, one, two, numpy, scikit = race(
        lambda: only_draw(rng, count * draws),
        lambda: only_draw_our_way(rng.bit_generator.state["state"]["state"], count * draws),
        lambda: sim.simulate(sizes, r=R, task=task, replicates=count, jobs=1),
        lambda: sim.simulate(sizes, r=R, task=task, replicates=count, jobs=2),
        lambda: baseline(sizes, dim, few, scikit=False),
        lambda: baseline(sizes, dim, 100, scikit=True),
        rounds=5,
    )
    rates = (count / one, count / loop, count / ours, few / numpy, 100 / scikit)
    row(
        f"{sizes}, {f'D = {dim}' if dim else 'mean'}",
        *(f"{float(f'{rate:.3g}'):,.0f}" for rate in rates),
        f"{loop / one:.0%}",
        f"{min(loop, ours) / one:.0%}",
        f"{one / two:.2f}×",
        target("90% and 1.7×", min(loop, ours) / one >= 0.9 and one / two >= 1.7),
    )


def main() -> None:
    print("\nReplicates a second, on one thread.")
    header(
        "Case",
        "sharesim",
        "numba's draws",
        "Our draws",
        "NumPy",
        "scikit-learn",
        "Of numba's draws",
        "Of the faster draws",
        "Second thread",
        "Target",
    )
    for sizes, dim in CASES:
        case(sizes, dim)
