"""The error after each of 128 rounds, from FedAvg and from a user's generator, beside the same in NumPy by hand."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import sim
from benchmarks.timing import header, process, race, row, target

PLAYERS = 20
SIZE = 50
DIM = 10
R = 10
ROUNDS = 128
LOCAL_STEPS = 5
LEARNING_RATE = 0.1
START = 3.0
REPLICATES = 512
CELL = {"sizes": [SIZE] * PLAYERS, "r": R, "task": sim.Regression(dim=DIM), "jobs": 1}
_IMPORTS = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); from benchmarks.rounds import *"


def averaged_rounds(gram: np.ndarray, moment: np.ndarray, sizes: np.ndarray, rounds: int) -> Iterator[np.ndarray]:
    """FedAvg's model [replicate, 1, coefficient] after each round."""
    gram = gram / sizes[:, None, None]
    moment = moment / sizes[:, None]
    model = np.full((len(gram), 1, DIM), START)
    for _ in range(rounds):
        local = np.repeat(model, len(sizes), axis=1)
        for _ in range(LOCAL_STEPS):
            local -= LEARNING_RATE * ((gram @ local[..., None])[..., 0] - moment)
        model = (sizes @ local / sizes.sum())[:, None]
        yield model


def trained(members: sim.Members, rounds: int = ROUNDS) -> Iterator[np.ndarray]:
    for model in averaged_rounds(members.gram, members.moment, members.sizes, rounds):
        yield np.broadcast_to(model, members.estimates.shape)


trained.consumes = "statistics"


def by_hand(batch: int = 128) -> np.ndarray:
    """Each player's mean loss in each round, with no standard error."""
    rng = np.random.default_rng(0)
    total = np.zeros((ROUNDS, PLAYERS))
    for _ in range(REPLICATES // batch):
        theta = rng.standard_normal((batch, PLAYERS, DIM))
        x = rng.standard_normal((batch, PLAYERS, SIZE, DIM))
        y = x @ theta[..., None] + R**0.5 * rng.standard_normal((batch, PLAYERS, SIZE, 1))
        models = averaged_rounds(x.mT @ x, (x.mT @ y)[..., 0], np.full(PLAYERS, float(SIZE)), ROUNDS)
        for of_round, model in zip(total, models, strict=True):
            of_round += ((model - theta) ** 2).sum(axis=(0, 2))
    return total / REPLICATES


def fedavg(rounds: int = ROUNDS) -> list[sim.FedAvg]:
    return [sim.FedAvg(count, LOCAL_STEPS, LEARNING_RATE, START) for count in range(1, rounds + 1)]


def speed() -> None:
    plain, built_in, own = race(
        by_hand,
        lambda: sim.simulate(**CELL, methods=fedavg(), replicates=REPLICATES),
        lambda: sim.simulate(**CELL, methods=[trained], replicates=REPLICATES),
        rounds=3,
    )
    header("128 rounds of 5 steps, 20 players, D = 10", "Replicates a second", "NumPy by hand", "Ratio", "Target")
    for name, seconds, least in (("`fedavg`", built_in, 1), ("A generator", own, 0.8)):
        rates = (f"{REPLICATES / each:,.0f}" for each in (seconds, plain))
        row(name, *rates, f"{plain / seconds:.2f}×", target(f"{least}×", plain / seconds >= least))


def memory() -> None:
    """A step has 128 replicates, so the models of 1,024 rounds would take 210 MB. Only the table grows."""
    header("Peak memory", "8 rounds", "1,024 rounds", "Target")
    for name, methods in (("`fedavg`", "fedavg({})"), ("A generator", "[dict(name=trained, rounds={})]")):
        call = f"{_IMPORTS}; sim.simulate(**CELL, methods={methods}, replicates=128)"
        few, many = (process(call.format(rounds)).megabytes for rounds in (8, 1024))
        row(name, f"{few:.0f} MB", f"{many:.0f} MB", target("under 50 MB more", many - few < 50))


def main() -> None:
    speed()
    memory()
