"""Whole runs of `study=advise` on synthetic tables, beside pandas reading and summarising the same file."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import command, header, process, row, target

CASES = [(160, 7000, False, 10), (160, 7000, True, 10), (20, 10**6, False, 60), (160, 10**6, True, 60)]
CASES += [(10_000, 10**6, False, 25)]
_RUNS = 5


def write_table(path: Path, sites: int, rows: int) -> None:
    rng = np.random.default_rng(0)
    shares = rng.uniform(1, 4, sites)
    site, x = rng.choice(sites, rows, p=shares / shares.sum()), rng.standard_normal((2, rows))
    y = rng.standard_normal(sites)[site] + x.sum(axis=0) + 3 * rng.standard_normal(rows)
    pd.DataFrame({"site": site, "y": y, "a": x[0], "b": x[1]}).round(4).to_csv(path, index=False)


def main() -> None:
    header("Case", "`study=advise`", "pandas: read, and each site's mean and sd", "Target")
    command("study=advise", "data=example")
    for sites, rows, regress, limit in CASES:
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "records.csv"), sites, rows)
            plain = process(f"import pandas; pandas.read_csv({str(path)!r}).groupby('site').y.agg(['mean', 'std'])")
            words = ["study=advise", f"data={path}", "site=site", "outcome=y", *["features=[a,b]"] * regress]
            runs = sorted(command(*words) for _ in range(_RUNS))
        usage = runs[_RUNS // 2]
        name = f"{sites:,} sites, {rows:,} rows" + ", two features" * regress
        measured = f"{usage.seconds:.1f} s ({runs[0].seconds:.1f} to {runs[-1].seconds:.1f}), {usage.megabytes:.0f} MB"
        row(name, measured, f"{plain.seconds:.1f} s", target(f"{limit} s", usage.seconds < limit))
