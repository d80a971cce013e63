"""How soon the command answers, beside Python importing NumPy and pandas; and what its report adds to a run."""

import functools
import statistics
import subprocess
import sys
import tempfile

from benchmarks.timing import header, race, row, seconds, target

CASES = [("--help", 0, 0.5), ("r=-1", 2, 1.5), ("study=game sizes=[1,8,15] r=10 report=false", 0, 3)]
REPORTS = [("sharesim", 1.25), ("sharesim sizes=[10,20,30] r=[1,10,100]", 1.7)]


def python(status: int, *words: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode != status:
        raise SystemExit(f"{' '.join(words)} gave status {done.returncode}: {done.stderr}")


def first_answers() -> None:
    header("`sharesim …`", "Time", "`import numpy, pandas`", "Ratio", "Target")
    calls = [functools.partial(python, status, "-m", "sim", *words.split()) for words, status, _ in CASES]
    base, *times = race(lambda: python(0, "-c", "import numpy, pandas"), *calls)
    for (words, _, most), taken in zip(CASES, times, strict=True):
        ratio = taken / base
        row(f"`{words}`", f"{taken:.2f} s", f"{base:.2f} s", f"{ratio:.2f}×", target(f"{most}×", ratio <= most))


def reports() -> None:
    header("Command", "Time", "With `report=false`", "Ratio", "Target")
    for command, most in REPORTS:
        with_report = functools.partial(python, 0, "-m", "sim", *command.split()[1:])
        without = functools.partial(with_report, "report=false")
        # These are too long for a round of warming up, and a median forgives one cold run.
        turns = [(seconds(with_report), seconds(without)) for _ in range(3)]
        taken, bare = map(statistics.median, zip(*turns, strict=True))
        ratio = taken / bare
        row(f"`{command}`", f"{taken:.2f} s", f"{bare:.2f} s", f"{ratio:.2f}×", target(f"{most}×", ratio <= most))


def main() -> None:
    first_answers()
    reports()
