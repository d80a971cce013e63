"""The same calls here and in the last release, which is taken from git. Each side has a process of its own."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import header, row, target

RELEASE = "28bd863"
ROOT = Path(__file__).resolve().parents[1]
_ROUNDS = 7
_SITES = "pd.DataFrame({'s': np.arange(10**5) % 160, 'y': np.random.default_rng(0).normal(size=10**5)})"
_STUDY = "main(['-m', 'r=range(1,2001)', 'sizes=[10,20,30]', 'replicates=64', fresh()])"
CASES = {
    "Mean, 3·10⁶ replicates": "sim.simulate([10, 20, 30], r=10, replicates=3e6, jobs=1)",
    "Least squares, 4·10⁵": "sim.simulate([20, 40, 80], r=10, task='regression', replicates=4e5, jobs=1)",
    "Logistic, 2·10⁴": "sim.simulate([20, 40, 80], r=10, sigma2=0.1, task='logistic', replicates=2e4, jobs=1)",
    "Estimated weights, 5·10⁵": "sim.simulate([10, 20, 30], methods='fine_estimated', replicates=5e5, jobs=1)",
    "2,000 cells of 64": "sim.simulate([10, 20, 30], r=list(range(1, 2001)), replicates=64, jobs=1)",
    "The same as a study": _STUDY,
    "Price of anarchy, 20 players": "sim.Game(np.geomspace(1, 40, 20).round().astype(int), r=10).prices()",
    "A search of 2,000 games": "sim.search(5, budget=2000, jobs=1)",
    "The optimality claims, 300 games": "sim.check_claims('optimal', games=300, jobs=1)",
    "r from 10⁵ records": f"sim.estimate({_SITES}, 's', 'y')",
    "Held-out evaluation, 5 splits": "sim.run(study='evaluate', data='example', splits=5, jobs=1)",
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
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", _TIMER], cwd=folder, stdin=pipe, stdout=pipe, text=True)


@contextmanager
def timer_of_release() -> Iterator["subprocess.Popen[str]"]:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        with timer(Path(folder)) as side:
            yield side


def seconds(side: "subprocess.Popen[str]", call: str) -> float:
    print(call, file=side.stdin, flush=True)
    return float(side.stdout.readline())


def main() -> None:
    header("Case", "Now", "The release", "Speed-up", "Range over the rounds", "Target")
    with timer(ROOT) as here, timer_of_release() as released:
        for name, call in CASES.items():
            _compiling, *rounds = [(seconds(here, call), seconds(released, call)) for _ in range(_ROUNDS + 1)]
            now, then = map(statistics.median, zip(*rounds, strict=True))
            ratios = [theirs / ours for ours, theirs in rounds]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            row(name, f"{now:.2f} s", f"{then:.2f} s", f"{then / now:.2f}×", spread, target("1×", then >= now))
