"""How soon the command answers, beside Python importing NumPy and pandas."""

import functools
import subprocess
import sys
import tempfile

from benchmarks.timing import header, race, row, target

CASES = [("--help", 0, 0.5), ("r=-1", 2, 1.5), ("study=game sizes=[1,8,15] r=10 report=false", 0, 3)]


def python(status: int, *words: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode != status:
        raise SystemExit(f"{' '.join(words)} gave status {done.returncode}: {done.stderr}")


def main() -> None:
    header("`sharesim …`", "Time", "`import numpy, pandas`", "Ratio", "Target")
    calls = [functools.partial(python, status, "-m", "sim", *words.split()) for words, status, _ in CASES]
    base, *times = race(lambda: python(0, "-c", "import numpy, pandas"), *calls)
    for (words, _, most), taken in zip(CASES, times, strict=True):
        ratio = taken / base
        row(f"`{words}`", f"{taken:.2f} s", f"{base:.2f} s", f"{ratio:.2f}×", target(f"{most}×", ratio <= most))
