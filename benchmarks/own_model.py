"""A user's batched task beside the same simulation written by hand in NumPy; and a loss of 20 players."""

import numpy as np

import sim
from benchmarks.timing import header, process, race, row, target

SIZES = np.array([10, 20, 30])
R = 10
REPLICATES = 2**19

# FedCollab's loss, on made-up distances between three groups of clients.
TWENTY_CLIENTS = """
import numpy as np, sim
places = np.repeat([0, 0.15, 1], [5, 5, 10]) + np.random.default_rng(0).uniform(0, 0.01, 20)
distances = abs(places[:, None] - places)

def loss(coalition, sizes, c=10):
    members = list(coalition)
    n = sizes[members]
    return c / np.sqrt(n.sum()) + distances[members][:, members] @ n / n.sum()

game = sim.Game.from_function(loss, [2100] * 10 + [14] * 10, cost="unweighted")
"""


class Mean:
    dim = 1
    batched = True

    def draw(self, rng, theta, n, noise_variance):
        y = theta + np.sqrt(noise_variance)[:, None] * rng.standard_normal((len(theta), n))
        return np.ones((*y.shape, 1)), y

    def fit(self, x, y):
        return y.mean(axis=1, keepdims=True)

    def loss(self, models, theta):
        return ((models - theta) ** 2).sum(axis=1)


def by_hand(batch: int = 2**13) -> None:
    rng = np.random.default_rng(0)
    total = np.zeros(len(SIZES))
    for _ in range(REPLICATES // batch):
        theta = rng.standard_normal((len(SIZES), batch))
        means = [
            (own[:, None] + R**0.5 * rng.standard_normal((batch, n))).mean(axis=1)
            for own, n in zip(theta, SIZES, strict=True)
        ]
        total += ((SIZES @ means / SIZES.sum() - theta) ** 2).sum(axis=1)


def main() -> None:
    ours, plain = race(
        lambda: sim.simulate(SIZES, R, task=Mean, methods=["uniform"], replicates=REPLICATES, jobs=1), by_hand
    )
    header("Replicates a second, on one thread", "A batched task", "NumPy by hand", "Share", "Target")
    rates = (f"{REPLICATES / seconds:,.0f}" for seconds in (ours, plain))
    row("[10, 20, 30], mean, uniform", *rates, f"{plain / ours:.0%}", target("80%", plain / ours >= 0.8))
    header("A loss from a function", "Time", "Memory", "Its calls alone", "Target")
    usage = process(TWENTY_CLIENTS + "game.deviation(game.optimal(), 'core')")
    calls = process(
        TWENTY_CLIENTS + "sizes = np.array(game.sizes, float)\nfor c in game.source.coalitions(): loss(c, sizes)"
    )
    goal = target("90 s and 2 GB", usage.seconds < 90 and usage.megabytes < 2000)
    row(
        "20 clients: the optimum, and whether it is in the core",
        f"{usage.seconds:.0f} s",
        f"{usage.megabytes:.0f} MB",
        f"{calls.seconds:.0f} s",
        goal,
    )
