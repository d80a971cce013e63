"""What a sweep costs beyond its draws: each cell, the store, growth, and the exact sampler."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sim
from benchmarks.timing import Usage, command, header, race, row, target
from sim.learning.tasks.mean import Mean
from sim.model.checked_cell import make_cell
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.engine import measure
from sim.runtime.execution import resolve_execution
from sim.runtime.store import Store, open_store

SIZES, METHODS = [10, 20, 30], ["local", "uniform", "coarse", "fine"]


def sweep(cells: int, replicates: int) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        recipe = Path(folder, "grid.yaml")
        recipe.write_text(json.dumps({"sizes": SIZES, "r": list(range(1, cells + 1)), "replicates": replicates}))
        return command(f"experiment={recipe}")


def storing(cells: int, replicates: int) -> None:
    def run(stored: bool) -> None:
        scales = map(resolve_scale, range(1, cells + 1))
        jobs = [assemble(make_cell(SIZES, scale, Mean()), METHODS, replicates=replicates) for scale in scales]
        with tempfile.TemporaryDirectory() as folder, open_store(Path(folder)) as store:
            measure(jobs, resolve_execution("threads", 2), store if stored else None)

    without, stored = race(lambda: run(False), lambda: run(True), rounds=11)
    extra = stored / without - 1
    name = f"Storing {cells:,} cells of {replicates:,} replicates"
    row(name, f"{stored:.2f} s, {extra:+.1%}", f"{without:.2f} s unstored", target("5%", extra < 0.05))


def blend(members):
    return (members.estimates + members.estimates.mean(axis=1, keepdims=True)) / 2


def checking(name: str, replicates: int, **keys: object) -> None:
    """A top-up to twice the replicates, beside the check of what is stored, which is all that a repeat computes."""
    cells = [make_cell(SIZES, scale, Mean()) for scale in map(resolve_scale, [1, 3, 10, 30])]

    def processor_time(count: int, store: Store) -> float:
        jobs = [assemble(cell, [blend], replicates=count, **keys) for cell in cells]
        start = time.process_time()
        measure(jobs, resolve_execution("threads", 1), store)
        return time.process_time() - start

    times = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder, open_store(Path(folder)) as store:
            times.append([processor_time(count, store) for count in (replicates, replicates, 2 * replicates)])
    _, check, top_up = map(statistics.median, zip(*times, strict=True))
    extra = check / (top_up - check)
    row(f"Checking {name}", f"{check:.3f} s, {extra:+.1%}", f"{top_up - check:.2f} s", target("5%", extra < 0.05))


def checks() -> None:
    checking("a method of one's own, before a top-up from 100,000 replicates", 100_000)
    checking("a learner of one's own, before a top-up from 5,000", 5000, learner=lambda x, y: y.mean())


def growth(name: str, small: Usage, large: Usage, start: Usage) -> None:
    """Start-up and the figures take the same time in any run, and are taken off before the times are compared."""
    ratio = (large.seconds - start.seconds) / (small.seconds - start.seconds)
    row(
        name,
        f"{large.seconds:.1f} s ({ratio:.1f}× past start-up), {large.megabytes:.0f} MB",
        f"{small.seconds:.1f} s, {small.megabytes:.0f} MB",
        target("11×, and 1.25× the memory", ratio < 11 and large.megabytes < 1.25 * small.megabytes),
    )


def dry_runs() -> None:
    for words in (
        "-m r=range(1,10001) sizes=[10,20] replicates=1000",
        "sizes=[20,40,80] task=regression replicates=1e7",
    ):
        with tempfile.TemporaryDirectory() as folder:
            asked = [sys.executable, "-m", "sim", "--dry-run", *words.split()]
            said = subprocess.run(asked, cwd=folder, capture_output=True, text=True, check=True).stdout
        expected, taken = (
            float(re.findall(r"Expected\s+time:\s+about\s+([\d.]+)\s+s", said)[0]),
            command(*words.split()).seconds,
        )
        cells = f"{expected:g} s expected", f"{taken:.0f} s taken"
        row(f"The dry run of `{words}`", *cells, target("within 2×", 0.5 <= expected / taken <= 2))
    few, many = (command("--dry-run", "-m", f"r=range(1,{cells + 1})", "sizes=[10,20]") for cells in (1000, 100_000))
    cells = (f"{usage.seconds:.1f} s, {usage.megabytes:.0f} MB" for usage in (many, few))
    row(
        "From 1,000 to 100,000 cells, in a dry run",
        *cells,
        target("1.25× the memory", many.megabytes < 1.25 * few.megabytes),
    )


def main() -> None:
    header("Case", "Measured", "Baseline", "Target")
    sweep(10, 64)
    start, grid = sweep(10, 64), sweep(10_000, 64)
    each = (grid.seconds - start.seconds) / 9990 * 1000
    measured = f"{grid.seconds:.1f} s, {each:.2f} ms a cell"
    row("10,000 cells of 64 replicates", measured, f"{start.seconds:.1f} s for 10 cells", target("2 ms", each < 2))
    storing(10, 10**6)
    storing(100, 10**5)
    storing(1000, 10**4)
    checks()
    base = sweep(1000, 20_000)
    growth("From 1,000 to 10,000 cells of 20,000 replicates", base, sweep(10_000, 20_000), start)
    growth("From 20,000 to 200,000 replicates of 1,000 cells", base, sweep(1000, 200_000), start)
    dry_runs()
    for task in ("mean", "regression"):
        exact_sampler(task)


def exact_sampler(task: str) -> None:
    def run(n: int) -> None:
        sim.simulate([n] * 3, r=10, task=task, sampler="exact", replicates=4 * 10**6, jobs=1)

    small, large = race(lambda: run(50), lambda: run(5 * 10**7))
    name = f"`sampler=exact` at n = 5·10⁷, {task}"
    row(name, f"{large:.2f} s", f"{small:.2f} s at n = 50", target("within 10%", large < 1.1 * small))
