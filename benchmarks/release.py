"""The same calls here and in the last release, which is taken from git. Each side has a process of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import header, row, target

RELEASE = "bc825b5"
ROOT = Path(__file__).resolve().parents[1]
_SITES = "pd.DataFrame({'s': np.arange(10**5) % 160, 'y': np.random.default_rng(0).normal(size=10**5)})"
CASES = {
    "Mean, 3·10⁶ replicates": ("sim.simulate([10, 20, 30], r=10, replicates=3e6, jobs=1)", 1),
    "Least squares, 4·10⁵": ("sim.simulate([20, 40, 80], r=10, task='regression', replicates=4e5, jobs=1)", 1),
    "Logistic, 2·10⁴": ("sim.simulate([20, 40, 80], r=10, sigma2=0.1, task='logistic', replicates=2e4, jobs=1)", 3),
    "2,000 cells of 64": ("sim.simulate([10, 20, 30], r=list(range(1, 2001)), replicates=64, jobs=1)", 1),
    "The same as a study": ("main(['-m', 'r=range(1,2001)', 'sizes=[10,20,30]', 'replicates=64', fresh()])", 1),
    "Price of anarchy, 20 players": ("sim.Game(np.geomspace(1, 40, 20).round().astype(int), r=10).prices()", 1),
    "r from 10⁵ records": (f"sim.estimate({_SITES}, 's', 'y')", 1),
}
_TIMER = """
import contextlib, io, sys, tempfile, timeit, numpy as np, pandas as pd, sim
from sim.cli import main
with tempfile.TemporaryDirectory() as folder:
    fresh = lambda: "out=" + tempfile.mkdtemp(dir=folder)
    for call in sys.stdin:
        with contextlib.redirect_stdout(io.StringIO()):
            seconds = timeit.timeit(call, number=1, globals=globals())
        print(seconds, flush=True)
"""


def timer(folder: Path) -> "subprocess.Popen[str]":
    """With -c, Python imports `sim` from its working folder."""
    return subprocess.Popen([sys.executable, "-c", _TIMER], cwd=folder, stdin=-1, stdout=-1, text=True)


def seconds(side: "subprocess.Popen[str]", call: str) -> float:
    print(call, file=side.stdin, flush=True)
    return float(side.stdout.readline())


def main() -> None:
    header("Case", "Now", "Release 0.1", "Speed-up", "Target")
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        with timer(ROOT) as here, timer(Path(folder)) as there:
            for name, (call, goal) in CASES.items():
                rounds = [(seconds(here, call), seconds(there, call)) for _ in range(6)][1:]
                now, then = (sorted(column)[2] for column in zip(*rounds, strict=True))
                cells = f"{now:.2f} s", f"{then:.2f} s", f"{then / now:.2f}×"
                row(name, *cells, target(f"{goal}×", then >= goal * now))
