"""Regression with up to 1,000 features, beside NumPy by hand and beside the limit that the draws and BLAS set."""

import time
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import threadpool_info, threadpool_limits

import sim
from benchmarks.own_model import Mean
from benchmarks.timing import header, process, race, row, seconds, target
from sim.learning.draw.normal import fill_normal

R = 10
PLAYERS = 3
DIMS = (1, 2, 5, 10, 20, 31, 32, 50, 100, 200, 500, 1000)
# The draws in one timed call.
DRAWS = 2 * 10**7
BATCH_DRAWS = 2**18


def size_at(dim: int) -> int:
    return 2 * dim + 20


def replicates_at(dim: int, draws: int) -> int:
    return max(1, draws // (size_at(dim) * (dim + 1)))


def ours(dim: int, replicates: int, jobs: int = 1) -> None:
    task = sim.Regression(dim=dim)
    sim.simulate([size_at(dim)] * PLAYERS, R, task=task, methods=["uniform"], replicates=replicates, jobs=jobs)


def by_hand(dim: int, replicates: int) -> None:
    """In batches that suit the cache."""
    rng, n, usual = np.random.default_rng(0), size_at(dim), replicates_at(dim, BATCH_DRAWS)
    for start in range(0, replicates, usual):
        batch = min(usual, replicates - start)
        theta = rng.standard_normal((PLAYERS, batch, dim, 1))
        fits = []
        for true in theta:
            x = rng.standard_normal((batch, n, dim))
            y = x @ true + R**0.5 * rng.standard_normal((batch, n, 1))
            fits.append(np.linalg.solve(x.mT @ x, x.mT @ y))
        ((np.mean(fits, axis=0) - theta) ** 2).sum(axis=(1, 2))


def limit(dim: int, replicates: int) -> None:
    """Only the draws; and in a wide cell, one `syrk` and one `potrf` for each fit, always on the same records."""
    rng, fits = np.random.Generator(np.random.SFC64(0)), PLAYERS * replicates
    buffer = np.empty(2**15)
    for _ in range(fits * (size_at(dim) * (dim + 1) + dim) // len(buffer)):
        fill_normal(rng, buffer)
    if sim.Regression(dim=dim).is_wide:
        x = np.empty((size_at(dim), dim))
        fill_normal(rng, x.reshape(-1))
        sums = np.empty((dim, dim), order="F")
        for _ in range(fits):
            lapack.dpotrf(blas.dsyrk(1.0, x.T, c=sums, overwrite_c=True), overwrite_a=True, clean=False)


def speed() -> None:
    print(f"\nReplicates a second on one thread, for {PLAYERS} players of 2·D + 20 records.")
    header("D", "sharesim", "NumPy", "Ratio", "Share of the limit", "Target")
    for dim in DIMS:
        count = replicates_at(dim, DRAWS // PLAYERS)
        calls = (lambda call=call, dim=dim, count=count: call(dim, count) for call in (ours, by_hand, limit))
        own, plain, least = race(*calls, rounds=3)
        goal = 1.5 if dim <= 200 else 1
        rates = (f"{float(f'{count / each:.3g}'):,g}" for each in (own, plain))
        row(f"{dim:,}", *rates, f"{plain / own:.2f}×", f"{least / own:.0%}", target(f"{goal}×", plain / own >= goal))


class OwnRegression(Mean):
    dim = 100

    def draw(self, rng, theta, n, noise_variance):
        x = rng.standard_normal((len(theta), n, self.dim))
        noise = np.sqrt(noise_variance)[:, None] * rng.standard_normal((len(theta), n))
        return x, (x @ theta[:, :, None])[:, :, 0] + noise

    def fit(self, x, y):
        return np.linalg.solve(x.mT @ x, x.mT @ y[:, :, None])[:, :, 0]


def load(call: Callable[[], object]) -> float:
    """Seconds of processor for each second, once the call is warm."""
    call()
    start = time.process_time()
    taken = seconds(call)
    return (time.process_time() - start) / taken


def cores() -> None:
    one, two = race(lambda: ours(200, 800), lambda: ours(200, 800, jobs=2), rounds=3)
    header("Cores", "Measured", "Target")
    row("Two jobs over one, at D = 200", f"{one / two:.2f}×", target("1.7×", one / two >= 1.7))
    own_task = {"sizes": [220] * PLAYERS, "r": R, "task": OwnRegression, "methods": ["uniform"], "replicates": 800}
    for name, call in (
        ("at D = 200", lambda: ours(200, 800)),
        ("with one's own task at D = 100", lambda: sim.simulate(**own_task, jobs=1)),
    ):
        used = load(call)
        row(f"One job's processor time a second, {name}", f"{used:.2f} s", target("1.1 s", used <= 1.1))


def memory() -> None:
    header("100 players of 100 records, D = 1,000", "3 replicates", "30 replicates", "Target")
    for name, keys in (
        ("The papers' four methods", ""),
        ("Ridge, `uniform` and `pooled`", "learner='ridge', methods=['uniform', 'pooled']"),
        ("`fedavg`", "methods=['fedavg']"),
    ):
        call = "import sim; sim.simulate([100] * 100, 10, task=sim.Regression(dim=1000), jobs=1, replicates={}, {})"
        few, many = (process(call.format(replicates, keys)).megabytes for replicates in (3, 30))
        is_met = many < min(2000, 1.05 * few)
        row(name, f"{few:.0f} MB", f"{many:.0f} MB", target("2 GB, and no growth", is_met))


def main() -> None:
    kernels = {library.get("architecture") for library in threadpool_info() if library["user_api"] == "blas"}
    print(f"\nBLAS runs its kernels for {', '.join(sorted(map(str, kernels)))}.")
    with threadpool_limits(1):
        speed()
    cores()
    memory()
