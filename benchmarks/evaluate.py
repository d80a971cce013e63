"""`study=evaluate` beside a bare loop over the same fits and predictions, on synthetic records."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import sim
from benchmarks.timing import command, header, process, race, row, target

SITES, SPLITS = 4, 50


def patients(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, 10))
    frame = pd.DataFrame(x.round(3)).add_prefix("x")
    return frame.assign(site=np.arange(rows) % SITES, y=(x[:, :3].sum(axis=1) + rng.logistic(size=rows) > 0) * 1)


def bare_loop(frame: pd.DataFrame, model: RandomForestClassifier) -> None:
    """For each split: a fit at each site that predicts all test rows, three that tune its blend, and a pooled fit."""
    rng, x, y = np.random.default_rng(0), frame.filter(like="x").to_numpy(), frame["y"].to_numpy()
    for _ in range(SPLITS):
        rows = [rng.permutation(np.flatnonzero(frame["site"] == site)) for site in range(SITES)]
        test, train = np.concatenate([at[: len(at) // 5] for at in rows]), [at[len(at) // 5 :] for at in rows]
        for at in [*train, np.concatenate(train)]:
            model.fit(x[at], y[at]).predict_proba(x[test])
        for at in train:
            for fold in range(3):
                rest = np.delete(at, slice(fold, None, 3))
                model.fit(x[rest], y[rest]).predict_proba(x[at[fold::3]])


def main() -> None:
    frame, model = patients(800), RandomForestClassifier(20, random_state=0)

    def study(jobs: int) -> None:
        sim.run(study="evaluate", data=frame, site="site", outcome="y", learner=model, splits=SPLITS, jobs=jobs)

    bare, one, two = race(lambda: bare_loop(frame, model), lambda: study(1), lambda: study(2), rounds=3)
    header("Case", "Bare loop", "One core", "Two cores", "Target")
    cells = f"{bare:.1f} s", f"{one:.1f} s, {one / bare:.2f}×", f"{two:.1f} s, {one / two:.2f}× faster"
    name = f"A forest of 20 trees, {SITES} sites of 200 rows, {SPLITS} splits"
    row(name, *cells, target("1.3× and 1.7×", one <= 1.3 * bare and one / two >= 1.7))
    header("The whole command, with the default model", "Time", "Memory", "pandas reading the file", "Target")
    for rows, splits in ((800, 50), (10**6, 4)):
        with tempfile.TemporaryDirectory() as folder:
            patients(rows).to_csv(path := Path(folder, "records.csv"), index=False)
            plain = process(f"import pandas; pandas.read_csv({str(path)!r})")
            usage = command("study=evaluate", f"data={path}", "site=site", "outcome=y", f"splits={splits}", "jobs=1")
        goal = target("20 s", usage.seconds < 20) if rows < 10**6 else target("2 GB", usage.megabytes < 2000)
        cells = (
            f"{usage.seconds:.1f} s",
            f"{usage.megabytes:.0f} MB",
            f"{plain.seconds:.1f} s, {plain.megabytes:.0f} MB",
        )
        row(f"{rows:,} rows, 10 features, {splits} splits, one core", *cells, goal)
