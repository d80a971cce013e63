"""Time calls and whole processes, and print the results."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# Linux's getrusage would count the parent's memory from before the child started.
_PEAK = """
import atexit, pathlib
atexit.register(lambda: pathlib.Path("status").write_text(pathlib.Path("/proc/self/status").read_text()))
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(*calls: Callable[[], object], rounds: int = 7) -> list[float]:
    """Each call's median time. They take turns, so that a machine's drift touches all alike; one round warms up."""
    times = [[seconds(call) for call in calls] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def process(code: str) -> Usage:
    """The time and peak memory of this code in a new interpreter, in an empty folder. It needs Linux."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _PEAK + code]
        taken = seconds(lambda: subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL))
        peak = Path(folder, "status").read_text().partition("VmHWM:")[2].split()[0]
    return Usage(taken, int(peak) * 1024 / 1e6)


def command(*words: str) -> Usage:
    """A whole `sharesim` run, from start-up to the written report."""
    return process(f"from sim.cli import main; raise SystemExit(main({list(words)!r}))")


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def target(text: str, met: bool) -> str:
    return f"{text}: {'met' if met else 'MISSED'}"
