"""Strategic games: the contribution game as a whole command, and a table beside QuantEcon's brute force."""

import importlib.util
import itertools

import numpy as np

import sim
from benchmarks.timing import command, header, race, row, target

GAME = ("study=strategy", "mu_e=1", "actions=range(0,10)")
CASES = {
    "Six different players of ten actions": ("sizes=[1,1,1,1,1,1]", "effort=[0.01,0.011,0.012,0.013,0.014,0.015]"),
    "Twelve alike": (f"sizes={[1] * 12}", "effort=0.01"),
}


def whole_commands() -> None:
    header("The contribution game", "σ²", "Time", "Memory", "Two players", "Target")
    small = command(*GAME, "sigma2=0", "sizes=[1,1]", "effort=0.01")
    for (name, keys), sigma2 in itertools.product(CASES.items(), (0, 0.1)):
        usage = command(*GAME, f"sigma2={sigma2}", *keys)
        goal = target("20 s and 1 GB", usage.seconds < 20 and usage.megabytes < 1000)
        row(name, sigma2, f"{usage.seconds:.1f} s", f"{usage.megabytes:.0f} MB", f"{small.seconds:.1f} s", goal)


def game_of(table: np.ndarray) -> sim.StrategicGame:
    return sim.StrategicGame([range(count) for count in table.shape[:-1]], lambda choices: table[choices])


def quantecons(arrays: list[np.ndarray]) -> list[tuple[int, ...]]:
    from quantecon.game_theory import NormalFormGame, pure_nash_brute

    return pure_nash_brute(NormalFormGame(np.stack(arrays, axis=-1)))


def against_quantecon() -> None:
    for seed in range(200):
        rng = np.random.default_rng(seed)
        shape = rng.integers(1, 5, 2 + seed % 3)
        game = game_of(rng.integers(0, 3, (*shape, len(shape))).astype(float))
        assert game.equilibria() == quantecons(game.to_arrays())
    header("A table of 100,000 choices", "sharesim", "QuantEcon", "Ratio", "Target")
    rng = np.random.default_rng(0)
    shape = (10,) * 5 + (5,)
    for name, table in (("No ties", rng.random(shape)), ("Four levels", rng.integers(0, 4, shape).astype(float))):
        arrays = game_of(table).to_arrays()
        assert game_of(table).equilibria() == quantecons(arrays)
        ours, theirs = race(lambda t=table: game_of(t).equilibria(), lambda a=arrays: quantecons(a), rounds=5)
        row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×", target("5×", theirs / ours >= 5))


def main() -> None:
    whole_commands()
    if importlib.util.find_spec("quantecon"):
        against_quantecon()
    else:
        print("\nThe comparison with QuantEcon was NOT RUN: install quantecon.")
