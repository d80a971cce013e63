"""The columns of a result table that are known before any work, with the keys of what is to be measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.model.cell import Cell
from sim.model.partition import partition_label
from sim.model.sizes import sizes_label
from sim.montecarlo.job import Job
from sim.montecarlo.prediction import heavy_tailed, predict
from sim.support.checks import InputError

MAX_ROWS = 5_000_000
FIRST = [
    "task", "r", "sigma2", "sizes", "method", "player", "n", "replicates", "measured", "se", "theory", "z", "verdict",
    "reason",
]  # fmt: skip
# `paired` is the key of the difference from the baseline, and is empty in the baseline's own rows.
PLAN_ONLY = ["key", "limit", "precision", "paired", "light"]


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the sweep has over {MAX_ROWS:,} rows (cells × methods × players), which is the limit")


def plan(jobs: Sequence[Job], compared: bool = False) -> pd.DataFrame:
    """One row for each cell, method and player. If `compared`, the jobs have a baseline."""
    check_rows(rows := sum(len(job.methods) * len(job.cell.sizes) for job in jobs))
    cells = pd.DataFrame([{"cell": index, **_cell_columns(job)} for index, job in enumerate(jobs)])
    # A swept key may be a number in one cell and a word in the next.
    cells = cells.astype({name: str for name in cells if cells[name].dtype == object})
    pairs = pd.DataFrame(
        [(m.name, m.label, key) for job in jobs for m, key in zip(job.methods, job.keys, strict=False)],
        columns=["method", "method_settings", "key"],
    )
    if compared:
        pairs["paired"] = [key for job in jobs for key in _paired_keys(job)]
        cells["light"] = [not heavy_tailed(job) for job in jobs]
    methods = np.array([len(job.methods) for job in jobs])
    players = np.array([len(job.cell.sizes) for job in jobs])
    table = pd.concat([_repeat(cells, methods * players), _repeat(pairs, players.repeat(methods))], axis=1)
    table["player"] = np.concatenate([np.arange(count) for count in players.repeat(methods)])
    table["n"] = [n for job in jobs for n in job.cell.sizes * len(job.methods)]
    theory, standard, reason = np.empty(rows), np.empty(rows), np.empty(rows, dtype=object)
    at = 0
    for job in jobs:
        for prediction in predict(job):
            part = slice(at, at := at + len(job.cell.sizes))
            theory[part], standard[part], reason[part] = prediction
    return table.assign(theory=theory, standard=standard, reason=reason)


def _paired_keys(job: Job) -> list[str]:
    keys = {s.method: key for s, key in zip(job.statistics, job.keys, strict=True) if len(s.methods) == 2}
    return [keys.get(k, "") for k in range(len(job.methods))]


def _repeat(frame: pd.DataFrame, counts: Any) -> pd.DataFrame:
    return frame.take(np.arange(len(frame)).repeat(counts)).reset_index(drop=True)


def _cell_columns(job: Job) -> dict[str, Any]:
    cell = job.cell
    columns = {
        "task": cell.task.name,
        "dim": cell.task.dim,
        "r": cell.scale.r,
        "sigma2": float(cell.scale.sigma2),
        "mu_e": float(cell.scale.mu_e),
        "profile": job.labels.get("profile", "explicit"),
        "sizes": sizes_label(cell.sizes),
        "partition": partition_label(job.partition),
        "learner": job.learner.name if job.learner else "default",
        "sampler": cell.sampler,
        "prior": cell.prior.label,
        "noise": cell.noise.label,
        "departures": _departures(cell),
        "seed": job.seed,
        "limit": job.length.replicates,
        "precision": job.length.precision or np.nan,
    }
    return columns | {key: value for key, value in job.labels.items() if key not in columns and key not in FIRST}


def _departures(cell: Cell) -> str:
    """The papers' assumptions that this cell breaks."""
    broken = {"noise by site": cell.noise_factors, "features by site": cell.features_differ, "clusters": cell.clusters}
    return ", ".join(name for name, value in broken.items() if value)
