"""Every claim, as `sharesim study=claims` checks it; and the proved charges for many players."""

import statistics
import time

import numpy as np

import sim
from benchmarks.release import ROOT, seconds, timer
from benchmarks.timing import header, row, target

_ROUNDS = 3
_TARGET_SECONDS = 40


def main() -> None:
    header("Case", "Time", "Target")
    call = "main(['study=claims', fresh()])"
    with timer(ROOT) as here:
        seconds(here, "main(['study=claims', 'games=1', fresh()])")
        now = statistics.median(seconds(here, call) for _ in range(_ROUNDS))
    row("study=claims", f"{now:.0f} s", target(f"{_TARGET_SECONDS} s", now < _TARGET_SECONDS))
    start = time.perf_counter()
    sim.Game(np.arange(1, 10_001), r=5000).charges()
    row("Exact charges for 10,000 different sizes", f"{time.perf_counter() - start:.1f} s", "none")
